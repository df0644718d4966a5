"""Which changeable parts of a result are not new, and how a caller might change a result or an argument."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

from .classes import is_own_class, methods
from .faces import parts, reachable
from .values import stored_fields

MOST_PARTS = 20_000  # of one value, which may be a huge table
MARK = "added by the caller"


def is_mutable(value: Any) -> bool:
    """What hashes by its value is taken not to change, so sharing it is free."""
    kind: Any = type(value)
    if _is_array(value):
        return bool(value.flags.writeable)
    if kind.__hash__ in (None, object.__hash__) and is_own_class(kind):
        return bool(methods(kind)) or _has_public_fields(value) or isinstance(value, (list, dict, set))
    return kind.__hash__ is None and kind.__name__ not in ("mappingproxy", "slice")


def _has_public_fields(value: Any) -> bool:
    return any(not name.startswith("_") for name in stored_fields(value))


def _is_array(value: Any) -> bool:
    return type(value).__name__ == "ndarray"


def _memory(value: Any) -> Any:
    """A view shares the memory of its base."""
    while _is_array(value) and _is_array(value.base):
        value = value.base
    return value


def mutable_parts(root: Any, private: bool = False) -> dict[int, Any]:
    found = map(_memory, filter(is_mutable, itertools.islice(reachable(root, private), MOST_PARTS)))
    return {id(part): part for part in found}


def find(result: Any, owners: list[tuple[str, bool, dict[int, Any]]]) -> tuple[list[Any], list[Any]]:
    """The result's sharing in the plain form, and its new mutable parts.

    Each owner has a name, whether a caller may rely on sharing with it, and its `mutable_parts`.
    """
    shared: dict[tuple[str, str], bool] = {}
    new: dict[int, Any] = {}
    seen: dict[int, Any] = {}
    waiting: list[tuple[str, Any, tuple[int, ...]]] = [("", result, ())]
    while waiting and len(seen) < MOST_PARTS:
        path, value, above = waiting.pop()
        if is_mutable(value):
            owner = next((owner for owner in owners if id(_memory(value)) in owner[2]), None)
            if owner:
                relied_on = owner[1] and not (type(value) in (list, dict, set) and not value)
                shared[path, owner[0]] = relied_on or shared.get((path, owner[0]), False)
                continue
            if id(value) in new and id(value) not in above:
                shared[path, "another part of the result"] = False
            new[id(value)] = value
        if id(value) not in seen:
            seen[id(value)] = value
            waiting += [(path + step, part, (*above, id(value))) for step, part in parts(value)]
    return ["shared", sorted([*key, relied_on] for key, relied_on in shared.items())], list(new.values())


@contextlib.contextmanager
def changed(values: list[Any]) -> Iterator[None]:
    """For a while, each list, dict and set among them holds one item more."""
    with contextlib.ExitStack() as undo:
        for value in values:
            if isinstance(value, list):
                list.append(value, MARK)
                undo.callback(lambda items: items and list.pop(items), value)
            elif isinstance(value, dict):
                dict.__setitem__(value, MARK, 0)
                undo.callback(dict.pop, value, MARK, None)
            elif isinstance(value, set):
                set.add(value, MARK)
                undo.callback(set.discard, value, MARK)
        yield


def refill(old: Any, new: Any) -> Any:
    """`old` with the content of `new`, where a caller could do that in place; else `new`."""
    kind = type(old)
    if kind is not type(new):
        return new
    if kind in (list, bytearray) or (_is_array(old) and (old.shape, old.dtype) == (new.shape, new.dtype) and old.ndim):
        old[:] = new
    elif kind in (dict, set):
        old.clear()
        old.update(new)
    elif is_own_class(kind) and _is_record(old) and _is_record(new) and vars(old).keys() == vars(new).keys():
        vars(old).update(vars(new))
    else:
        return new
    return old


def _is_record(value: Any) -> bool:
    """Whether setting its attributes is the only way to change it."""
    plain = type(value).__bases__ == (object,) and hasattr(value, "__dict__") and not methods(type(value))
    return plain and is_mutable(value) and not any(name.startswith("_") for name in vars(value))

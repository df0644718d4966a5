"""Reduce any result to exact types and plain data, without trusting its own idea of equality."""

from __future__ import annotations

import _pickle
import io
import json
from collections.abc import Iterator
from typing import Any

from .loading import on_purpose
from .result_types import per_class, reader_for
from .result_types.forms import Fields, Items

SCALARS = (type(None), bool, int, float, str)
CONTAINERS = (list, tuple, set, frozenset)
BUILT_IN: tuple[Any, ...] = (dict, *CONTAINERS, str, bytes, bytearray, int, float)
HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8  # bits of a type's `__flags__`
LONGEST_JSON_INT = 256  # bits; Python refuses to print or parse very long decimal numbers


class Raised:
    def __init__(self, error: BaseException) -> None:
        self.error = error

    def details(self) -> Fields:
        """Its text, and simple public attributes such as a position or a code."""
        try:
            details = Fields(message=str(self.error))
        except Exception:
            details = Fields(message=None)
        for name, value in vars(self.error).items():
            items = value if type(value) in (list, tuple) else [value]
            if not name.startswith("_") and all(type(item) in SCALARS for item in items):
                details.setdefault(name, value)
        return details


class Drained:
    """What an iterator yielded. An exception that ended it is the last item."""

    def __init__(self, iterator: Any) -> None:
        self.items: list[Any] = []
        try:
            self.items.extend(iterator)
        except Exception as error:
            self.items.append(Raised(error))


def error_in(result: Any) -> BaseException | None:
    last = result.items[-1] if type(result) is Drained and result.items else result
    return last.error if type(last) is Raised else None


def name_of(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def stored_fields(value: Any) -> Fields:
    """What its `__dict__` and its slots hold. No code of its class runs."""
    slots, cached = _layout(type(value))
    own = vars(value) if type(value).__dictoffset__ else {}
    # Whether a cached property has been read yet is private.
    fields = Fields({f"_{name}" if name in cached else name: item for name, item in own.items()})
    for slot in slots:
        try:
            fields[slot.__name__] = slot.__get__(value)
        except AttributeError:
            continue
    return fields


@per_class
def _layout(kind: type) -> tuple[list[Any], set[str]]:
    """Its slots, and the names of its cached properties."""
    members = [(base, name, member) for base in kind.__mro__ for name, member in vars(base).items()]
    slots = [it for base, _, it in members if "__slots__" in vars(base) and type(it).__name__ == "member_descriptor"]
    return slots, {name for _, name, member in members if type(member).__name__ == "cached_property"}


class Reducer:
    def __init__(self) -> None:
        self.lazy: dict[int, Any] = {}  # parts of results that were computed only when they were looked at

    def state(self, value: Any) -> Any:
        """What an object that is not of a built-in type holds, one level down."""
        if reader := reader_for(type(value)):
            return reader(value)
        if isinstance(value, Iterator) and not hasattr(value, "__dict__"):
            if id(value) not in self.lazy:
                self.lazy[id(value)] = value, Drained(value)
            return self.lazy[id(value)][1].items
        return self.fields(value)

    def fields(self, value: Any) -> Fields:
        """The field with no name holds the content of a built-in base class."""
        kind, fields = type(value), stored_fields(value)
        for base in BUILT_IN:
            if isinstance(value, base):
                return Fields(fields, **{"": str.__str__(value) if base is str else base(value)})
        if _hides_state(kind):
            try:  # a type written in C keeps its state out of sight, except from pickling
                fields[""] = list(value.__reduce_ex__(2)[1:])
            except TypeError:
                if not fields:
                    raise TypeError(f"a {name_of(kind)} cannot be compared; return plain data from a wrapper") from None
        return fields

    def plain(self, value: Any, above: tuple[int, ...] = ()) -> Any:
        kind = type(value)
        if kind is int and value.bit_length() > LONGEST_JSON_INT:
            return ["int", hex(value)]
        if kind in SCALARS:
            return value
        if kind in (bytes, bytearray):
            return [kind.__name__, value.hex()]
        if id(value) in above:
            return ["cycle", len(above) - above.index(id(value))]
        above = (*above, id(value))
        if kind in CONTAINERS:
            items = [self.plain(item, above) for item in value]
            return [kind.__name__, sorted(items, key=json.dumps) if kind in (set, frozenset) else items]
        if kind is dict:
            return ["dict", [[self.plain(key, above), self.plain(item, above)] for key, item in value.items()]]
        if kind is Raised:
            return ["raised", name_of(type(value.error)), on_purpose(value.error), self.plain(value.details())]
        if kind is Drained:
            return ["iterator", [self.plain(item, above) for item in value.items]]
        if kind is Fields:
            return ["fields", {str(name): self.plain(item, above) for name, item in value.items()}]
        if kind is Items:
            items = self.plain(value.as_list(), above[:-1])
            return ["rows", items[1]] if value.tag == "rows" else items
        return self.instance(value, above)

    def instance(self, value: Any, above: tuple[int, ...]) -> Any:
        return ["object", name_of(type(value)), self.plain(self.state(value), above)]

    def digest(self, value: Any) -> str:
        """Equal digests mean equal values. The pickle is only hashed: nothing ever loads it."""
        from _blake2 import blake2b

        buffer = io.BytesIO()
        pickler = _Fingerprinter(buffer, 4)
        pickler.fast = True  # so that identity plays no part
        pickler.reducer = self
        try:
            pickler.dump(value)
        except (RecursionError, ValueError, KeyError):  # a cycle, or many frozensets, which fast mode miscounts
            return blake2b(json.dumps(self.plain(value)).encode(), digest_size=16).hexdigest()
        return blake2b(buffer.getbuffer(), digest_size=16).hexdigest()


class _Fingerprinter(_pickle.Pickler):
    """Writes each object as a call of `slice`, which stands for any function that takes the parts."""

    reducer: Reducer

    def reducer_override(self, value: Any) -> Any:
        if value is slice:
            return NotImplemented
        kind = type(value)
        if kind is bytearray or kind is set or kind is frozenset:
            return slice, (kind.__name__, list(value))
        if kind is Raised:
            return slice, ("raised", name_of(type(value.error)), on_purpose(value.error) and value.details())
        if kind is Drained:
            return slice, ("iterator", value.items)
        if kind is Fields:
            return slice, ("fields", dict(value))
        if kind is Items:
            return slice, ("items", value.for_digest())
        return slice, ("object", name_of(kind), self.reducer.state(value))


@per_class
def _hides_state(kind: type) -> bool:
    """Whether it, or a base class, is written in C and has room for more than a `__dict__`."""
    for base in kind.__mro__:
        by_class_statement = base.__flags__ & (HEAP_TYPE | IMMUTABLE_TYPE) == HEAP_TYPE
        if by_class_statement and ("__slots__" in vars(base) or base.__dictoffset__):
            continue
        if base.__basicsize__ > object.__basicsize__ and name_of(base) != "types.SimpleNamespace":
            return True
    return False

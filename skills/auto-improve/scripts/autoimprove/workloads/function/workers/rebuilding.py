"""Turn the plain form back into objects for a property check, using only the original's classes."""

from __future__ import annotations

import ast
import collections
import datetime
import decimal
import enum
import functools
import importlib
import pathlib
import sys
import types
import uuid
from typing import Any

from .result_types import reader_for
from .values import BUILT_IN

SEQUENCES: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
SEQUENCES |= dict.fromkeys(("list", "iterator", "rows"), list)
MOMENTS = (datetime.datetime, datetime.date, datetime.time)
FROM_STATE = (decimal.Decimal, pathlib.PurePath, collections.deque, collections.OrderedDict, uuid.UUID)


def rebuild(value: Any, above: tuple[Any, ...] = ()) -> Any:
    """`above` holds the enclosing objects, as far as they exist yet, for a cycle to lead back to."""
    if not isinstance(value, list):
        return value
    tag, content = value[0], value[-1]
    if tag in SEQUENCES:
        return SEQUENCES[tag](rebuild(item, (*above, None)) for item in content)
    if tag == "dict":
        made: dict[Any, Any] = {}
        made.update((rebuild(key), rebuild(item, (*above, made))) for key, item in content)
        return made
    if tag == "fields":
        return {name: rebuild(item, (*above, None)) for name, item in content.items()}
    if tag in ("bytes", "bytearray"):
        return (bytes if tag == "bytes" else bytearray).fromhex(content)
    if tag == "int":
        return int(content, 16)
    if tag == "object":
        return _object(value[1], content, above)
    return above[-content] if tag == "cycle" else None


def _object(name: str, content: Any, above: tuple[Any, ...]) -> Any:
    """An object of a class that cannot be rebuilt is given to the check as its state."""
    kind = _class(name)
    has_fields = isinstance(content, list) and content[0] == "fields" and not (kind and reader_for(kind))
    made = None
    if kind and has_fields and "" not in content[1]:
        made = types.SimpleNamespace.__new__(kind) if issubclass(kind, types.SimpleNamespace) else object.__new__(kind)
    state = rebuild(content, (*above, made))
    if kind is None or not has_fields:
        return _from_state(name, kind, state)
    if made is None:
        base: Any = next((base for base in BUILT_IN if issubclass(kind, base)), None)
        if issubclass(kind, BaseException):
            made = BaseException.__new__(kind, *state.pop("")[0])
        elif base is None:
            return state
        else:
            made = base.__new__(kind, inside := state.pop(""))
            if base in (dict, list, set, bytearray):
                base.__init__(made, inside)
    for field, item in state.items():
        object.__setattr__(made, field, item)
    return made


def _from_state(name: str, kind: Any, state: Any) -> Any:
    if name.startswith("numpy.") and isinstance(state, dict) and "shape" in state:
        dtype = ast.literal_eval(state["dtype"]) if state["dtype"].startswith("[") else state["dtype"]
        array = importlib.import_module("numpy").array(state[""], dtype=dtype).reshape(state["shape"])
        return array if name == "numpy.ndarray" else array[()]
    if kind is None:
        return state
    if kind in MOMENTS:
        return kind.fromisoformat(state)
    if kind in (datetime.timedelta, complex, range):
        return kind(*state)
    if issubclass(kind, enum.Enum):
        return kind[state] if isinstance(state, str) else kind(*state)
    if issubclass(kind, FROM_STATE):
        return kind(state)
    return state


def _class(name: str) -> Any:
    parts = name.split(".")
    for split in range(len(parts) - 1, 0, -1):
        module = sys.modules.get(".".join(parts[:split]))
        found = functools.reduce(lambda owner, part: getattr(owner, part, None), parts[split:], module)
        if isinstance(found, type):
            return found
    return None

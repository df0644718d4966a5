"""Turn the plain form back into objects for a property check, using only the original's classes."""

from __future__ import annotations

import collections
import datetime
import decimal
import enum
import functools
import pathlib
import sys
from typing import Any

from .values import BUILT_IN, MOMENTS

SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset, "iterator": list}


def rebuild(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    tag, content = value[0], value[-1]
    if tag in SEQUENCES:
        return SEQUENCES[tag](map(rebuild, content))
    if tag == "dict":
        return {rebuild(key): rebuild(item) for key, item in content}
    if tag == "fields":
        return {name: rebuild(item) for name, item in content.items()}
    if tag in ("bytes", "bytearray"):
        return (bytes if tag == "bytes" else bytearray).fromhex(content)
    if tag == "int":
        return int(content, 16)
    if tag == "object":
        return _object(value[1], rebuild(content))
    return None  # a cycle's way back


def _object(name: str, state: Any) -> Any:
    """An object of a class that cannot be rebuilt is given to the check as its state."""
    if name.startswith("numpy."):
        import importlib

        array = importlib.import_module("numpy").array(state[2], dtype=state[0]).reshape(state[1])
        return array if name == "numpy.ndarray" else array[()]
    kind = _class(name)
    if kind is None:
        return state
    if name in MOMENTS:
        return kind.fromisoformat(state)
    if kind is datetime.timedelta:
        return kind(*state)
    if issubclass(kind, enum.Enum):
        return kind[state] if isinstance(state, str) else kind(state)
    if issubclass(kind, (complex, decimal.Decimal, pathlib.PurePath, collections.deque, collections.OrderedDict)):
        return kind(state)
    if not isinstance(state, dict):
        return state
    base: Any = next((base for base in BUILT_IN if issubclass(kind, base)), object)
    if base is object and "" in state:
        return state
    content = state.pop("", None)
    made = object.__new__(kind) if base is object else base.__new__(kind, content)
    if base in (dict, list, set, bytearray):
        base.__init__(made, content)
    for field, item in state.items():
        object.__setattr__(made, field, item)
    return made


def _class(name: str) -> Any:
    parts = name.split(".")
    for split in range(len(parts) - 1, 0, -1):
        module = sys.modules.get(".".join(parts[:split]))
        found = functools.reduce(lambda owner, part: getattr(owner, part, None), parts[split:], module)
        if isinstance(found, type):
            return found
    return None

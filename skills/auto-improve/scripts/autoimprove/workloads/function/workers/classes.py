"""What one of the project's own classes offers a caller: things to read, and methods."""

from __future__ import annotations

import dis
import functools
import itertools
import operator
import re
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

from .loading import is_own
from .result_types import per_class, reader_for

Reader = Callable[[Any], Any]
MOST_ITEMS = 10_000  # an iterable may be endless
ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")  # as in the text of a function, which differs in every process
SPECIAL: dict[str, Reader] = {
    "__str__": lambda value: ADDRESS.sub("", str(value)),
    "__repr__": lambda value: ADDRESS.sub("", repr(value)),
    "__len__": len,
    "__bool__": bool,
    "__int__": int,
    "__float__": float,
    "__bytes__": bytes,
    "__iter__": lambda value: list(itertools.islice(value, MOST_ITEMS)),
}
TAKE_ARGUMENTS = ("__contains__", "__getitem__", "__call__")


@per_class
def is_own_class(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return is_own(file) and reader_for(kind) is None


@per_class
def _members(kind: type) -> dict[str, Any]:
    """What the project's own classes define."""
    return {name: it for base in kind.__mro__[::-1] if is_own_class(base) for name, it in vars(base).items()}


def _is_property(member: Any) -> bool:
    unbound = isinstance(member, (classmethod, staticmethod, functools.partialmethod))
    return hasattr(type(member), "__get__") and not callable(member) and not unbound


@per_class
def face_readers(kind: type) -> dict[str, Reader]:
    members = _members(kind)
    names = [name for name, member in members.items() if _is_property(member)]
    names += getattr(kind, "__dataclass_fields__", ())
    readers: dict[str, Reader] = {name: operator.attrgetter(name) for name in names if not name.startswith("_")}
    return readers | {f"{name.strip('_')}()": reader for name, reader in SPECIAL.items() if members.get(name)}


@per_class
def methods(kind: type) -> list[str]:
    """Those that a caller may use."""
    public = [name for name in _members(kind) if not name.startswith("_") or name in TAKE_ARGUMENTS]
    return [name for name in public if _code_of(_members(kind)[name]) and not _is_property(_members(kind)[name])]


def _code_of(member: Any) -> CodeType | None:
    if isinstance(member, (classmethod, staticmethod, type)):
        return None
    function = getattr(member, "fget", None) or getattr(member, "func", member)
    return getattr(getattr(function, "__wrapped__", function), "__code__", None)


@per_class
def read_by_methods(kind: type) -> set[str]:
    """The attributes that the public methods read, directly or through private helpers."""
    members = _members(kind)
    read: set[str] = set()
    waiting = [_code_of(members[name]) for name in methods(kind)]
    while waiting:
        if code := waiting.pop():
            waiting += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
            names = {op.argval for op in dis.get_instructions(code) if op.opname in ("LOAD_ATTR", "LOAD_METHOD")}
            waiting += [_code_of(members.get(name)) for name in names - read if name.startswith("_")]
            read |= names
    return read

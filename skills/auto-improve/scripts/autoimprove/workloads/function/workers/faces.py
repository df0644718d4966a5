"""The public face of the project's objects: attributes, properties, and what `str`, `len` and iteration show."""

from __future__ import annotations

import collections
import dis
import functools
import gc
import itertools
import operator
import sys
from collections.abc import Callable, Iterator
from types import CodeType
from typing import TYPE_CHECKING, Any

from .loading import is_own
from .result_types import per_class, reader_for
from .result_types.forms import Fields, Items
from .values import CONTAINERS, SCALARS, Drained, Raised, Reducer, name_of, stored_fields

if TYPE_CHECKING:
    from .python import Caller, Order

Reader = Callable[[Any], Any]
MOST_ITEMS = 10_000  # an iterable may be endless
MOST_DERIVED = 30  # faces of objects that a property made, since each may make another, as an `inverse` does
SPECIAL: dict[str, Reader] = {
    "__str__": str,
    "__repr__": repr,
    "__len__": len,
    "__bool__": bool,
    "__int__": int,
    "__float__": float,
    "__bytes__": bytes,
    "__iter__": lambda value: list(itertools.islice(value, MOST_ITEMS)),
}
SIZED = {dict, str, bytes, *CONTAINERS}
TAKE_ARGUMENTS = ("__contains__", "__getitem__", "__call__")
_pending: list[tuple[Reader, Any]] = []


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
def _readers(kind: type) -> dict[str, Reader]:
    members = _members(kind)
    names = [name for name, member in members.items() if _is_property(member)]
    names += getattr(kind, "__dataclass_fields__", ())
    readers: dict[str, Reader] = {name: operator.attrgetter(name) for name in names if not name.startswith("_")}
    return readers | {f"{name.strip('_')}()": reader for name, reader in SPECIAL.items() if members.get(name)}


@per_class
def methods(kind: type) -> list[str]:
    """Those that a caller may use. They are never called here, since one may do anything."""
    public = [name for name in _members(kind) if not name.startswith("_") or name in TAKE_ARGUMENTS]
    return [name for name in public if _code_of(_members(kind)[name]) and not _is_property(_members(kind)[name])]


def _code_of(member: Any) -> CodeType | None:
    if isinstance(member, (classmethod, staticmethod, type)):
        return None
    function = getattr(member, "fget", None) or getattr(member, "func", member)
    return getattr(getattr(function, "__wrapped__", function), "__code__", None)


@per_class
def _read_by_methods(kind: type) -> set[str]:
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


def _read(reader: Reader, value: Any) -> Any:
    try:
        return reader(value)
    except Exception as error:
        return Raised(error)


def parts(value: Any, private: bool = False) -> Iterator[tuple[str, Any]]:
    """What a container or one of the project's objects holds, each with the step that leads to it."""
    if type(value) is Drained:
        value = value.items
    kind = type(value)
    if issubclass(kind, dict):
        yield from ((_key_step(key), item) for key, item in dict.items(value) if type(item) not in SCALARS)
    elif base := next((base for base in (*CONTAINERS, collections.deque) if issubclass(kind, base)), None):
        yield from (("[]", item) for item in base.__iter__(value) if type(item) not in SCALARS)
    if is_own_class(kind) or name_of(kind) == "types.SimpleNamespace":
        for name, item in stored_fields(value).items():
            if type(item) not in SCALARS and (private or not name.startswith("_")):
                yield f".{name}", item


def _key_step(key: Any) -> str:
    """Only a key that reads as a name is shown, since another may be an id that differs between runs."""
    return f"[{key!r}]" if type(key) is str and key.replace("_", "").isalpha() else "[]"


def reachable(root: Any, private: bool = False) -> Iterator[Any]:
    """The root and all its parts, each once, nearest first."""
    seen, waiting = {id(root): root}, collections.deque([root])
    while waiting:
        yield (value := waiting.popleft())
        for _, part in parts(value, private):
            if id(part) not in seen:
                seen[id(part)] = part
                waiting.append(part)


def _own_objects(root: Any) -> list[Any]:
    return [value for value in reachable(root, private=True) if is_own_class(type(value))]


class _TooLarge(Exception):
    pass


class FaceReducer(Reducer):
    """Writes the project's objects as `face`. Each is written in full once, nearest first, and then in brief."""

    def __init__(self, reducer: Reducer, largest: float = float("inf")) -> None:
        """`largest` limits the items and characters of one value."""
        self.lazy = reducer.lazy
        self._stored = reducer
        self._largest = self._room = largest
        self._met: dict[int, Any] = {}
        self._waiting: collections.deque[tuple[Any, list[Any]]] = collections.deque()

    def whole(self, root: Any) -> Any:
        self._met.clear()
        self._waiting.clear()
        self._room = self._largest
        try:
            return self._whole(root)
        except _TooLarge:
            return ["too large", ""]

    def plain(self, value: Any, above: tuple[int, ...] = ()) -> Any:
        kind = type(value)
        if kind is Items:
            self._room -= getattr(value.items, "size", 0)
        elif kind in SIZED:
            self._room -= len(value)
        if self._room < 0:
            raise _TooLarge
        return Reducer.plain(self, value, above)

    def _whole(self, root: Any) -> Any:
        plain = self.plain(root)
        budget = len(_own_objects(root)) + MOST_DERIVED if self._waiting else 0
        while self._waiting:
            value, node = self._waiting.popleft()
            budget -= 1
            node[2] = self._full(value) if budget >= 0 else self._brief(value)
        return plain

    def instance(self, value: Any, above: tuple[int, ...]) -> Any:
        if not is_own_class(type(value)) or isinstance(value, Iterator):
            return super().instance(value, above)
        node = ["object", name_of(type(value)), self._brief(value)]
        if id(value) not in self._met:
            self._met[id(value)] = value
            self._waiting.append((value, node))
        return node

    def _brief(self, value: Any) -> Any:
        fields = self.fields(value)
        return [
            "brief",
            {name: self.plain(it) for name, it in fields.items() if type(it) in SCALARS and name[:1] != "_"},
        ]

    def _full(self, value: Any) -> Any:
        kind, stored = type(value), self.fields(value)
        private = Fields({name: stored.pop(name) for name in list(stored) if name.startswith("_")})
        readers = _readers(kind)
        if stored or readers:
            private = Fields({name: item for name, item in private.items() if name in _read_by_methods(kind)})
        behind = self._stored.plain(private, (id(value),))  # before a property can fill a cache
        stored.update((name, _read(reader, value)) for name, reader in readers.items())
        return ["face", methods(kind), behind, {name: self.plain(item) for name, item in stored.items()}]


def prepare(caller: Caller, order: Order) -> Order:
    """List the reads, so that `read`, which is timed, does nothing else."""
    objects = _own_objects([caller.results[index] + calls for index, calls in enumerate(caller.slices)])
    _pending[:] = [(reader, value) for value in objects for reader in _readers(type(value)).values()]
    gc.freeze()  # or a collection during `read` would walk all the results
    return {}


def read(caller: Caller, order: Order) -> Order:
    while _pending:
        _read(*_pending.pop())
    return {}

"""The public face of the project's objects: attributes, properties, and what `str`, `len` and iteration show."""

from __future__ import annotations

import collections
import gc
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .classes import Reader, face_readers, is_own_class, methods, read_by_methods
from .result_types.forms import Fields, Items
from .values import CONTAINERS, SCALARS, Drained, Raised, Reducer, name_of, stored_fields

if TYPE_CHECKING:
    from .python import Caller, Order

MOST_DERIVED = 30  # faces of objects that a property made, since each may make another, as an `inverse` does
SIZED = {dict, str, bytes, *CONTAINERS}
_pending: list[tuple[Reader, Any]] = []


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
        readers = face_readers(kind)
        if stored or readers:
            private = Fields({name: item for name, item in private.items() if name in read_by_methods(kind)})
        behind = self._stored.plain(private, (id(value),))  # before a property can fill a cache
        stored.update((name, _read(reader, value)) for name, reader in readers.items())
        return ["face", methods(kind), behind, {name: self.plain(item) for name, item in stored.items()}]


def prepare(caller: Caller, order: Order) -> Order:
    """List the reads, so that `read`, which is timed, does nothing else."""
    objects = _own_objects([caller.results[index] + calls for index, calls in enumerate(caller.slices)])
    _pending[:] = [(reader, value) for value in objects for reader in face_readers(type(value)).values()]
    gc.freeze()  # or a collection during `read` would walk all the results
    return {}


def read(caller: Caller, order: Order) -> Order:
    while _pending:
        _read(*_pending.pop())
    return {}

"""What a run learns as it goes, as typed values that outlast one command.

Each kind of state has one owner, which opens its own table or cell here and is the only code that knows its name.
A name is part of the store's format: to change a name or a type, add a migration to `run/migrations.py`.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec

T = TypeVar("T")
Rows = dict[tuple[str, str], bytes]  # (name, key) -> JSON
Persist = Callable[[str, str, bytes | None], None]  # None deletes the row


class State:
    """Without `persist` it lives in memory only, as in the audit's experiments and in a round's workers."""

    def __init__(self, rows: Rows | None = None, persist: Persist = lambda name, key, body: None) -> None:
        self._rows, self._persist = dict(rows or {}), persist

    def table(self, name: str, kind: type[T]) -> "Table[T]":
        return Table(self, name, kind)

    def cell(self, name: str, kind: type[T], default: T) -> "Cell[T]":
        return Cell(self.table(name, kind), default)

    def rows(self) -> Rows:
        """A copy, to hand to another process."""
        return dict(self._rows)

    def update(self, rows: Rows) -> None:
        for (name, key), body in rows.items():
            self._persist(name, key, body)
            self._rows[name, key] = body

    def _read(self, name: str, key: str) -> bytes | None:
        return self._rows.get((name, key))

    def _erase(self, name: str) -> None:
        for _, key in [place for place in self.rows() if place[0] == name]:
            self._persist(name, key, None)
            del self._rows[name, key]


class Table(Generic[T]):
    """Values of one type, by key. What `get` returns is a copy: a change lasts only if it is stored again."""

    def __init__(self, state: State, name: str, kind: type[T]) -> None:
        self._state, self._name, self._kind = state, name, kind

    def get(self, key: str) -> T | None:
        body = self._state._read(self._name, key)
        return None if body is None else msgspec.json.decode(body, type=self._kind)

    def __setitem__(self, key: str, value: T) -> None:
        self._state.update({(self._name, key): msgspec.json.encode(value)})

    def clear(self) -> None:
        self._state._erase(self._name)


class Cell(Generic[T]):
    """One value, which is `default` until it is set."""

    def __init__(self, table: Table[T], default: T) -> None:
        self._table, self._default = table, default

    def get(self) -> T:
        value = self._table.get("")
        return self._default if value is None else value

    def is_set(self) -> bool:
        return self._table.get("") is not None

    def set(self, value: T) -> None:
        self._table[""] = value

"""Make a fresh value from a recorded one, of the same shape and size.

Equal words and numbers stay equal, different ones stay different, sorted lists stay sorted, and keys do not change.
The search's changes (changes.py) do the opposite: they leave the usual shape on purpose.
"""

from __future__ import annotations

import contextlib
import datetime
import random
import re
import string
from collections.abc import Callable
from typing import Any

from .changes import is_table, parts

# MILD only lowers numbers a little, which keeps a date or an index valid. WIDE is for a call that is too small to
# have many BOLD variations, such as a test's [1, 2, 3].
KEEP, MILD, BOLD, WIDE = range(4)
TOKEN = re.compile(r"(?<![\\%&A-Za-z])[A-Za-z]{2,}|[0-9]{1,18}")  # not an escape such as \n or %d
LARGEST_OPTION = 16  # an argument up to this is a setting, such as a base or an indent
RECORD_ITEMS = 4  # a list this short may be a record, such as a point, so its order stays
SPREAD, WIDE_SPREAD = 0.1, 99
COLLISIONS = 50  # before a value is used twice; enough to find the last free digit


class Varier:
    """Of one call, whose lists and objects it changes in place."""

    def __init__(self, rng: random.Random, vocabulary: set[str], keys: set[Any]) -> None:
        """Words of the code's `vocabulary` stay, and so do the `keys`, to which it adds those that it meets."""
        self.rng, self.vocabulary, self.keys = rng, vocabulary, keys
        self.level = KEEP
        self._new: dict[Any, Any] = {}
        self._taken: set[Any] = set()
        self._seen: dict[int, Any] = {}

    def argument(self, value: Any, level: int) -> Any:
        self.level = level
        is_option = type(value) is int and abs(value) <= LARGEST_OPTION
        return value if level == KEEP or is_option else self.value(value)

    def value(self, value: Any) -> Any:
        kind = type(value)
        if kind in (str, int, float) and value in self.keys:
            return value
        if kind is str:
            return TOKEN.sub(lambda match: self._replaced(match[0], self._token), value)
        if kind in (int, float):
            return self._replaced(value, self._number)
        if kind is bytes:
            return self.value(value.decode("latin-1")).encode("latin-1")
        if kind in (datetime.date, datetime.datetime):
            return value - self._new.setdefault(kind, datetime.timedelta(days=self.rng.randrange(1000)))
        if kind in (tuple, set, frozenset) or hasattr(value, "_make"):
            return getattr(value, "_make", kind)(map(self.value, value))
        if is_table(value):
            return self._table(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value
            self._change(value)
        return value

    def _replaced(self, old: Any, draw: Callable[[Any], Any]) -> Any:
        """The same for every use of `old`, and if possible for nothing else, since it may be a name or an id."""
        key = type(old), old
        if key not in self._new:
            for _ in range(COLLISIONS):
                self._new[key] = new = draw(old)
                if new not in self._taken:
                    break
            self._taken.add(new)
        return self._new[key]

    def _number(self, value: Any) -> Any:
        if type(value) is float:
            decimals = len(repr(value).partition(".")[2])
            moved = value * (1 - SPREAD * self.rng.random())  # downwards, so that a probability stays one
            return round(moved, decimals) if "e" not in repr(value) and decimals else moved
        if self.level == WIDE and abs(value) <= WIDE_SPREAD:
            return value + self.rng.randint(0, WIDE_SPREAD) * (-1 if value < 0 else 1)
        reach = max(abs(value) // round(1 / SPREAD), abs(value) > 1)
        return value + self.rng.randint(-reach, reach if self.level >= BOLD else 0)

    def _token(self, token: str) -> str:
        return self._digits(token) if token.isdigit() else self._word(token)

    def _digits(self, digits: str) -> str:
        number = int(digits)
        least = 10 ** (len(str(number)) - 1)
        most = 10 * least - 1 if self.level >= BOLD else number
        return str(self.rng.randint(least, most)).zfill(len(digits)) if number else digits

    def _word(self, word: str) -> str:
        """Its ending often decides how it is treated, so the change starts from the front."""
        if self.level < BOLD or word.lower() in self.vocabulary or word in self.keys:
            return word
        letters = "abcdef" if not word.strip(string.hexdigits) else string.ascii_lowercase
        front = self.rng.choices(letters, k=self.rng.randint(1, len(word)))
        return "".join(new.upper() if old.isupper() else new for old, new in zip(word, front)) + word[len(front) :]

    def _change(self, value: Any) -> None:
        if isinstance(value, list):
            was_sorted = _is_sorted(value)
            value[:] = map(self.value, value)
            if len(value) > RECORD_ITEMS and was_sorted:
                with contextlib.suppress(TypeError, ValueError):
                    value.sort()
            elif len(value) > RECORD_ITEMS and self.level >= BOLD and len(set(map(type, value))) == 1:
                rest = value[1:]  # the first may be a header
                self.rng.shuffle(rest)
                value[1:] = rest
        elif isinstance(value, dict):
            self.keys.update(value)
            for key, part in parts(value):
                value[key] = self.value(part)
        elif not isinstance(value, tuple):
            for name, part in parts(value):
                object.__setattr__(value, name, self.value(part))

    def _table(self, table: Any) -> Any:
        """BOLD draws its rows again, in their order. Whole numbers may be codes or keys, so only that changes them."""
        if self.level >= BOLD and len(table) > RECORD_ITEMS:
            drawn = table.take(sorted(self.rng.choices(range(len(table)), k=len(table))), axis=0)
            table = drawn.set_axis(table.index) if hasattr(table, "index") else drawn
        if not hasattr(table, "columns"):
            return self._column(table)
        self.keys.update(table.columns)
        table = table.copy()
        for at in range(table.shape[1]):
            table.isetitem(at, self._column(table.iloc[:, at]))
        return table

    def _column(self, column: Any) -> Any:
        if column.dtype.kind == "f":
            return column * (1 - SPREAD * self.rng.random())
        is_text = hasattr(column, "map") and column.dtype.kind == "O" and column.dtype.name != "category"
        return column.map(self.value).astype(column.dtype) if is_text else column


def _is_sorted(items: list[Any]) -> bool:
    try:
        return items == sorted(items)
    except (TypeError, ValueError):
        return False

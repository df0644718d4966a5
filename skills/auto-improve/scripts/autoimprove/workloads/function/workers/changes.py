"""Make a new input from an old one by a small random change that keeps its types.

It runs in the user's interpreter for a Python function, and in the harness for JavaScript and for commands.
"""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import datetime
import enum
import numbers
import random
import re
from collections import deque
from typing import Any

Call = tuple[Any, ...]
Place = tuple[Any, ...]  # the way to a value within a call; ITEM stands for any index of a list
ITEM = None

SMALL_NUMBERS = (0, 0, 1, 1, -1, 2, 3, -2, 10, 100, 255, 256, 1000)
LARGE_NUMBERS = (2**16, 2**31 - 1, 2**31, -(2**31) - 1, 2**32)
LARGEST_FLOAT = 2**44  # sums of such values are still exact; past 2**53, every new order of adding would differ
FRACTIONS = (0.5, -0.5, 1.5, 2.5, 0.1, 0.999, 1e-7)
ASCII = (*"    \n\n\t\r\0-_.,:;/\\'\"%&+=#<>()[]{}$*?@|~!", "\r\n", *"azAZ019")
# Letters whose case changes their length, other scripts' digits, spaces, an accent, and one beyond 16 bits.
NON_ASCII = (*"\xe9\xc9\xdf\u0130\u4e2d\u0663\uff17\xb2\xa0\u2028\U0001f600", "e\u0301")
SPLITS = (r"(?s).", r"(?s)\d+|[^\W\d]+|.", r"(?s)\d+|[^\W\d]+|.", r"\s+|\S+")  # letters, tokens or words
CLOSING = {"(": ")", "[": "]", "{": "}", "<": ">"}
ARABIC_DIGITS = {ord("0") + digit: 0x660 + digit for digit in range(10)}
SEQUENCES = (list, set, frozenset, deque, bytes, bytearray)
LONGEST = 20_000  # items; a constant up to this is also tried as a length
RECORD_ITEMS = 4  # a list this short that always has one length is a record, such as a point
SAMPLED = 20  # items of each known list that are looked at


class Changer:
    exact_integers = False  # whether the language has integers of any size

    def __init__(self, known: list[Call], rng: random.Random) -> None:
        self.rng = rng
        self.constants: list[Any] = []  # from the code; one that is listed twice is twice as likely
        self.allow_large = True
        self.examples: dict[Place, list[Any]] = {}
        self._call: Call = ()
        for call in known:
            self._learn(call, ())

    def _learn(self, value: Any, place: Place) -> None:
        self.examples.setdefault(place, []).append(value)
        for key, part in parts(value)[:SAMPLED]:
            self._learn(part, inside(place, value, key))

    def change(self, call: Call) -> Call:
        self._call = call
        for _ in range(self.rng.choice((1, 1, 1, 2, 2, 4))):
            with contextlib.suppress(Exception):  # a type may refuse a value, as a date does an overflow
                call = self.value(call, ())
        return call

    def shortened(self, value: Any, most: int, place: Place = ()) -> Any:
        """Small inputs run far quicker. All is cut to one length, so lists that were equally long still are."""
        if isinstance(value, (str, bytes)):
            return value[: most * 8]
        if is_table(value):
            return value[:most].copy()
        if not self._is_record(value, place):
            if isinstance(value, dict):
                value = _refilled(value, list(value.items())[:most])
            elif isinstance(value, (*SEQUENCES, tuple)):
                value = type(value)(list(value)[:most])
        for key, part in parts(value):
            value = with_part(value, key, self.shortened(part, most, inside(place, value, key)))
        return value

    def value(self, value: Any, place: Place) -> Any:
        rng = self.rng
        if place in self.examples and place and rng.random() < (0.9 if value is None else 0.05):
            return self.shortened(rng.choice(self.examples[place]), 4, place)
        if isinstance(value, bool):
            return not value
        if isinstance(value, enum.Enum):
            return rng.choice(list(type(value)))
        if isinstance(value, numbers.Number):
            return self._number(value)
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, (bytes, bytearray)) and rng.random() < 0.5:
            return type(value)(self._text(value.decode("latin-1")).encode("latin-1", "ignore"))
        if isinstance(value, (datetime.date, datetime.timedelta)):
            unit = rng.choice(("days", "days", "hours", "seconds", "microseconds"))
            return value + datetime.timedelta(**{unit: self._number(1)})
        if is_table(value):
            return self._table(value)
        inner = parts(value)
        if inner and (self._is_record(value, place) or rng.random() < 0.5):
            key, part = rng.choice(inner)
            return with_part(value, key, self.value(part, inside(place, value, key)))
        if isinstance(value, dict):
            return self._mapping(value, place)
        if isinstance(value, (*SEQUENCES, tuple)):
            return type(value)(self._items(list(value), place))
        return value

    def _is_record(self, value: Any, place: Place) -> bool:
        """Whether its shape is part of its type, so that only its parts may change."""
        examples = [example for example in self.examples.get(place, []) if type(example) is type(value)]
        if isinstance(value, dict):
            return all(example.keys() == examples[0].keys() for example in examples)
        if type(value) in (list, tuple) and place:
            same_length = all(len(example) == len(value) for example in examples)
            return same_length and (type(value) is tuple or (bool(examples) and len(value) <= RECORD_ITEMS))
        return not isinstance(value, SEQUENCES)

    def _constant(self, kinds: Any, otherwise: Any) -> Any:
        drawn = self.rng.choices(self.constants, k=6) if self.constants else []
        return next((constant for constant in drawn if isinstance(constant, kinds)), otherwise)

    def _number(self, value: Any) -> Any:
        rng = self.rng
        other = rng.choice(self._call or (0,))  # another argument, or its length, is a likely boundary
        related = len(other) if isinstance(other, (str, *SEQUENCES)) else other
        constant = self._constant((int, float), 0)
        fractional = not isinstance(value, numbers.Integral)
        exact = self.exact_integers and not fractional
        options = [value, value, -value, value // 2, 0, rng.randrange(10), rng.randrange(40), rng.choice(SMALL_NUMBERS)]
        options += [constant, constant, constant, -constant, constant * 2]
        options += [related] if isinstance(related, (int, float)) else []
        options += [rng.choice(FRACTIONS), round(value, 1)] if fractional else []
        if self.allow_large:
            options += [value * 10, constant ** rng.randint(2, 4), rng.randrange(10 ** rng.randint(2, 12))]
            options += [rng.choice(LARGE_NUMBERS + ((2**53, 2**63) if exact else ()))]
        chosen = rng.choice(options) + rng.choice((0, 0, 0, 1, -1))
        if not exact and abs(chosen) > max(LARGEST_FLOAT, 2 * abs(constant)):
            return value
        return type(value)(str(chosen) if type(value).__name__ == "Decimal" else chosen)

    def _piece(self) -> str:
        rng = self.rng
        constant = self._constant(str, rng.choice(ASCII))
        code = self._constant(int, 0) if len(constant) != 1 else ord(constant)
        near = code + rng.choice((0, 0, 1, -1))
        letter = chr(near) if 0 <= near < 0xD800 or 0xE000 <= near < 0x110000 else ""
        number = str(self._number(rng.choice((1, 1, 1.0))))
        common = (rng.choice(ASCII), rng.choice(ASCII), rng.choice(NON_ASCII), number, letter)
        return rng.choice((constant,) * 4 + common)

    def _text(self, text: str) -> str:
        rng = self.rng
        how = rng.random()
        if how < 0.08:
            return str(self._constant(str, ""))
        if how < 0.16:
            return "".join(self._piece() for _ in range(rng.choice((0, 1, 1, 2, 2, 3, 4))))
        if how < 0.4 and re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", text):
            return str(self._number(rng.choice((int, float))(float(text))))
        if how < 0.23:
            return rng.choice((text.upper(), text.lower(), text.title(), text.translate(ARABIC_DIGITS)))
        if how < 0.27 and text:  # to the length of a limit, in a way that keeps most formats
            at, length = rng.randrange(len(text)), min(self._constant(int, 0) + rng.randint(-1, 1), LONGEST)
            return text[:at] + text[at] * (length - len(text)) + text[at:]
        pieces = re.findall(rng.choice(SPLITS), text)
        if how < 0.5 or not pieces:
            return "".join(self._rearranged(pieces or [self._piece()]))
        at = rng.choice((0, len(pieces), len(pieces) - 1, *rng.choices(range(len(pieces)), k=4)))
        old = "".join(pieces[at : at + 1])
        if old.isdecimal() and len(old) < 20 and rng.random() < 0.7:
            pieces[at] = rng.choice((str(self._number(int(old))),) * 3 + (old.translate(ARABIC_DIGITS), f"0{old}"))
        elif rng.random() < 0.15:
            pieces = rng.choice((pieces[:at], pieces[at + 1 :], pieces[:at] + pieces[at + 1 :]))
        elif rng.random() < 0.15:
            piece = self._piece()
            pieces[at : at + 1] = [piece + old + CLOSING.get(piece, piece)]
        else:
            pieces[at : at + rng.randrange(2)] = [self._piece() * rng.choice((1, 1, 1, 1, 2, 3))]
        return "".join(pieces)

    def _items(self, items: list[Any], place: Place) -> list[Any]:
        models = items or self.examples.get((*place, ITEM))
        if models and (not items or self.rng.random() < 0.35):
            items.insert(self.rng.randint(0, len(items)), self.value(self.rng.choice(models), (*place, ITEM)))
            return items
        # Copies, or a function that changes one item would change its twins too.
        return [copy.deepcopy(item) if parts(item) else item for item in self._rearranged(items)]

    def _rearranged(self, items: list[Any]) -> list[Any]:
        rng = self.rng
        start = rng.randrange(len(items))
        end = rng.choice((start + 1, rng.randint(start + 1, len(items))))
        how = rng.randrange(12)
        if how < 3:
            length = int(self._constant(int, 2)) + rng.choice((0, 1, -1)) if how else rng.randrange(3)
            return (items * (length // len(items) + 1))[:length] if length <= LONGEST else []
        if how < 6:
            return items[:start] + items[end:]
        if how < 8:
            return items[start:end]
        if how < 10:
            at = rng.choice((end, rng.randint(0, len(items))))
            return items[:at] + items[start:end] + items[at:]
        return items[::-1] if how == 10 else sorted(items)

    def _mapping(self, mapping: dict[Any, Any], place: Place) -> dict[Any, Any]:
        examples = [example for example in self.examples.get(place, []) if isinstance(example, dict)]
        required = {key for key in mapping if all(key in example for example in examples)}
        optional = [item for item in mapping.items() if item[0] not in required]
        key, part = self.rng.choice(optional or list(self.rng.choice(examples).items()))
        if optional and self.rng.random() < 0.5:
            optional = self._rearranged(optional)
        else:
            optional.append((self.value(key, (*place, "key")) if key in mapping else key, copy.deepcopy(part)))
        return _refilled(mapping, [item for item in mapping.items() if item[0] in required] + optional)

    def _table(self, table: Any) -> Any:
        if not hasattr(table, "flat") or not table.size or self.rng.random() < 0.5:
            return table.take(self._rearranged(list(range(len(table)))), axis=0)
        table, at = table.copy(), self.rng.randrange(table.size)
        table.flat[at] = self.value(table.flat[at].item(), ("cell",))
        return table


def is_table(value: Any) -> bool:
    """A NumPy array, or a pandas frame or series."""
    return hasattr(value, "take") and getattr(value, "ndim", 0) > 0


def _refilled(mapping: dict[Any, Any], items: list[Any]) -> dict[Any, Any]:
    made = copy.copy(mapping)  # which keeps a subclass and its settings
    made.clear()
    for key, part in items:
        made[key] = part
    return made


def parts(value: Any) -> list[tuple[Any, Any]]:
    """What can be replaced within it. An object with private fields has rules that we do not know, so it has none."""
    if isinstance(value, (list, tuple)):
        return list(enumerate(value))
    if isinstance(value, dict):
        return list(value.items())
    if callable(value):
        return []
    if dataclasses.is_dataclass(value):
        return [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value) if field.init]
    fields = getattr(value, "__dict__", {})
    return [] if any(name.startswith("_") for name in fields) else list(fields.items())


def inside(place: Place, value: Any, key: Any) -> Place:
    is_list = isinstance(value, list) or (bool(place) and type(value) is tuple and len(value) > RECORD_ITEMS)
    return (*place, ITEM if is_list else key)


def with_part(value: Any, key: Any, part: Any) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", type(value))((*value[:key], part, *value[key + 1 :]))
    if dataclasses.is_dataclass(value):
        return dataclasses.replace(value, **{key: part})  # type: ignore[type-var]
    made = copy.copy(value)
    (made if isinstance(made, (list, dict)) else vars(made))[key] = part
    return made

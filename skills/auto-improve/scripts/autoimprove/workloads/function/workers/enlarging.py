"""Make one large input out of several ordinary ones, keeping its types.

Each function takes the values that one place has in several inputs. What they have in common, such as
the keys of a record or an option, is kept. With `distinct`, the values in each added part are moved or
renamed, so that a set or a table of them grows too.
"""

from __future__ import annotations

import contextlib
import json
import re
import sys
from collections import Counter, deque
from typing import Any

FEW = 16  # a place with no more different values than this holds a category, such as a status or a keyword
RECORD_FIELDS = 4  # a sequence that always has one length, up to this, is a record such as a point
DEEPEST = 8  # objects may refer to one another in a circle
WORD = re.compile(r"(\w+)")
LETTERS = str.maketrans("0123456789", "abcdefghij")


def enlarge_call(calls: list[Any], distinct: bool) -> list[Any] | None:
    """The arguments of one call that is as large as all of these, or None if nothing in them can grow."""
    places = list(zip(*calls))
    larger = [enlarge(list(values), distinct) for values in places]
    if all(new is values[0] for new, values in zip(larger, places)):
        # With no collection among the arguments, a whole number is the size, as in primes(n).
        larger = [value * len(calls) if type(value) is int else value for value in larger]
    return None if all(new is values[0] for new, values in zip(larger, places)) else larger


def enlarge(values: list[Any], distinct: bool, depth: int = 0) -> Any:
    """Returns the first value itself if it cannot grow."""
    first = values[0]
    kind = type(first)
    values = [value for value in values if type(value) is kind]
    if kind is str:
        is_option = len(set(values)) <= RECORD_FIELDS and max(map(len, values)) <= FEW
        return first if is_option else enlarge_text(values, distinct)
    if kind in (bytes, bytearray):
        return kind().join(values)
    if kind.__name__ == "ndarray" and first.ndim and len({value.shape[1:] for value in values}) == 1:
        return sys.modules["numpy"].concatenate(values)
    if kind.__module__.startswith("pandas") and kind.__name__ in ("DataFrame", "Series"):
        return sys.modules["pandas"].concat(values, ignore_index=True)
    if (columns := _columns(values, RECORD_FIELDS)) is not None and depth < DEEPEST:
        fields = [enlarge(column, distinct, depth + 1) for column in columns]
        return first if all(new is column[0] for new, column in zip(fields, columns)) else _record(first, fields)
    if kind in (list, tuple, set, frozenset, deque, dict):
        return _concatenate(values, distinct)
    return first


def enlarge_text(texts: list[str], distinct: bool) -> str:
    if texts[0].startswith(("[", "{")):
        with contextlib.suppress(ValueError):
            return json.dumps(enlarge([json.loads(text) for text in texts], distinct))
    header = texts[0].partition("\n")[0] + "\n"
    if len(set(texts)) > 1 and all(text.startswith(header) for text in texts):
        return header + enlarge_text([text[len(header) :] for text in texts], distinct)
    sample = "".join(texts[:FEW])
    if distinct:
        keywords = {word for word, _ in Counter(WORD.findall(sample)).most_common(FEW)}
        texts = [_rename_words(text, part, keywords) for part, text in enumerate(texts)]
    if "\n" in sample:
        return "".join(text if text.endswith("\n") else f"{text}\n" for text in texts)
    separator = max(" ,;&|/", key=sample.count)
    return (separator if separator in sample else "").join(texts)


def _rename_words(text: str, part: int, keywords: set[str]) -> str:
    pieces = WORD.split(text)
    pieces[1::2] = [word if word in keywords else _rename(word, part) for word in pieces[1::2]]
    return "".join(pieces)


def _rename(word: str, part: int) -> str:
    if not part or not word:
        return word
    return word + (str(part) if word[-1].isdigit() else str(part).translate(LETTERS))


def _concatenate(collections: list[Any], distinct: bool) -> Any:
    kind = type(collections[0])
    lists = [list(each.items() if kind is dict else each) for each in collections]
    items = [item for each in lists for item in each]
    if distinct and items:
        items = _move_apart(items, [part for part, each in enumerate(lists) for _ in each])
    with contextlib.suppress(TypeError, ValueError):  # they may have no order
        if all(each == sorted(each) for each in lists[:FEW]):
            items.sort()
    return kind(items)


def _move_apart(values: list[Any], parts: list[int], depth: int = 0) -> list[Any]:
    """`parts` says which of the inputs each value came from."""
    kinds = set(map(type, values))
    if kinds <= {int, float, str, type(None)}:
        if len(set(values)) <= FEW:
            return values
        whole = [value for value in values if type(value) is int] or [0]
        width = max(whole) - min(whole) + 1
        step = width if width < 100 * len(values) else 1  # a wide range has room, and may be all that the type holds
        return [_move(value, part, step) for value, part in zip(values, parts)]
    columns = _columns(values, FEW) if len(kinds) == 1 and depth < DEEPEST else None
    if not columns:
        return values
    rows = zip(*(_move_apart(column, parts, depth + 1) for column in columns))
    return [_record(value, list(row)) for value, row in zip(values, rows)]


def _move(value: Any, part: int, step: int) -> Any:
    if type(value) is int:
        return value + part * step
    if type(value) is float:
        return value * (1 - part * 1e-6)  # so that a probability, say, stays one
    return value and _rename(value, part)


def _columns(values: list[Any], most_fields: int) -> list[list[Any]] | None:
    """Each field's values, if these are records of one shape."""
    first = values[0]
    if isinstance(first, (list, tuple)):
        if any(len(value) != len(first) for value in values):
            return None
        fixed = len(first) <= most_fields or hasattr(first, "_fields") or _are_named_pairs(values)
        return [list(column) for column in zip(*values)] if fixed else None
    if type(first) is not dict:
        if not hasattr(first, "__dict__") or callable(first) or hasattr(first, "_value_"):  # or an enum's member
            return None
        values = [vars(value) for value in values]
    names = values[0].keys()
    if any(value.keys() != names for value in values):
        return None
    return [[value[name] for value in values] for name in names]


def _are_named_pairs(values: list[Any]) -> bool:
    """A JavaScript object arrives as a list of [name, value]."""
    if not all(type(pair) is list and len(pair) == 2 and type(pair[0]) is str for value in values for pair in value):
        return False
    return len({tuple(name for name, _ in value) for value in values}) == 1


def _record(like: Any, fields: list[Any]) -> Any:
    if hasattr(like, "_make"):
        return like._make(fields)
    if isinstance(like, (list, tuple)):
        return type(like)(fields)
    if type(like) is dict:
        return dict(zip(like, fields))
    import copy

    made = copy.copy(like)
    vars(made).update(zip(vars(like), fields))
    return made

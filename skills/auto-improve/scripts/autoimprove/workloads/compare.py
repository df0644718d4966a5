"""Compare and show results in the plain form that workers send. No code of the candidate's runs here.

A value is null, a boolean, a number, a string, or a list that starts with a tag:
    [list | tuple | set | frozenset | iterator, [VALUE, ...]]      [dict, [[KEY, VALUE], ...]]
    [bytes | bytearray | int, HEX]      [object, TYPE NAME, STATE]      [raised, TYPE NAME]      [cycle, DEPTH]
Sets arrive sorted; a dict's order plays no part. An object's state is a value, or [fields, {NAME: VALUE}].
"""

import json
import math
from typing import Any

BRACKETS = {"list": "[]", "tuple": "()", "set": "{}"}


def close_enough(expected: float, actual: float, tolerance: float | None) -> bool:
    """Relative, and absolute only around zero, so that a result that is always tiny cannot be replaced by 0."""
    if math.isnan(expected) or math.isnan(actual):
        return math.isnan(expected) and math.isnan(actual)
    limit = tolerance or 0.0
    return math.isclose(expected, actual, rel_tol=limit, abs_tol=limit if expected == 0 else min(limit, 1e-12))


def difference(expected: Any, actual: Any, tolerance: float | None, at: str = "") -> tuple[str, Any, Any] | None:
    """The first place where they differ, with the two values there. Types must match exactly."""
    here = at, expected, actual
    if type(expected) is not type(actual):
        return here
    if isinstance(expected, float):
        return None if close_enough(expected, actual, tolerance) else here
    if not isinstance(expected, list):
        return None if expected == actual else here
    tag, *parts = expected
    if actual[:1] != [tag] or len(actual) != len(expected):
        return here
    children: list[tuple[str, Any, Any]]
    if tag == "object":
        inner = difference(expected[2], actual[2], tolerance, at) if expected[1] == actual[1] else here
        return here if inner and inner[0] == at else inner
    if tag == "fields":
        # A private field that only the candidate has, such as a cache, is its own business.
        if {name for name in actual[1] if name in parts[0] or not name.startswith("_")} != set(parts[0]):
            return here
        children = [(f".{name}", value, actual[1][name]) for name, value in parts[0].items()]
    elif not isinstance(parts[0], list):
        return None if expected == actual else here
    elif len(parts[0]) != len(actual[1]):
        return here
    elif tag == "dict":
        ours, theirs = (sorted(side, key=lambda item: json.dumps(item[0])) for side in (parts[0], actual[1]))
        items = list(zip(ours, theirs, strict=True))
        if any(difference(left[0], right[0], None) for left, right in items):
            return here
        children = [(f"[{show(left[0])}]", left[1], right[1]) for left, right in items]
    else:
        children = [(f"[{index}]", *pair) for index, pair in enumerate(zip(parts[0], actual[1], strict=True))]
    return next(filter(None, (difference(a, b, tolerance, at + step) for step, a, b in children)), None)


def show(value: Any) -> str:
    if not isinstance(value, list):
        return repr(value)
    tag, content = value[0], value[-1]
    if tag == "object":
        return f"{value[1].rpartition('.')[2]}({show(content)})"
    if tag == "fields":
        return ", ".join(f"{name}={show(item)}".lstrip("=") for name, item in content.items())
    if tag == "dict":
        return "{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in content[:50]) + "}"
    if tag in ("bytes", "bytearray"):
        return repr(bytes.fromhex(content[:600]))
    if tag == "raised":
        return f"raises {content.removeprefix('builtins.')}"
    if not isinstance(content, list):
        return f"{tag} {content}"
    inside = ", ".join(map(show, content[:50])) + (f", ... {len(content)} in all" if len(content) > 50 else "")
    return BRACKETS[tag][0] + inside + BRACKETS[tag][1] if tag in BRACKETS else f"{tag}({inside})"

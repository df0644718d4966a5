"""Values and differences as text, for a rejection."""

from typing import Any

from autoimprove.wording import clip
from autoimprove.workloads.compare.differences import Difference

BRACKETS = {"list": "[]", "rows": "[]", "tuple": "()", "set": "{}"}
MOST_ITEMS = 50
CONTEXT = 60  # characters of a long text that are shown before its first difference


def show(value: Any) -> str:
    if not isinstance(value, list):
        return repr(value)
    tag, content = value[0], value[-1]
    if tag == "object":
        return f"{value[1].rpartition('.')[2]}({show(content)})"
    if tag == "raised":
        return f"raises {value[1].removeprefix('builtins.')}: {content[1]['message']}"
    if isinstance(content, dict):
        return ", ".join(f"{name}={show(item)}".lstrip("=") for name, item in content.items())
    if tag == "dict":
        return "{" + ", ".join(f"{show(key)}: {show(item)}" for key, item in content[:MOST_ITEMS]) + "}"
    if tag in ("bytes", "bytearray"):
        return repr(bytes.fromhex(content[:600]))
    if not isinstance(content, list):
        return f"{tag} {content}".strip()
    inside = ", ".join(map(show, content[:MOST_ITEMS]))
    if len(content) > MOST_ITEMS:
        inside += f", ... {len(content)} in all"
    return BRACKETS[tag][0] + inside + BRACKETS[tag][1] if tag in BRACKETS else f"{tag}({inside})"


def both_sides(found: Difference) -> str:
    if found.kind == "large":
        return "it differs, and is so large that it can only be compared exactly"
    sides = [found.expected, found.actual]
    if found.kind == "lines":
        sides = ["nothing more" if line is None else repr(line) for line in sides]
    elif found.kind != "sharing":
        sides = list(map(show, sides))
    alike = next((index for index, (left, right) in enumerate(zip(*sides, strict=False)) if left != right), 0)
    if (start := alike - CONTEXT) > CONTEXT:
        sides = [f"... {text[start:]}" for text in sides]
    return f"expected: {clip(sides[0])}\ngot:      {clip(sides[1])}"

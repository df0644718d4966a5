"""Reading JSON out of a reply."""

import json
import math
import re
from collections.abc import Collection, Iterator
from typing import Any

_decoder = json.JSONDecoder(
    strict=False, parse_constant=str, parse_float=lambda s: s if math.isinf(float(s)) else float(s)
)
THINKING_TAG = re.compile(r"<(/?)think(?:ing)?>")


def find_json(text: str, keys: Collection[str] = ()) -> dict[str, Any] | None:
    """The JSON object in a reply, be it bare, fenced or inside prose.

    Of several, it is the last of those with the most of `keys`: models think first and answer last.
    """
    found = [value for _, value in _objects(without_thinking(text))]
    return max(reversed(found), key=lambda value: sum(key in value for key in keys), default=None)


def without_thinking(text: str) -> str:
    """Either tag may be missing: a chat template can supply the first, and a reply can end before the second."""
    tags = list(THINKING_TAG.finditer(text))
    spans = [span for span, _ in _objects(text)] if tags else []
    kept, start, thinking = "", 0, False
    for tag in tags:
        if any(tag.start() in span for span in spans):  # a JSON string only mentions it
            continue
        if not thinking:
            kept = "" if tag[1] else kept + text[start : tag.start()]
        start, thinking = tag.end(), not tag[1]
    return kept if thinking else kept + text[start:]


def _objects(text: str) -> Iterator[tuple[range, dict[str, Any]]]:
    end = 0
    for brace in re.finditer(r'\{(?=\s*["}])', text):
        if brace.start() >= end:
            try:
                value, end = _decoder.raw_decode(text, brace.start())
                yield range(brace.start(), end), value
            except json.JSONDecodeError as error:
                end = error.pos  # what lies inside a broken object is not the answer
            except (ValueError, RecursionError):
                return

"""Reading JSON out of a reply."""

import json
import math
import re
from collections.abc import Collection
from typing import Any

_decoder = json.JSONDecoder(
    strict=False, parse_constant=str, parse_float=lambda s: s if math.isinf(float(s)) else float(s)
)


def find_json(text: str, keys: Collection[str] = ()) -> dict[str, Any] | None:
    """The JSON object in a reply, be it bare, fenced or inside prose.

    Of several, it is the last of those with the most of `keys`: models think first and answer last.
    """
    text = text.rpartition("</think>")[2] if text.lstrip().startswith("<think>") else text
    found: list[dict[str, Any]] = []
    end = 0
    for brace in re.finditer(r'\{(?=\s*["}])', text):
        if brace.start() >= end:
            try:
                value, end = _decoder.raw_decode(text, brace.start())
                found.append(value)
            except json.JSONDecodeError as error:
                end = error.pos  # what lies inside a broken object is not the answer
            except (ValueError, RecursionError):
                break
    return max(reversed(found), key=lambda value: sum(key in value for key in keys), default=None)

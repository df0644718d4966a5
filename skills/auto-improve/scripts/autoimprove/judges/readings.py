"""Read a number that a command printed. Anything ambiguous is an error, never a guess."""

import contextlib
import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|nan|inf(?:inity)?)"


class Reading(NamedTuple):
    value: float
    unit: str


def read(name: str, output: str) -> Reading:
    """From `name: value`, `name=value`, `METRIC name=value` or JSON. Raises ValueError with the cause."""
    output = re.sub(r"\x1b\[[0-9;]*m", "", output)
    line = rf"^[ \t]*(?:METRIC[ \t]+)?{re.escape(name)}[ \t]*[:=][ \t]*(.*?)[ \t]*$"
    found = [*re.findall(line, output.replace("\r", "\n"), re.MULTILINE), *_from_json(name, output)]
    if not found:
        raise ValueError(f"it printed no line like `{name}: 1.23` on standard output")
    if len(found) > 1:
        raise ValueError(f"it printed `{name}` {len(found)} times, so the value is ambiguous")
    match = re.fullmatch(rf"({NUMBER})[ \t]*([^\d\s,.][^\d]*)?", found[0], re.IGNORECASE)
    if not match or not math.isfinite(float(match[1])):
        raise ValueError(f"`{name}` is {found[0][:40]!r}, which is not one finite number")
    return Reading(float(match[1]), match[2] or "")


def _from_json(name: str, output: str) -> Iterator[str]:
    decoder = json.JSONDecoder(object_pairs_hook=list)  # a list keeps a key that is given twice
    end = 0
    for start in re.finditer(r"^\{", output, re.MULTILINE):
        if start.start() >= end:
            with contextlib.suppress(ValueError, RecursionError):
                items: Any
                items, end = decoder.raw_decode(output, start.start())
                yield from (str(value) for key, value in items if key == name)

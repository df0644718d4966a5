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


def find(name: str, output: str) -> list[str]:
    """Every value given as `name: value`, `name=value`, `METRIC name=value` or JSON."""
    output = re.sub(r"\x1b\[[0-9;]*m|^\ufeff", "", output).replace("\r", "\n")
    return [*re.findall(rf"{_label(name)}(.*?)[ \t]*$", output, re.MULTILINE), *_from_json(name, output)]


def masked(names: list[str], output: str) -> str:
    for name in names:
        output = re.sub(rf'({_label(name)}|"{re.escape(name)}"\s*:\s*"?){NUMBER}', r"\1#", output, flags=re.MULTILINE)
    return output


def _label(name: str) -> str:
    return rf"^[ \t]*(?:METRIC[ \t]+)?{re.escape(name)}[ \t]*[:=][ \t]*"


def read(name: str, output: str) -> Reading:
    """Raises ValueError with the cause."""
    found = find(name, output)
    if not found:
        raise ValueError(f"it printed no line like `{name}: 1.23`, nor valid JSON with that key, on standard output")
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

"""Read a number that a command printed. Anything ambiguous is an error, never a guess."""

import contextlib
import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from autoimprove.workloads.command import benchmarks

NUMBER = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|nan|inf(?:inity)?)"


class Reading(NamedTuple):
    value: float
    unit: str  # for a benchmark tool, the names of the benchmarks: either must stay the same


def plain(output: str) -> str:
    return re.sub(r"\r\n?", "\n", re.sub(r"\x1b\[[0-9;]*m|^\ufeff", "", output))


def find(name: str, output: str, pattern: str = "") -> list[str]:
    """Every value that matches the pattern, or else is given as `name: value`, `[METRIC] name=value` or JSON."""
    output = plain(output)
    if pattern:
        return re.findall(pattern, output, re.MULTILINE)
    return [*re.findall(rf"{_label(name)}(.*?)[ \t]*$", output, re.MULTILINE), *_from_json(name, output)]


def masked(names: list[str], output: str) -> str:
    for name in names:
        output = re.sub(rf'({_label(name)}|"{re.escape(name)}"\s*:\s*"?){NUMBER}', r"\1#", output, flags=re.MULTILINE)
    return output


def _label(name: str) -> str:
    return rf"^[ \t]*(?:METRIC[ \t]+)?{re.escape(name)}[ \t]*[:=][ \t]*"


def read(name: str, output: str, pattern: str = "") -> Reading:
    """Raises ValueError with the cause."""
    if not pattern and (results := benchmarks.results(name, plain(output))):
        return Reading(benchmarks.mean(name, results), ", ".join(sorted(benchmark for benchmark, _ in results)))
    found = find(name, output, pattern)
    if not found and (pattern or name in benchmarks.NAMES):
        raise ValueError(f"nothing on standard output matches `{pattern or name}`")
    if not found:
        raise ValueError(f"it printed no line like `{name}: 1.23`, nor valid JSON with that key, on standard output")
    if len(found) > 1:
        raise ValueError(
            f"it printed `{name}` {len(found)} times, so the value is ambiguous; `metric.pattern` can choose"
        )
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

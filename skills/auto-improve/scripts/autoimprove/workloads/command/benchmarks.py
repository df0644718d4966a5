"""Read the reports of `go test -bench`, criterion and pytest-benchmark."""

import math
import re
from statistics import fmean

Results = list[tuple[str, float]]  # each benchmark's name and value

GO_UNITS = ("ns/op", "B/op", "allocs/op")
TIMES = ("ns/op", "criterion", "pytest-benchmark")  # all read in nanoseconds
NAMES = (*GO_UNITS, *TIMES[1:])
NANOSECONDS = {"ps": 1e-3, "ns": 1.0, "us": 1e3, "\u00b5s": 1e3, "ms": 1e6, "s": 1e9}
UNIT = "|".join(NANOSECONDS)


def results(name: str, output: str) -> Results:
    if name in GO_UNITS:
        found = re.findall(rf"^(Benchmark\S*?)(?:-\d+)?\s.*?\s([\d.]+) {name}", output, re.MULTILINE)
        return [(benchmark, float(value)) for benchmark, value in found]
    if name == "criterion":  # the middle figure is the estimate; a long name has a line of its own
        found = re.findall(rf"^(\S.*?)\s+time: +\[ *[\d.]+ (?:{UNIT}) +([\d.]+) ({UNIT}) ", output, re.MULTILINE)
        return [(benchmark, float(value) * NANOSECONDS[unit]) for benchmark, value, unit in found]
    return _pytest_medians(output) if name == "pytest-benchmark" else []


def _pytest_medians(output: str) -> Results:
    found = []
    for unit, header, rows in re.findall(rf"^Name \(time in ({UNIT})\)(.*)\n-+\n((?:[^-\n].*\n)+)", output, re.M):
        columns = re.split(r" {2,}", header.strip())
        for row in rows.splitlines() if "Median" in columns else []:
            cells = re.sub(r" \((?:>?[\d.]+|inf)\)", "", row).rsplit(maxsplit=len(columns))  # less the ratios
            median = cells[1 + columns.index("Median")].replace(",", "")
            found.append((cells[0], float(median) * NANOSECONDS[unit]))
    return found


def mean(name: str, found: Results) -> float:
    """Geometric, so that the slowest benchmark does not drown the others. Counts may be 0, so they are offset by 1."""
    offset = 0 if name in TIMES else 1
    if min(value for _, value in found) + offset <= 0:
        raise ValueError("a benchmark took no time at all")
    return round(math.exp(fmean(math.log(value + offset) for _, value in found)) - offset, 6)


def reported_in(output: str) -> str | None:
    """The metric that would read this output."""
    return next((name for name in TIMES if results(name, output)), None)

"""What `profile` prints."""

from collections import defaultdict

import msgspec

from autoimprove.brief.schema import Metric
from autoimprove.report import figures
from autoimprove.report.figures import View
from autoimprove.run.profiles import HotSpot

ROWS = 12
LEAST_SHARE = 0.005  # less would be shown as 0%
OUTSIDE = "outside the project's code"


def place(spot: HotSpot) -> str:
    where = f"{spot.file}:{spot.line}" if spot.file else OUTSIDE
    return figures.one_line(f"{where} {spot.source}", 140)


def describe(spots: list[HotSpot], whole: float, metric: str) -> View:
    by_file: dict[str | None, float] = defaultdict(float)
    for spot in spots:
        by_file[spot.file] += spot.share
    files = sorted((item for item in by_file.items() if item[1] >= LEAST_SHARE), key=lambda item: -item[1])
    spots = [spot for spot in spots if spot.total >= LEAST_SHARE]
    # A function that only delegates has little of its own, but it shows which call to measure.
    callers = sorted(spots[ROWS:], key=lambda spot: -spot.total)[: ROWS // 3]
    lines = [
        f"{metric}: {figures.amount(whole, Metric(name=metric))} under the profiler",
        "  own  with callees  (own includes the libraries that it calls)",
        *(f"{spot.share:5.0%} {spot.total:5.0%}  {place(spot)}" for spot in spots[:ROWS] + callers),
        "by file:",
        *(f"{share:5.0%}  {file or OUTSIDE}" for file, share in files[:ROWS]),
    ]
    data = {
        metric: whole,
        "functions": msgspec.to_builtins(spots),
        "files": [{"file": file, "share": share} for file, share in files],
    }
    return View(data, "\n".join(lines))

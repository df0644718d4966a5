"""Time each line of the target. A line's time includes whatever it calls outside the target."""

from __future__ import annotations

import contextlib
import linecache
import os
import sys
from collections import defaultdict
from resource import RUSAGE_SELF, getrusage
from time import perf_counter, process_time
from types import FrameType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .python import Caller, Order

OUTSIDE = ("", 0)
MARK_SECONDS = 1e-4  # the CPU clock is too slow to be read at every line


class Enough(BaseException):
    """Ends the profile in mid-call, so that a slow function takes no longer than a quick one."""


class LineProfiler:
    def __init__(self, targets: dict[str, str], seconds: float) -> None:
        self.targets = targets
        self.names: dict[str, str | None] = {}
        self.spent: dict[tuple[str, int], float] = defaultdict(float)
        self.lines = [OUTSIDE]  # the current one of each frame in the target
        self._mark()
        self.since = perf_counter()
        self.until = self.since + seconds

    def _mark(self) -> None:
        self.cpu, self.waits = process_time(), getrusage(RUSAGE_SELF).ru_nvcsw
        self.next_mark = perf_counter() + MARK_SECONDS

    def trace(self, frame: FrameType, event: str, _: Any) -> Any:
        now = perf_counter()
        took = now - self.since
        if now > self.next_mark:
            cpu, waits = self.cpu, self.waits
            self._mark()
            if self.waits == waits:  # the line did not wait, so any other time went to other programs
                took = min(took, self.cpu - cpu)
        self.spent[self.lines[-1]] += took
        if now > self.until:
            raise Enough
        file = frame.f_code.co_filename
        if file not in self.names:
            self.names[file] = self.targets.get(os.path.realpath(file))
        ours = self.names[file]
        if ours and event == "call":
            self.lines.append(self.lines[-1])
        elif event == "return":
            self.lines.pop()
        elif event == "line":
            self.lines[-1] = file, frame.f_lineno
        self.since = perf_counter()  # the tracer's own time is nobody's
        return self.trace if ours else None


def lines(caller: Caller, order: Order) -> Order:
    """Of the slices that were taken -> shares: [[fraction, target, line number, source]]; outside it, no target."""
    tracer = LineProfiler({os.path.realpath(place): name for name, place in order["targets"].items()}, order["seconds"])
    sys.settrace(tracer.trace)
    try:
        with contextlib.suppress(Enough):
            for index in range(order["first"], len(caller.slices)):
                caller.run({"index": index})
    finally:
        sys.settrace(None)
    total = sum(tracer.spent.values()) or 1.0
    shares = [
        [seconds / total, tracer.names.get(file), line, linecache.getline(file, line).strip()]
        for (file, line), seconds in tracer.spent.items()
    ]
    return {"shares": shares}

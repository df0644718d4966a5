"""Run a would-be keep on inputs 10 and 100 times the usual size, beside the original."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from autoimprove.errors import Rejected
from autoimprove.process import Cost, can_contain
from autoimprove.workloads.base import Evidence
from autoimprove.workloads.context import Context

ORIGINAL, CANDIDATE = 0, 1
WAY_OUT = "oracle.ignore: [growth]"
LARGEST_INPUT = 4 * 2**20  # bytes; the results of a larger one could only be compared exactly
TRY_SECONDS, FINISH_SECONDS, MOST_SECONDS = 0.3, 10.0, 30.0  # that one large run may be expected to take
SHORTEST_LIMIT = 2.0  # seconds, so that a busy machine does not pass for a hang
ATTEMPTS = 3  # each on another input; noise would have to strike the same side every time
MARGIN = 1.3  # CPU time varies by less than this, even beside other programs
MARGIN_UNTIMED = 3.0  # where time is not the metric, only a steeper curve counts
SLACK_SECONDS, SLACK_BYTES = 0.005, 4 * 2**20  # one garbage collection or compilation; a few of an allocator's arenas


def why_left_out(context: Context) -> str | None:
    if "growth" in context.brief.oracle.ignore:
        return "left out, as the brief says: growth"
    return None if can_contain() else "left out, since this machine cannot contain the calls: growth"


class RunCost(NamedTuple):
    seconds: float
    peak_bytes: int = 0
    failed: bool = False  # with an exception or an exit code, which is part of its result
    fault: Rejected | None = None  # it died or was stopped, and left no result

    @classmethod
    def of(cls, cost: Cost, peak_bytes: int, failed: bool) -> "RunCost":
        """Time lost to other programs is not counted, and work on several cores is counted once."""
        return cls(min(cost.own, cost.wall), peak_bytes, failed)


class SizeCheck(ABC):
    """An input binds only if the original takes it in time and without an error."""

    def __init__(self, context: Context, usual: tuple[float, float], input_bytes: float) -> None:
        """`usual` is the seconds that each side takes on an ordinary input."""
        self.context, self.input_bytes = context, input_bytes
        self.seconds = [{1: max(seconds, 1e-7)} for seconds in usual]  # for each side, by size
        # A try on a slow workload takes dozens of runs anyway, so it can afford ten times the size.
        self.affordable = min(MOST_SECONDS, max(FINISH_SECONDS if context.holdout else TRY_SECONDS, 12 * usual[0]))
        self.in_doubt = False  # whether the candidate did badly on its own, which is worth a wait for the original
        self.obstacle = ""  # why the last size was not run

    @abstractmethod
    def enlarge(self, size: int, distinct: bool, attempt: int) -> bool:
        """Make the input for the next runs. False if there is none."""

    @abstractmethod
    def run(self, side: int, limit: float) -> RunCost: ...

    @abstractmethod
    def compare(self) -> None:
        """Raises Rejected if the last results of the two sides differ."""

    def check(self) -> Evidence:
        compared: list[int] = []
        for size in (10, 100):
            if self._expected(ORIGINAL, size) > self.affordable and self._is_fine_alone(size):
                return _evidence(
                    compared, f"it ran at {size} times the size, where the original is too slow to compare"
                )
            if not self._passes(size):
                return _evidence(compared, f"not run at {size} times the size: {self.obstacle}")
            compared.append(size)
        return _evidence(compared)

    def _expected(self, side: int, size: int) -> float:
        known = self.seconds[side]
        if size == 10:
            return 10 * known[1]
        straight = known[10] + 10 * (known[10] - known[1])  # where start-up hides the curve
        # By the same factor again, up to a square's. The slack keeps one compilation from passing for a curve.
        return max(straight, (known[10] - SLACK_SECONDS) * min(100.0, known[10] / known[1]))

    def _is_fine_alone(self, size: int) -> bool:
        """A candidate that has mended a steep curve can go where waiting for the original would be too dear."""
        if self._expected(CANDIDATE, size) > self.affordable or not self._make(size, True, 0):
            return False
        alone = self.run(CANDIDATE, max(SHORTEST_LIMIT, 3 * self.affordable))
        self.in_doubt = alone.failed or bool(alone.fault) or alone.seconds > self._expected(ORIGINAL, size)
        return not self.in_doubt

    def _make(self, size: int, distinct: bool, attempt: int) -> bool:
        self.obstacle = "the inputs cannot be made larger"
        return self.input_bytes * size <= LARGEST_INPUT and self.enlarge(size, distinct, attempt)

    def _passes(self, size: int) -> bool:
        expected = self._expected(ORIGINAL, size)
        if expected > self.affordable and not (self.in_doubt and expected < MOST_SECONDS):
            self.obstacle = "it would take too long"
            return False
        # Twenty times a straight line leaves room for a quadratic original, and soon stops an exponential one.
        limit = max(SHORTEST_LIMIT, min(20 * expected, 3 * max(expected, self.affordable)))
        taken = self._compare_at(size, True, limit)
        if not taken or self.context.holdout:
            taken |= self._compare_at(size, False, limit)
        return taken

    def _compare_at(self, size: int, distinct: bool, limit: float) -> bool:
        """Whether the original takes such an input."""
        for attempt in range(ATTEMPTS):
            if not self._make(size, distinct, attempt):
                return attempt > 0
            ours = self.run(ORIGINAL, limit)
            if ours.failed or ours.fault:
                self.obstacle = "the original fails or takes too long there"
                return attempt > 0
            theirs = self.run(CANDIDATE, max(SHORTEST_LIMIT, 10 * self._allowed(ours.seconds)))
            try:
                if not theirs.fault:
                    self.compare()
                elif theirs.fault.reason != "timeout":
                    raise theirs.fault
            except Rejected as wrong:
                raise self._rejection(
                    size, wrong.reason, f"it fails where the original does not:\n{wrong.why}"
                ) from None
            self.seconds[ORIGINAL][size], self.seconds[CANDIDATE][size] = ours.seconds, theirs.seconds
            if not (excess := self._excess(ours, theirs)):
                return True
        raise self._rejection(size, "guard", f"{excess}: its cost grows faster than the original's")

    def _allowed(self, seconds: float) -> float:
        if self.context.brief.metric.name == "time":
            return MARGIN * seconds + SLACK_SECONDS
        usual_ratio = self.seconds[CANDIDATE][1] / self.seconds[ORIGINAL][1]
        return MARGIN_UNTIMED * max(1.0, usual_ratio) * seconds + SLACK_SECONDS

    def _excess(self, ours: RunCost, theirs: RunCost) -> str | None:
        if theirs.fault or theirs.seconds > self._allowed(ours.seconds):
            over = "over " if theirs.fault else ""
            return f"it takes {over}{theirs.seconds * 1e3:,.1f} ms and the original {ours.seconds * 1e3:,.1f} ms"
        if self.context.brief.metric.name == "memory" and theirs.peak_bytes > MARGIN * ours.peak_bytes + SLACK_BYTES:
            return f"it takes {theirs.peak_bytes / 1e6:,.0f} MB and the original {ours.peak_bytes / 1e6:,.0f} MB"
        return None

    def _rejection(self, size: int, reason: str, why: str) -> Rejected:
        return Rejected(reason, f"on an input {size} times the usual size, {why}\n{self.context.way_out(WAY_OUT)}")


def _evidence(compared: list[int], *remarks: str) -> Evidence:
    sizes = " and ".join(map(str, compared))
    return Evidence([f"results and cost at {sizes} times the size", *remarks] if compared else list(remarks))

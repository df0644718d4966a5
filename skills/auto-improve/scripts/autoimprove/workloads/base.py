"""What every workload offers: run two versions on the same fresh inputs, and check the results."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from autoimprove.stats.estimate import Pair
from autoimprove.version import Version
from autoimprove.workloads.context import Context
from autoimprove.workloads.sandbox import Sandbox
from autoimprove.workloads.stopwatch import Stopwatch


@dataclass
class Trial:
    """One pair of processes."""

    values: dict[str, Pair]  # time, and memory or printed numbers where asked for
    inputs: int = 1
    setup: Pair = field(default_factory=lambda: Pair(0.0, 0.0))  # seconds before the first timed call


@dataclass
class Evidence:
    """What a winner got through, in phrases for the report."""

    checked: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what a reviewer should know, though it is no reason to reject

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(self.checked + other.checked, self.notes + other.notes)


class Workload(ABC):
    def __init__(self, context: Context) -> None:
        self.context, self.brief = context, context.brief
        self.sandboxes = Sandbox(context, "a"), Sandbox(context, "b")
        self.judge_sandbox = Sandbox(context, "j")
        self.stopwatches: dict[tuple[str, str], Stopwatch] = {}  # by the ids of the two versions
        holdout = context.brief.holdout.inputs if context.holdout else ""
        self.generator = holdout or context.brief.workload.inputs

    @abstractmethod
    def input_digests(self, count: int, seconds: float) -> list[str]:
        """Of so many fresh inputs, or of fewer when the seconds are up."""

    def learn_warm_up(self) -> list[str]:
        """Once in a run, before the first timing that counts. Returns notes for the user."""
        return []

    @abstractmethod
    def trial(self, incumbent: Version, candidate: Version, seed: int, metric: str = "time") -> Trial:
        """Raises Rejected if the candidate's results are wrong."""

    @abstractmethod
    def verify(self, incumbent: Version, candidate: Version, seen: int) -> list[Trial]:
        """Check a likely winner on more inputs, given that it has passed `seen` of them."""

    def challenge(self, candidate: Version) -> Evidence:
        """The most expensive checks, which only a candidate that has won everything else pays for. Raises Rejected."""
        return Evidence()

    def close(self) -> None:  # noqa: B027
        """End any process that was kept between trials."""

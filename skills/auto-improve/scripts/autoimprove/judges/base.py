"""What the ratchet asks of a judge, and what it gives one."""

import math
from abc import ABC, abstractmethod
from typing import Any, Self

from msgspec import Struct

from autoimprove.errors import Rejected
from autoimprove.stats.estimate import Estimate, Pair, estimate, reason_for
from autoimprove.stats.race import Pace
from autoimprove.version import Version
from autoimprove.workloads.context import Context


class Verdict(Struct, kw_only=True):
    reason: str  # `better` is a keep; docs/verdicts.md lists the others
    gain: float | None = None
    interval: tuple[float, float] | None = None
    before: float | None = None
    after: float | None = None
    band: float | None = None  # the noise band that applied
    samples: int = 0
    why: str = ""  # for the proposer: the failing input, the traceback's end
    notes: list[str] = []
    checked: list[str] = []  # of a keep: what it was checked on, and what was left out
    details: dict[str, Any] = {}  # what only this kind of judge has

    @classmethod
    def of(cls, reason: str, total: Estimate, samples: int) -> Self:
        verdict = cls(reason=reason, samples=samples, **total._asdict())
        low, high = total.interval
        # A plain loss ends a try before the samples can bound it.
        if not math.isfinite(high - low) or (reason == "worse" and high > 0):
            verdict.interval = None
        return verdict

    @classmethod
    def rejected(cls, rejection: Rejected) -> Self:
        return cls(reason=rejection.reason, why=rejection.why)

    @property
    def keep(self) -> bool:
        return self.reason == "better"


class Baseline(Struct, kw_only=True):
    value: float
    band: float = 0.0
    detectable: float = 0.0  # the smallest gain that a try will usually keep
    try_seconds: float = 0.0  # about how long a keep takes
    notes: list[str] = []


class Judge(ABC):
    """A fault of the candidate raises Rejected. Any other fault raises Failure, and there is no verdict."""

    def __init__(self, context: Context) -> None:
        self.context, self.brief = context, context.brief

    @abstractmethod
    def baseline(self) -> Baseline:
        """Check the original against its own oracle, and measure it and the noise."""

    @abstractmethod
    def screen(self, candidate: Version) -> None:
        """The checks that need no comparison."""

    def verify(self, candidate: Version) -> None:
        """The whole oracle, with nothing measured and no model paid."""
        self.screen(candidate)

    @abstractmethod
    def sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        """One independent, checked measurement of both."""

    @abstractmethod
    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        """The whole verdict of a try, screening included."""

    @abstractmethod
    def conclude(self, final: Version) -> Verdict:
        """Original against final, afresh, for the report. `context.holdout` is on."""

    def at_one_look(self, pairs: list[Pair]) -> Verdict:
        """The keep rule for an exact number, and for `finish`, where nothing stops the sampling early."""
        total = estimate(pairs, self.brief.metric.better)
        return Verdict.of(reason_for(total, self.brief.least_gain), total, len(pairs))

    def pace(self, incumbent: Version) -> Pace:
        """How many race samples a round may take of one candidate, and how noisy they are."""
        return Pace()

    def race_sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        """A sample that only ranks a round's candidates, and that `compare` never sees. Seeds count upwards."""
        return self.sample(incumbent, candidate, seed)

    def presample(self, incumbent: Version, candidate: Version, turn: int) -> None:  # noqa: B027
        """Store one sample of a coming `compare`, so that a round can take several at once in its free slots."""

    @property
    def needs_every_core(self) -> bool:
        """Whether something that this judge has timed could not be held to one core."""
        return False

    def close(self) -> None:  # noqa: B027
        """End any process or connection that the judge kept."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

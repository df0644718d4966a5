"""What the ratchet asks of a judge, and what it gives one."""

import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self

from msgspec import Struct

from autoimprove.brief import Brief
from autoimprove.judges.frozen import Frozen
from autoimprove.stats.estimate import Estimate, Pair
from autoimprove.stats.race import Pace
from autoimprove.version import Version


class Verdict(Struct, kw_only=True):
    reason: str  # better, worse, within-noise, incorrect, crashed, timeout, guard, repeat or cheat
    gain: float | None = None
    interval: tuple[float, float] | None = None
    before: float | None = None
    after: float | None = None
    band: float | None = None  # the noise band that applied
    samples: int = 0
    why: str = ""  # for the proposer: the failing input, the traceback's end
    notes: list[str] = []
    details: dict[str, Any] = {}  # what only this kind of judge has

    @classmethod
    def of(cls, reason: str, estimate: Estimate, samples: int) -> Self:
        return cls(reason=reason, samples=samples, **estimate._asdict())

    @property
    def keep(self) -> bool:
        return self.reason == "better"


class Baseline(Struct, kw_only=True):
    value: float
    band: float = 0.0
    detectable: float = 0.0  # the smallest gain that a try will usually keep
    try_seconds: float = 0.0  # about how long a keep takes
    notes: list[str] = []


class Rejected(Exception):
    """The candidate lost for a reason other than its score."""

    def __init__(self, reason: str, why: str) -> None:
        super().__init__(reason, why)
        self.reason, self.why = reason, why

    @property
    def verdict(self) -> Verdict:
        return Verdict(reason=self.reason, why=self.why)


class Memo(Protocol):
    """JSON values that last for the run. A dict will do."""

    def get(self, key: str, /) -> Any: ...
    def __setitem__(self, key: str, value: Any, /) -> None: ...


@dataclass
class Setting:
    brief: Brief
    folder: str  # the brief's, from the project's root
    frozen: Frozen
    original: Version
    memo: Memo
    deadline: float = math.inf  # on the monotonic clock
    holdout: bool = False
    lane: int = 0  # judges that work at the same time need different lanes
    usd_left: float | None = None
    spend: Callable[[float], None] = lambda usd: None
    say: Callable[[str], None] = lambda line: None

    def path(self, name: str) -> str:
        """A path in the brief, as a path from the project's root."""
        return os.path.relpath(os.path.join(self.frozen.root, self.folder, name), self.frozen.root)

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise Rejected("timeout", "the run's time budget ended before a verdict")
        return left


class Judge(ABC):
    """A fault of the candidate raises Rejected. Any other fault raises Failure, and there is no verdict."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.brief = setting, setting.brief

    @abstractmethod
    def baseline(self) -> Baseline:
        """Check the original against its own oracle, and measure it and the noise."""

    @abstractmethod
    def screen(self, candidate: Version) -> None:
        """The checks that need no comparison."""

    @abstractmethod
    def sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        """One independent, checked measurement of both."""

    @abstractmethod
    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        """The whole verdict of a try, screening included."""

    @abstractmethod
    def conclude(self, final: Version) -> Verdict:
        """Original against final, afresh, for the report. `setting.holdout` is on."""

    def pace(self) -> Pace:
        """How many glimpses a round may take of one candidate, and how noisy they are."""
        return Pace()

    def glimpse(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        """A sample that only ranks a round's candidates, and that `compare` never sees. Seeds count upwards."""
        return self.sample(incumbent, candidate, seed)

    def anticipate(self, incumbent: Version, candidate: Version, turn: int, seed: int) -> None:  # noqa: B027
        """Leave one sample in the memo for a coming `compare`, so that several can be taken at once."""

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


def fresh_seed() -> int:
    """Secret, and drawn only after the candidate's bytes are fixed."""
    return int.from_bytes(os.urandom(4)) % (2**31 - 1) + 1

"""What a judge and its workload are given: the brief, the frozen project, and the limits of the run."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from autoimprove.brief import Brief
from autoimprove.errors import Rejected
from autoimprove.project import visibility
from autoimprove.project.frozen import Frozen
from autoimprove.state import State
from autoimprove.version import Version
from autoimprove.workloads.calibration import Calibration


@dataclass
class Context:
    brief: Brief
    folder: str  # the brief's, from the project's root
    frozen: Frozen
    original: Version
    state: State
    deadline: float = math.inf  # on the monotonic clock
    holdout: bool = False
    run_id: str = "RUN"  # for messages
    strict: bool = False  # the candidates are deliberately broken, so their side is contained strictly
    lane: int = 0  # judges that work at the same time need different lanes
    usd_left: float | None = None
    spend: Callable[[float], None] = lambda usd: None
    say: Callable[[str], None] = lambda line: None

    def __post_init__(self) -> None:
        visibility.redact_secrets_of(self.frozen)

    @property
    def calibration(self) -> Calibration:
        return Calibration(self.state)

    def with_own_state(self, **changes: Any) -> Self:
        """A copy whose state is in memory only, so that what it learns is not the run's."""
        return replace(self, state=State(self.state.rows()), **changes)

    def path(self, name: str) -> str:
        """A path in the brief, as a path from the project's root."""
        return os.path.relpath(os.path.join(self.frozen.root, self.folder, name), self.frozen.root)

    def way_out(self, setting: str) -> str:
        """The last line of a rejection that a `setting` in the brief would lift."""
        carry = f"`auto-improve start --carry {self.run_id}`"
        return f"If this is harmless, ask the user: they can put `{setting}` in the brief and go on with {carry}."

    def seconds_left(self) -> float:
        left = self.deadline - time.monotonic()
        if left <= 0:
            raise Rejected("timeout", "the run's time budget ended before a verdict")
        return left


def fresh_seed() -> int:
    """Secret, and drawn only after the candidate's bytes are fixed."""
    return int.from_bytes(os.urandom(4)) % (2**31 - 1) + 1

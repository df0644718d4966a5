"""How one comparison is timed: on one core if both sides are serial, else on all of them."""

import random
from collections.abc import Iterable

from autoimprove.process import Cost, system


class Stopwatch:
    def __init__(self, lane: int = 0) -> None:
        self.lane = lane
        self.warm = False
        self.parallel = not system.cores()  # with no pinning, only the wall clock is left

    def warm_up(self, costs: Iterable[Cost]) -> None:
        """Take note of runs that were free to use every core."""
        self.warm = True
        # Time spent queued is left out, so that threads show on a busy machine too.
        self.parallel |= any(cost.cpu > 1.15 * (cost.wall - cost.queued) + 0.001 for cost in costs)

    def pick_core(self) -> int | None:
        """Lanes above 0 run at the same time as one another, so each keeps to a core of its own."""
        if self.parallel:
            return None
        cores = system.cores()
        return cores[self.lane % len(cores)] if self.lane else random.choice(cores)

    def seconds(self, cost: Cost) -> float:
        return cost.wall if self.parallel else cost.own

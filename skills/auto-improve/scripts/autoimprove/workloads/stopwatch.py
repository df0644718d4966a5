"""How one comparison is timed: on one core if both sides are serial, else on all of them."""

import random
from collections.abc import Iterable

from autoimprove.process import Cost, system


class Stopwatch:
    def __init__(self, lane: int = 0) -> None:
        self.lane = lane
        self.warm = False
        self.parallel = not system.cores()  # with no pinning, only the wall clock is left
        self.delegates = False  # a side waits, perhaps for processes that need the other cores

    def warm_up(self, costs: Iterable[Cost]) -> None:
        """Take note of runs that were free to use every core."""
        self.warm = True
        self.parallel |= any(map(_used_several_cores, costs))

    def pick_core(self) -> int | None:
        """Lanes above 0 run at the same time as one another, so each keeps to a core of its own."""
        if self.parallel or self.delegates:
            return None
        cores = system.cores()
        return cores[self.lane % len(cores)] if self.lane else random.choice(cores)

    def seconds(self, cost: Cost) -> float:
        return cost.wall if self.parallel else cost.own


def _used_several_cores(cost: Cost) -> bool:
    # Time spent queued is left out, so that this shows on a busy machine too.
    return cost.cpu > 1.15 * (cost.wall - cost.queued) + 0.001 or cost.helpers > 0.15 * cost.cpu + 0.0002

"""How one comparison is timed: on one core if both sides are serial, else on all of them."""

import random
from collections.abc import Iterable

from autoimprove.process import Cost, system

# Runtimes do a little housekeeping on other threads, and the clocks are not read at one instant.
SERIAL_SHARE = 0.15
CLOCK_SKEW = 0.001
HOUSEKEEPING = 0.0002


class Stopwatch:
    def __init__(self, lane: int = 0) -> None:
        self.lane = lane
        self.warm = False
        self.parallel = False  # a side uses several cores, so only the wall clock is fair
        self.delegates = False  # a side waits, perhaps for processes that need the other cores

    def warm_up(self, costs: Iterable[Cost]) -> None:
        """Take note of runs that were free to use every core."""
        self.warm = True
        self.parallel |= any(map(_used_several_cores, costs))

    def pick_core(self) -> int | None:
        """Lanes above 0 run at the same time as one another, so each keeps to a core of its own."""
        cores = system.cores()
        if self.parallel or self.delegates or not cores:
            return None
        return cores[self.lane % len(cores)] if self.lane else random.choice(cores)

    def seconds(self, cost: Cost) -> float:
        return cost.wall if self.parallel else cost.own


def lone_seconds(cost: Cost) -> float:
    """The time of a run that has no partner and was free to use every core."""
    return cost.wall if _used_several_cores(cost) else cost.wall - cost.queued


def _used_several_cores(cost: Cost) -> bool:
    # Time spent queued is left out, so that this shows on a busy machine too.
    overlapped = cost.cpu > (1 + SERIAL_SHARE) * (cost.wall - cost.queued) + CLOCK_SKEW
    return overlapped or cost.helpers > SERIAL_SHARE * cost.cpu + HOUSEKEEPING

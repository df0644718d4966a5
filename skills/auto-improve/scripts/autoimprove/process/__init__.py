"""The only place that starts a child process."""

from autoimprove.process.child import Child, Cost, OverLimit
from autoimprove.process.command import Result, detach, run
from autoimprove.process.containment import Containment, can_contain

__all__ = ["Child", "Containment", "Cost", "OverLimit", "Result", "can_contain", "detach", "run"]

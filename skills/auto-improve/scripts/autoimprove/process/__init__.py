"""The only place that starts a child process."""

from autoimprove.process.child import Child, Cost, OverLimit
from autoimprove.process.command import Result, detach, run

__all__ = ["Child", "Cost", "OverLimit", "Result", "detach", "run"]

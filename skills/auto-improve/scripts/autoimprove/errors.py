"""Failures that reach the user as a message and an exit code, never as a traceback."""

from typing import Any, NamedTuple


class Problem(NamedTuple):
    pillar: str  # metric, oracle, budget, brief or isolation
    message: str
    fix: str


class Failure(Exception):
    exit_code = 1

    def __init__(self, message: str, next_step: str = "", **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.next_step = next_step
        self.details = details  # joins the object that --json prints


class Misuse(Failure):
    exit_code = 2


class Refused(Failure):
    exit_code = 3


class NotReady(Refused):
    """Every reason at once why a brief cannot be run."""

    def __init__(self, problems: list[Problem]) -> None:
        lines = [f"  {p.pillar}: {p.message}\n    fix: {p.fix}" for p in problems]
        super().__init__(
            "\n".join(["not ready", *lines]),
            "apply the fixes, then run `auto-improve audit`",
            ready=False,
            problems=[p._asdict() for p in problems],
        )
        self.problems = problems


class BudgetSpent(Failure):
    exit_code = 4


class Tampered(Failure):
    exit_code = 5


class Rejected(Exception):
    """The candidate lost for a reason other than its score."""

    def __init__(self, reason: str, why: str) -> None:
        super().__init__(reason, why)
        self.reason, self.why = reason, why

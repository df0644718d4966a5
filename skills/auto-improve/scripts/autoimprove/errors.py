"""Failures that reach the user as a message and an exit code, never as a traceback.

Their text often quotes what judged code printed, so it is redacted here, before anything can store or show it.
"""

from typing import Any, NamedTuple


def _redacted(value: Any) -> Any:
    from autoimprove.redaction import redact  # most commands, and the hooks, never need it

    if isinstance(value, list):
        return [_redacted(item) for item in value]
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    return redact(value) if isinstance(value, str) else value


class Problem(NamedTuple):
    pillar: str  # metric, oracle, budget, brief or isolation
    message: str
    fix: str


class Failure(Exception):
    exit_code = 1

    def __init__(self, message: str, next_step: str = "", **details: Any) -> None:
        self.message: str = _redacted(message)
        self.next_step = next_step
        self.details: dict[str, Any] = _redacted(details)  # joins the object that --json prints
        super().__init__(self.message)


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
        self.reason = reason
        self.why: str = _redacted(why)
        super().__init__(reason, self.why)

"""The few ways in which kinds of run differ on the ratchet, as data."""

from typing import NamedTuple

from autoimprove.run.records import Run, Try


class Policy(NamedTuple):
    round_is_iteration: bool = False  # otherwise each candidate is an iteration
    clock_pauses: bool = False  # whether only the minutes inside a command count
    unanswered: tuple[str, ...] = ()  # reasons that say nothing about the candidate
    driver: str = ""  # the command that carries the search on, given the run's id; otherwise `try` does

    def counts(self, made: Try) -> bool:
        """Whether the try spends budget and can be a stall. Round 0 only judges the original."""
        return made.round != 0 and made.verdict.reason not in self.unanswered


IMAGE = Policy(
    round_is_iteration=True,
    clock_pauses=True,
    unanswered=("draw-failed", "check-failed", "budget"),
    driver="auto-improve illustrate --resume",
)


def policy_of(run: Run) -> Policy:
    return IMAGE if run.kind == "image" else Policy()

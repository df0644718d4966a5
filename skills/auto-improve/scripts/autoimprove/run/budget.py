"""The caps that were fixed at `start`, and what is left of them."""

import math
import time
from typing import NamedTuple

from autoimprove.process import system
from autoimprove.run import lock
from autoimprove.run.policy import policy_of
from autoimprove.run.records import Moment, Run, Try
from autoimprove.run.store import Store


def now() -> Moment:
    return Moment(time.time(), time.monotonic(), system.boot_id())


def seconds_used(run: Run) -> float:
    """By the monotonic clock, so that changing the date has no effect. After a reboot only the date is left."""
    if run.outcome:
        return run.seconds
    present = now()
    if present.boot == run.started.boot:
        return max(run.seconds, present.monotonic - run.started.monotonic)
    return max(run.seconds, present.wall - run.started.wall)


def resume_clock(store: Store) -> None:
    """Where the clock pauses between commands, move the run's start forward by the length of the pause."""
    run, present = store.run, now()
    if policy_of(run).clock_pauses:
        run.started = Moment(present.wall - run.seconds, present.monotonic - run.seconds, present.boot)
        store.save()


class Meter(NamedTuple):
    used: float
    cap: float | None

    @property
    def left(self) -> float:
        return math.inf if self.cap is None else max(0.0, self.cap - self.used)

    def worded(self, form: str) -> str:
        return " of ".join(form.format(number) for number in self if number is not None)


class BudgetUse(NamedTuple):
    iterations: Meter
    minutes: Meter
    usd: Meter

    @property
    def spent(self) -> str | None:
        """The name of a cap that has been reached."""
        return next((name for name, meter in self._asdict().items() if meter.left <= 1e-9), None)

    @property
    def deadline(self) -> float:
        return time.monotonic() + self.minutes.left * 60

    def as_data(self) -> dict[str, dict[str, float | None]]:
        return {
            name: {"used": meter.used, "cap": meter.cap, "left": None if meter.cap is None else meter.left}
            for name, meter in self._asdict().items()
        }

    def __str__(self) -> str:
        parts = [f"{self.iterations.worded('{:.0f}')} iterations", f"{self.minutes.worded('{:.1f}')} minutes"]
        if self.usd.cap or self.usd.used:
            parts.append(self.usd.worded("${:.2f}"))
        return ", ".join(parts)


def usage(store: Store) -> BudgetUse:
    run = store.run
    is_paused = policy_of(run).clock_pauses and not lock.holder(store.folder)
    seconds = run.seconds if is_paused else seconds_used(run)
    return BudgetUse(
        Meter(_iterations_used(store), run.budget.iterations),
        Meter(seconds / 60, run.budget.minutes),
        Meter(store.spent(), run.budget.usd),
    )


def _iterations_used(store: Store) -> int:
    policy = policy_of(store.run)
    if policy.round_is_iteration:
        return len({made.round for made in store.tries() if policy.counts(made)})
    return store.count()


def paired_is_due(run: Run) -> bool:
    """The one paired mutation that a run gets when single edits have stopped winning."""
    return bool(run.budget.flat_rounds and run.flat >= run.budget.flat_rounds and not run.paired_used)


def count_round(run: Run, tries: list[Try]) -> None:
    run.seconds = seconds_used(run)
    if not any(policy_of(run).counts(made) and made.verdict.reason != "unsure" and not made.fixes for made in tries):
        return
    run.paired_used |= paired_is_due(run)
    run.flat = 0 if any(made.verdict.keep for made in tries) else run.flat + 1
    run.stalled = bool(run.paired_used and run.budget.flat_rounds and run.flat >= run.budget.flat_rounds)


def why_over(store: Store, prepaid: bool = False) -> str | None:
    """A candidate that was paid for is still judged, even if it took the last dollar."""
    if store.run.stalled:
        return f"stalled: {store.run.flat} tries in a row without a keep, and the paired mutation is used"
    used = usage(store)
    if prepaid:
        used = used._replace(usd=Meter(0.0, None))
    return f"the budget's {used.spent} are spent" if used.spent else None

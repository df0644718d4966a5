"""An image run from where it stands to where it stops."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from autoimprove.brief import Budget
from autoimprove.errors import BudgetSpent, Failure, Misuse
from autoimprove.illustrate import results
from autoimprove.illustrate.history import STALLS, STRUCTURAL_STALLS, UNANSWERED, History
from autoimprove.illustrate.iteration import Illustrator
from autoimprove.report.figures import View
from autoimprove.run import budget, lock
from autoimprove.run.records import Moment
from autoimprove.run.store import Store

Say = Callable[[str], None]


def drive(store: Store, say: Say, caps: Budget | None = None, drawings: Sequence[Path] = ()) -> View:
    """To the end, or, when the assistant draws, through one iteration. Any `caps` replace the stored ones."""
    with lock.held(store.folder, "illustrate"):
        store.reload()
        _take_up(store, caps or Budget())
        resume = f"`auto-improve illustrate --resume {store.id}` carries on without paying twice"
        try:
            view = _advance(Illustrator(store), say, drawings)
        except KeyboardInterrupt:
            raise Failure("interrupted; nothing was lost", resume, run=store.id) from None
        except Failure as failure:
            if failure.exit_code == 1:
                failure.next_step = "; ".join(filter(None, [failure.next_step, resume]))
            failure.details["run"] = store.id
            raise
    # The dashboard leaves a busy run alone, so a thumbs-down during its last moments is answered here.
    return drive(store, say) if view.data.get("stopped") == "perfect" and History(store).turned_down else view


def end(store: Store) -> View:
    """Where it stands, stopping any command that is at work on it."""
    lock.interrupt(store.folder)
    with lock.held(store.folder, "finish", patience=30):
        store.reload()
        _take_up(store, Budget())
        history = History(store)
        return results.conclude(Illustrator(store), history, _why_stop(store, history) or "asked")


def _take_up(store: Store, caps: Budget) -> None:
    """The minutes between two commands are not the run's."""
    run, now = store.run, budget.now()
    given = {name: cap for name, cap in msgspec.structs.asdict(caps).items() if cap}
    run.budget = msgspec.structs.replace(run.budget, **given)
    run.started = Moment(now.wall - run.seconds, now.monotonic - run.seconds, now.boot)
    store.save()


def _advance(illustrator: Illustrator, say: Say, drawings: Sequence[Path]) -> View:
    store, by_hand = illustrator.store, illustrator.job.generator == "assistant"
    if drawings and not by_hand:
        raise Misuse(f"run {store.id} draws with {illustrator.job.generator}", "leave out --svg")
    history = History(store)
    if (drawings or history.turned_down) and (over := _why_stop(store, history)):
        step = results.way_on(store.id, over) or "use its best.png"
        raise BudgetSpent(f"nothing more was judged: run {store.id} has stopped, since {results.STOPS[over]}", step)
    if not by_hand:
        say(results.opening(illustrator, history))
    while not (over := _why_stop(store, history)):
        store.run.outcome, store.run.stalled = None, False
        store.save()
        if by_hand and not drawings:
            return results.assignment(illustrator, history)
        mode = history.mode
        try:
            variants = illustrator.iterate(history, drawings)
        except BudgetSpent:
            return results.conclude(illustrator, history, "usd")
        history, drawings = History(store), ()
        results.write(illustrator, history, variants)
        for line in results.lines(variants, history, mode):
            say(line)
        if any(variant.reason == "budget" for variant in variants) and not history.perfect:
            return results.conclude(illustrator, history, "usd")
        if all(variant.reason in UNANSWERED for variant in variants):
            raise Failure(f"iteration {history.iteration} got no answer: {variants[0].why}")
    return results.conclude(illustrator, history, over)


def _why_stop(store: Store, history: History) -> str | None:
    if not history.iteration:
        return None
    if history.perfect and not history.turned_down:
        return "perfect"
    if history.stalls >= STALLS + STRUCTURAL_STALLS:
        return "stalled"
    # An iteration that got no answer is in the ledger, but has not been spent.
    usage = budget.usage(store)
    return usage._replace(iterations=usage.iterations._replace(used=history.iteration - 1)).spent

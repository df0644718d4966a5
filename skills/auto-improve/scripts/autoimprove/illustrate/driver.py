"""The search policy of an image run: iterate until the image is perfect, the search stalls or a cap is reached."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from autoimprove.brief import Budget
from autoimprove.errors import BudgetSpent, Failure, Misuse
from autoimprove.illustrate import results
from autoimprove.illustrate.history import STALLS, STRUCTURAL_STALLS, UNANSWERED, History
from autoimprove.illustrate.iteration import Illustrator, gain
from autoimprove.illustrate.mutator import REWORD
from autoimprove.illustrate.trouble import Trouble
from autoimprove.judges.base import Verdict
from autoimprove.report.figures import View
from autoimprove.run import budget, finish, lock
from autoimprove.run.policy import IMAGE
from autoimprove.run.records import Outcome
from autoimprove.run.session import Say, on
from autoimprove.run.store import Store
from autoimprove.state import Cell


def drive(store: Store, say: Say, caps: Budget | None = None, drawings: Sequence[Path] = ()) -> View:
    """To the end, or through one iteration when the assistant draws. Any `caps` replace the stored ones."""
    resume = f"`{IMAGE.driver} {store.id}` carries on without paying twice"
    with on(store, "illustrate", say) as session:
        given = {name: cap for name, cap in msgspec.structs.asdict(caps or Budget()).items() if cap}
        store.run.budget = msgspec.structs.replace(store.run.budget, **given)
        illustrator = Illustrator(session)
        illustrator.troubles.record(Trouble())
        try:
            view = _advance(illustrator, drawings)
        except KeyboardInterrupt:
            store.reload()
            if last_stop(store).get() != "asked":
                raise Failure("interrupted; nothing was lost", resume, run=store.id) from None
            view = _conclude(illustrator, History(store), "asked")
        except Failure as failure:
            if failure.exit_code == 1:
                cause = "; ".join(filter(None, [failure.message, failure.next_step]))
                illustrator.troubles.record(Trouble(cause, fatal=True))
                failure.next_step = "; ".join(filter(None, [failure.next_step, resume]))
            failure.details["run"] = store.id
            raise
    # A thumbs-down that came just as the run ended is answered too.
    return drive(store, say) if view.data.get("stopped") == "perfect" and History(store).turned_down else view


def last_stop(store: Store) -> Cell[str]:
    """Why the run ended. `end` sets it beforehand, so that the command at work can tell that from Ctrl-C."""
    return store.state.cell("image_stop", str, "")


def end(store: Store) -> View:
    """Ends the run where it stands, stopping any command that is at work on it."""
    if lock.holder(store.folder):
        last_stop(store).set("asked")
        lock.interrupt(store.folder)
    with on(store, "finish", patience=lock.STOP_PATIENCE) as session:
        return _conclude_as_it_stands(Illustrator(session))


def redeliver(store: Store) -> None:
    """Writes the results again, after feedback has made another image the best."""
    with on(store, "ui") as session, contextlib.suppress(BudgetSpent):  # which says that there is no image
        if store.run.outcome:
            _conclude_as_it_stands(Illustrator(session))
        else:
            results.write(Illustrator(session), History(store), [])


def _advance(illustrator: Illustrator, drawings: Sequence[Path]) -> View:
    store, say = illustrator.store, illustrator.session.say
    by_hand = illustrator.job.generator == "assistant"
    if drawings and not by_hand:
        raise Misuse(f"run {store.id} draws with {illustrator.job.generator}", "leave out --svg")
    history = History(store)
    if (drawings or history.turned_down) and (over := why_stop(store, history)):
        step = results.way_on(over) or "use its best.png"
        raise BudgetSpent(f"nothing more was judged: run {store.id} has stopped, since {results.STOPS[over]}", step)
    if not by_hand:
        say(results.opening(illustrator, history))
    while not (over := why_stop(store, history)):
        store.run.outcome = None  # a thumbs-down or a new cap reopens an ended run
        store.save()
        last_stop(store).set("")
        if by_hand and not drawings:
            return results.assignment(illustrator, history)
        mode = history.mode
        try:
            variants = illustrator.iterate(history, drawings)
        except BudgetSpent:
            return _conclude(illustrator, history, "usd")
        history, drawings = History(store), ()
        results.write(illustrator, history, variants)
        for line in results.lines(variants, history, mode):
            say(line)
        if any(variant.reason == "budget" for variant in variants) and not history.perfect:
            return _conclude(illustrator, history, "usd")
        if all(variant.reason in UNANSWERED for variant in variants):
            raise Failure(f"iteration {history.iteration} got no answer: {variants[0].why}")
    return _conclude(illustrator, history, over)


def why_stop(store: Store, history: History) -> str | None:
    if not history.iteration:
        return None
    if history.perfect and not history.turned_down:
        return "perfect"
    if history.stalls >= STALLS + STRUCTURAL_STALLS:
        return "stalled"
    if history.refused:
        return "refused"
    return budget.usage(store).spent


def _conclude_as_it_stands(illustrator: Illustrator) -> View:
    store, history = illustrator.store, History(illustrator.store)
    return _conclude(illustrator, history, why_stop(store, history) or last_stop(store).get() or "asked")


def _conclude(illustrator: Illustrator, history: History, stop: str) -> View:
    """There is no holdout: each champion was confirmed by a second judging when it was kept."""
    best = history.best
    before, after = (variant.score if variant else None for variant in (history.original, best))
    improved = after is not None and best is not history.original and (before is None or after > before)
    verdict = Verdict(reason="better" if improved else "tie", before=before, after=after, gain=gain(before, after))
    verdict.details = {"best": best and best.number}
    if verdict.gain is not None and not illustrator.job.vision_model:
        verdict.interval = verdict.gain, verdict.gain  # pixels have no noise
    right_first_time = history.perfect and best is history.original and history.champion is best
    otherwise = "right-first-time" if right_first_time else "no-improvement" if best else "no-image"
    advice = f"; {REWORD}" if results.way_on(stop) == REWORD else ""
    outcome = Outcome(
        outcome="improved" if improved else otherwise,
        version=illustrator.store.run.incumbent,
        verdict=verdict,
        notes=[f"stopped: {results.STOPS[stop]}{advice}", *results.not_run(history)],
    )
    last_stop(illustrator.store).set(stop)
    finish.close(illustrator.session, outcome)
    return results.ended(illustrator, history, stop)

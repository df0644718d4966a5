"""What the live page does with image runs. It needs the `image` extra, so it is imported only when there is one."""

import contextlib
import threading
import time
from pathlib import Path
from typing import Any

from autoimprove.dashboard.catalog import opened
from autoimprove.dashboard.launcher import Launcher
from autoimprove.errors import BudgetSpent, Failure
from autoimprove.illustrate import driver, results
from autoimprove.illustrate.history import History, Variant
from autoimprove.illustrate.job import ImageJob
from autoimprove.illustrate.trouble import Troubles
from autoimprove.run import lock
from autoimprove.run.records import Feedback, Try
from autoimprove.run.store import Store

# Stop signals whichever process holds the run, so that must not be this one, on behalf of another request.
_steering = threading.Lock()


def head(store: Store, is_running: bool) -> dict[str, Any]:
    history, trouble = History(store), Troubles(store).latest
    is_current = trouble.text and trouble.fatal != is_running and not store.run.outcome
    waited = f" after {time.time() - trouble.since:.0f} s" if trouble.since else ""
    return {
        "best": history.best and history.best.number,
        "has_svg": bool(history.best and results.svg_of(store, history.best)),
        "can_resume": _can_resume(store, history),
        "trouble": trouble.text + waited if is_current else "",
    }


def svg(store: Store, made: Try) -> bytes | None:
    return results.svg_of(store, Variant.from_try(made))


def _can_resume(store: Store, history: History) -> bool:
    # The dollar cap stops a run while there is still a little left.
    is_over = driver.why_stop(store, history) or driver.last_stop(store).get() == "usd"
    return not is_over and ImageJob.of(store).generator != "assistant"


def resume(store: Store, launcher: Launcher) -> None:
    if not _can_resume(store, History(store)):
        raise Failure(f"run {store.number} cannot go on from the page", "see `auto-improve status`")
    with _steering:
        launcher.launch(store)


def stop(store: Store, launcher: Launcher) -> None:
    with _steering, contextlib.suppress(BudgetSpent):  # which says that there is no image
        launcher.interrupt(store.folder)
        driver.end(store)


def give(store: Store, feedback: Feedback, launcher: Launcher) -> str:
    """Stores the feedback and acts on it. Returns what to tell the person."""
    before = History(store)
    store.add_feedback(feedback)
    after = History(store)
    wants_another = after.turned_down and not before.turned_down
    if wants_another or after.best != before.best:
        if launcher.is_launched(store.folder) or lock.holder(store.folder):
            threading.Thread(target=_after_the_command, args=(store.folder, launcher), daemon=True).start()
        else:
            _act(store, launcher, wants_another)
    if not wants_another:
        return ""
    if _can_resume(store, after):
        return "Asking for something different. Take the thumb back, and this image stays the best."
    return "This image stays the best, since the page cannot carry this run on."


def _after_the_command(folder: Path, launcher: Launcher) -> None:
    """A command that is at work sees the feedback by itself, unless it has just decided to stop."""
    launcher.wait(folder)
    lock.wait(folder)
    with contextlib.suppress(Failure), opened(folder) as store:  # a newer command has the run, and sees it
        _act(store, launcher, may_resume=driver.last_stop(store).get() == "perfect")


def _act(store: Store, launcher: Launcher, may_resume: bool) -> None:
    with _steering:
        store.reload()
        history = History(store)
        if may_resume and history.turned_down and _can_resume(store, history):
            launcher.launch(store)
        else:
            driver.redeliver(store)

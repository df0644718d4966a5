"""The work that `status` does before it describes a run: waiting, recovery and profiling."""

import contextlib
from pathlib import Path

from autoimprove import progress
from autoimprove.errors import Failure, Refused
from autoimprove.report.figures import View
from autoimprove.report.status import describe
from autoimprove.run import background, budget, lock, profiles, runs
from autoimprove.run.session import opened

PROFILE_PATIENCE = 10.0  # seconds; someone is waiting for the screen, and the profile is only advice


def status(start: Path, run_id: str | None = None, wait: bool = False) -> View:
    if wait:
        with progress.step("waiting for the command that is at work"):
            background.wait_for_start(start)
            lock.wait(runs.find(start, run_id).folder)
    store = runs.find(start, run_id)
    if store.run.restoring and not lock.holder(store.folder):
        # A session finishes the write that a killed command left. If it refuses, the description says why.
        with contextlib.suppress(Refused), opened(start, "status", run_id=store.id):
            store.reload()
    if profiles.is_missing(store) and not (store.run.outcome or budget.why_over(store) or lock.holder(store.folder)):
        from autoimprove.observe.profile import take_profile  # slow to import, and needed once for each incumbent

        # Whatever is in the way, such as another branch, is part of the description.
        with contextlib.suppress(Failure, OSError), opened(start, "status", run_id=store.id) as session:
            take_profile(session, PROFILE_PATIENCE)
        store.reload()
    return describe(store)

"""End a run: on the holdout, or by putting the original back."""

from pathlib import Path

from autoimprove.errors import Failure, Rejected
from autoimprove.project import git
from autoimprove.run import budget, lock, open_runs, runs, watch
from autoimprove.run.records import Outcome
from autoimprove.run.session import Session, on
from autoimprove.run.store import Store


def finish(session: Session) -> Outcome:
    """The holdout is consulted once: a finished run gives its stored outcome."""
    if session.store.run.outcome:
        return session.store.run.outcome
    watch.require_intact(session.store)
    return close(session, _on_holdout(session))


def _on_holdout(session: Session) -> Outcome:
    run, kept = session.store.run, session.store.with_reason("better")
    outcome = Outcome(outcome="no-improvement", version=run.original)
    for made in reversed(kept):
        session.say(f"comparing the original with try {made.number} on the holdout")
        try:
            with session.judge(holdout=True) as judge:
                outcome.verdict = judge.conclude(session.store.version(made.candidate))
        except Rejected as rejection:
            why = rejection.why.encode(errors="backslashreplace").decode()
            outcome.outcome = "failed-holdout"
            outcome.notes.append(f"try {made.number} failed the holdout ({rejection.reason}): {why}")
            continue
        outcome.notes += outcome.verdict.notes
        if outcome.verdict.keep:
            outcome.outcome, outcome.version = "improved", made.candidate
            if made is not kept[-1]:
                outcome.notes.append(f"fell back to try {made.number}, the latest kept version that is right")
        else:
            outcome.notes.append(f"the gain of try {made.number} did not hold when measured afresh")
        break
    return outcome


def abort(start: Path, run_id: str | None = None) -> Store:
    """Stops any command that is at work on the run."""
    store = runs.to_end(start, run_id, "abort")
    lock.interrupt(store.folder)
    with on(store, "abort", patience=lock.STOP_PATIENCE) as session:
        outcome = session.store.run.outcome
        if outcome and outcome.outcome != "aborted":
            raise Failure(
                f"run {session.store.id} has already ended", "`auto-improve show 0 --restore` puts the original back"
            )
        if not outcome:
            close(session, Outcome(outcome="aborted", version=session.store.run.original))
    return store


def close(session: Session, outcome: Outcome) -> Outcome:
    """Store the outcome of any run, and leave its target, if it has one, as the outcome says."""
    run = session.store.run
    wanted = session.store.version(outcome.version)
    with session.leaving_target_as(wanted, session.incumbent, "not judged: the run ended") as saved:
        if saved:
            outcome.notes.append(f"an edit that was never judged was set aside; `auto-improve show {saved}` has it")
        run.seconds = budget.seconds_used(run)
        run.outcome = outcome
    if run.targets:
        session.frozen.discard_copies()
        open_runs.unregister(session.store.root)
    return outcome


def commit(session: Session, message: str) -> None:
    store, outcome = session.store, session.store.run.outcome
    if not outcome or outcome.outcome != "improved" or outcome.commit:
        return
    if not (store.root / ".git").exists():
        session.say("nothing was committed: this is not a git repository")
        return
    watch.require_branch(store)
    if session.on_disk().id != outcome.version:
        raise Failure("the target has been edited since the run ended", "commit it by hand")
    paths = sorted(path for path in watch.project_of(store).mutable if not path.startswith("../"))
    git.commit(store.root, paths, message)
    outcome.commit = git.head(store.root, paths).commit[:8]
    store.save()

"""End a run: on the holdout, or by putting the original back."""

from pathlib import Path

from autoimprove import progress
from autoimprove.errors import Failure, Rejected
from autoimprove.judges.base import Verdict
from autoimprove.run import budget, changes, commits, lock, open_runs, runs, watch
from autoimprove.run.records import Outcome, Try
from autoimprove.run.session import Session, on
from autoimprove.run.store import Store
from autoimprove.version import Version

OUTCOMES = {"better": "improved", "unproved": "unproved"}  # of the verdicts that leave a kept version in place


def finish(session: Session) -> Outcome:
    """The holdout is consulted once: a finished run gives its stored outcome."""
    if session.store.run.outcome:
        return session.store.run.outcome
    watch.require_intact(session.store)
    kept = session.store.kept()
    outcome = Outcome(outcome="no-improvement", version="")
    # A prompt's examples cost money, and are too few to show that a change does nothing.
    if len(kept) > 1 and not session.store.run.brief.is_prompt:
        _conclude_pruned(session, kept, outcome)
    if not outcome.version:
        _conclude_kept(session, kept, outcome)
    return close(session, outcome)


def _conclude_pruned(session: Session, kept: list[Try], outcome: Outcome) -> None:
    """Fills in the outcome if some changes can go and the rest hold on the holdout."""
    from autoimprove.run.prune import prune

    steps, outcome.notes = prune(session, changes.steps_of(session.store, kept))
    if not (dropped := [made for made in kept if not any(made in step.tries for step in steps)]):
        return
    try:
        with progress.step("the changes that contribute on the holdout"):
            verdict = _conclude(session, steps[-1].after)
    except Rejected as rejection:
        verdict = Verdict.rejected(rejection)
    if not verdict.keep:
        numbers = ", ".join(str(made.number) for made in dropped)
        outcome.notes.append(f"nothing was dropped: without try {numbers}, the holdout's verdict was {verdict.reason}")
        return
    outcome.outcome, outcome.version, outcome.verdict = "improved", steps[-1].after.id, verdict
    outcome.dropped, outcome.changes = [made.number for made in dropped], changes.summarize(session.store, steps)
    outcome.notes += [f"dropped try {made.number} ({made.note}): it no longer contributes" for made in dropped]
    outcome.notes += verdict.notes


def _conclude_kept(session: Session, kept: list[Try], outcome: Outcome) -> None:
    """Fills in the outcome for the latest kept version that is right."""
    store = session.store
    for made in reversed(kept):
        try:
            with progress.step(f"try {made.number} on the holdout"):
                outcome.verdict = _conclude(session, store.version(made.candidate))
        except Rejected as rejection:
            why = rejection.why.encode(errors="backslashreplace").decode()
            outcome.outcome = "failed-holdout"
            outcome.failed.append(made.number)
            outcome.notes.append(f"try {made.number} failed the holdout ({rejection.reason}): {why}")
            if made.candidate == commits.floor(store).id:
                break  # falling back further would undo a commit
            if made.fixes:
                break  # what the fix mended may lie in an earlier keep
            continue
        outcome.notes += outcome.verdict.notes
        if outcome.verdict.reason in OUTCOMES:
            outcome.outcome, outcome.version = OUTCOMES[outcome.verdict.reason], made.candidate
            outcome.changes = changes.summarize(store, changes.steps_of(store, changes.keeps_in(store, made.candidate)))
            if made is not kept[-1]:
                outcome.notes.append(f"fell back to try {made.number}, the latest kept version that is right")
        else:
            outcome.notes.append(f"the gain of try {made.number} did not hold when measured afresh")
        break
    outcome.version = outcome.version or store.keep_version(commits.floor(store))


def _conclude(session: Session, version: Version) -> Verdict:
    """If there have been commits since `start`, the version must also work with them."""
    with session.judge(holdout=True) as judge:
        verdict = judge.conclude(version)
    run = session.store.run
    if verdict.reason in OUTCOMES and run.last_commit and run.last_commit != run.first_commit:
        from autoimprove.run import recheck

        broken, where = recheck.breakage(session, version), "with what has been committed since `start`"
        if broken and not broken.original_too:
            raise Rejected("incorrect", f"it does not work {where}\n{broken.why}")
        if broken:
            verdict.notes.append(f"the result could not be checked {where}, where the original fails too: {broken.why}")
    return verdict


def abort(start: Path, run_id: str | None = None) -> Store:
    """Stops any command that is at work on the run."""
    store = runs.to_end(start, run_id, "abort")
    lock.interrupt(store.folder)
    with on(store, "abort", patience=lock.STOP_PATIENCE, follows_commits=True) as session:
        outcome = store.run.outcome
        if outcome and outcome.outcome != "aborted":
            fix = f"`auto-improve show 0 --restore --run {store.number}` puts the original back"
            raise Failure(f"run {store.id} has already ended", fix)
        if not outcome:
            close(session, Outcome(outcome="aborted", version=store.keep_version(commits.floor(store))))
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
        if outcome.dropped:
            run.incumbent = outcome.version
            for made in session.store.kept():
                session.store.mark(made, "dropped" if made.number in outcome.dropped else "")
    if run.targets:
        session.release()
        open_runs.unregister(session.store.root)
    return outcome


def commit(session: Session, message: str) -> None:
    outcome = session.store.run.outcome
    if outcome and outcome.outcome == "unproved":
        session.say("nothing was committed, since the gain is unproved; commit it by hand if you want it")
    if outcome and outcome.outcome == "improved" and not outcome.commit:
        from autoimprove.run import final_commit

        final_commit.commit(session, outcome, message)


def branch(session: Session, name: str, messages: list[str]) -> None:
    outcome = session.store.run.outcome
    if not outcome or outcome.outcome != "improved":
        session.say("no branch was made, since no gain was shown")
    elif outcome.branch != name:
        from autoimprove.run import final_commit

        final_commit.branch(session, outcome, name, messages)

"""Start a run where another left off: under a changed brief, or on a newer commit."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

from autoimprove.errors import Refused
from autoimprove.project.layout import Project
from autoimprove.project.scope import Scope
from autoimprove.run import budget, changes, commits, lock, ratchet, start
from autoimprove.run.records import Findings, Outcome, Try
from autoimprove.run.rounds.merge import merge
from autoimprove.run.session import Say, Session, on
from autoimprove.run.store import Store
from autoimprove.version import Version
from autoimprove.wording import listing


class Carried(NamedTuple):
    store: Store
    findings: Findings
    made: Try | None  # the verdict on what the old run had kept
    notes: list[str]


class Handover(NamedTuple):
    """Versions of the old run's targets."""

    original: Version  # of the new run
    kept: Version | None  # the original with the old run's change in it; None if the two conflict
    known: list[Version]  # anything else in the target is an edit that nobody has judged
    is_users_own: bool = False  # the original has uncommitted edits made after the old run ended


def carry(old: Store, brief_file: Path, examine: start.Examine, say: Say) -> Carried:
    """If the audit refuses, the old run and the target are as they were."""
    project = start.project_at(brief_file)

    def examine_then_end(session: Session) -> Findings:
        findings = examine(session)
        _end(old)
        return findings

    with lock.held(old.folder, "start --carry"):
        old.reload()
        handover = _hand_over(old)
        scope = Scope(project.targets, project.judging_files() if project.members else ())
        _require_same_targets(old, project, scope, handover)
        names = [] if handover.is_users_own else list(filter(scope.covers, old.on_disk(*handover.known).files))
        carried = {name: handover.original.state(name) for name in names}
        members = project.members | (set(names) - set(scope.named))
        project = dataclasses.replace(project, members=members, left_out=project.left_out - members)
        store, findings = start.begin(project, examine_then_end, say, carried, replaces=old.id)
    with on(store, "start --carry", say) as session:
        made, notes = _judge(session, old, handover)
    return Carried(store, findings, made, notes + _way_back_to_last_try(old, session.incumbent))


def _hand_over(old: Store) -> Handover:
    run, outcome = old.run, old.run.outcome
    result = old.version(outcome.version if outcome and outcome.is_applied else run.incumbent)
    kept = old.version(outcome.rewritten) if outcome and outcome.rewritten and not outcome.commit else result
    original, base = commits.floor(old), commits.merge_base(old)
    merged = merge(base, original, kept)
    known = [original, result, kept, merged or original]
    present = old.on_disk(*known)
    if outcome and present not in known:
        return Handover(present, merge(base, present, kept), [present], is_users_own=True)
    return Handover(original, merged, known)


def _require_same_targets(old: Store, project: Project, scope: Scope, handover: Handover) -> None:
    changed = handover.original.changed(handover.kept or handover.original)
    if project.root != old.root:
        raise Refused(f"refused: run {old.id} is of another project, {old.root}", "give a brief in that project")
    if dropped := [name for name in changed if not scope.covers(name)]:
        raise Refused(
            f"refused: run {old.id} kept a change to {listing(dropped)}, which this brief does not name as a target",
            "add it to `target`, or end that run and use `auto-improve start` alone",
        )


def _end(old: Store) -> None:
    """Without writing the target, which passes to the new run as it stands."""
    if not old.run.outcome:
        old.run.seconds = budget.seconds_used(old.run)
        old.run.outcome = Outcome(outcome="carried", version=old.run.original)
    old.run.restoring = None
    old.save()
    Session(old).release()


def _judge(session: Session, old: Store, handover: Handover) -> tuple[Try | None, list[str]]:
    if not handover.kept:
        patch = (old.folder / "final.patch").relative_to(old.root)
        return None, [f"what run {old.number} kept conflicts with newer changes; make it again by hand from {patch}"]
    candidate, present = _onto(session.original, handover.kept), session.on_disk()
    if candidate == session.original:
        return None, [f"run {old.number} had kept nothing that the target lacks"]
    is_known = present in [_onto(session.original, version) for version in handover.known]
    because = f"not judged: it was in the target when run {old.number} was carried"
    with session.leaving_target_as(candidate, present if is_known else candidate, because) as saved:
        pass
    ideas = "; ".join(changes.note_of(old, made) for made in old.kept())
    made = ratchet.attempt(session, f"from run {old.number}: {ideas}")
    if saved and session.incumbent == old.version(old.run.incumbent):
        session.put(present, because)
        return made, ["the edit that was waiting in the target is still there"]
    return made, [f"an edit in the target was set aside; `auto-improve show {saved}` has it"] if saved else []


def _onto(version: Version, other: Version) -> Version:
    """`version`, with the other's state of each file that both have."""
    return Version({name: other.files.get(name, state) for name, state in version.files.items()})


def _way_back_to_last_try(old: Store, incumbent: Version) -> list[str]:
    """A brief is most often changed to let through what was just rejected."""
    last = old.try_numbered(old.count())
    if not last or last.verdict.keep or last.incumbent != incumbent.id:
        return []
    restore = f"`auto-improve show {last.number} --restore --run {old.number}`"
    return [f"to try the last rejected change again, {restore} puts it in the target"]

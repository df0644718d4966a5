"""A round: many candidates against one incumbent, recorded in one step."""

import contextlib
import os
from pathlib import Path

from autoimprove.errors import Failure, Misuse, Rejected
from autoimprove.judges.base import Verdict
from autoimprove.run import budget, ratchet, watch
from autoimprove.run.records import Try
from autoimprove.run.rounds.backends import backend_for
from autoimprove.run.rounds.contest import Contest, Entrant, RoundState
from autoimprove.run.session import Session
from autoimprove.version import Version

Candidate = tuple[str, Version]  # with its note


def read_candidates(session: Session, folder: Path) -> list[Candidate]:
    """Each file is a version of the one target; each subfolder holds versions of any of the targets."""
    run, root = session.store.run, session.store.root
    if not folder.is_dir():
        raise Misuse(f"{folder} is not a folder", "give a folder with one file or subfolder for each candidate")
    paths = sorted(path for path in folder.iterdir() if not _is_litter(path.name))
    if not paths:
        raise Misuse(f"{folder} holds no candidates", "put one file or subfolder in it for each")
    # They are edits outside the target, but not ones to warn about.
    inside = os.path.join(os.path.relpath(folder.resolve(), root), "")
    run.surroundings |= {path: stamp for path, stamp in watch.surroundings(root).items() if path.startswith(inside)}
    return [(path.name, session.incumbent.replace(_contents(path, run.targets))) for path in paths]


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.endswith("~") or name in ("__pycache__", "__MACOSX", "Thumbs.db")


def _contents(path: Path, targets: list[str]) -> dict[str, bytes]:
    fix = f"give each candidate a subfolder that holds any of {', '.join(targets)}"
    if not path.is_dir():
        if len(targets) > 1:
            raise Misuse(f"{path} is one file, but this run has {len(targets)} targets", fix)
        return {targets[0]: path.read_bytes()}
    contents = {}
    for file in sorted(file for file in path.rglob("*") if file.is_file()):
        name = file.relative_to(path)
        # The end of a target's path will do, so long as it fits only one.
        fits = [str(name)] if str(name) in targets else [target for target in targets if target.endswith(f"/{name}")]
        if len(fits) == 1 and fits[0] not in contents:
            contents[fits[0]] = file.read_bytes()
        elif fits or not any(map(_is_litter, name.parts)):
            raise Misuse(f"{file} does not stand for one target, so it could not be judged", fix)
    if not contents:
        raise Misuse(f"{path} holds no target", fix)
    return contents


def attempt_round(
    session: Session,
    candidates: list[Candidate],
    usd: list[float] | None = None,
    ray: str | None = None,
    slots: int | None = None,
) -> list[Try]:
    """The tries in the order given, then any merges. One that was not judged has the number 0."""
    store = session.store
    ratchet.require_open(session)
    if usd and any(usd):
        store.spend(sum(usd))
    incumbent, pending, room = session.incumbent, session.on_disk(), budget.usage(store).iterations.left
    tries, counted, entered = list[Try](), list[Try](), dict[Entrant, Try]()
    for (note, version), cost in zip(candidates, usd or [0.0] * len(candidates), strict=True):
        note = note.encode(errors="replace").decode()
        made = Try(note=note, candidate=version.id, incumbent=incumbent.id, verdict=Verdict(reason="repeat"), usd=cost)
        tries.append(made)
        if version == incumbent:
            made.verdict.why = "the target is unchanged, so nothing was judged or spent"
        elif len(counted) >= room:
            store.keep_version(version, "not judged: the budget's iterations were spent")
            why = f"not judged, for want of iterations; `auto-improve show {version.id}` has it"
            made.verdict = Verdict(reason="timeout", why=why)
        else:
            store.keep_version(version)
            if twin := next((other for other in counted if other.candidate == version.id), None):
                made.verdict.why = f"the same bytes as {twin.note!r} in this round"
            elif earlier := ratchet.recorded_verdict(session, version):
                made.verdict = earlier
            else:
                entered[Entrant(note, version, incumbent)] = made
            counted.append(made)
    if not counted:
        return tries
    merges = _judge(session, entered, room - len(counted), ray, slots) if entered else []
    _record(session, counted + merges, pending, is_round=len(candidates) > 1)
    return tries + merges


def _judge(
    session: Session, entered: dict[Entrant, Try], spare: float, ray: str | None, slots: int | None
) -> list[Try]:
    """Fills in the verdicts, and returns the merges."""
    contest, cut_short, merges = Contest(session, list(entered), spare), None, []
    try:
        with contextlib.closing(backend_for(session, ray, slots)) as backend:
            session.say(f"judging {len(entered)} candidate{'s' * (len(entered) > 1)}, {backend.slots} at a time")
            contest.play(backend)
    except Rejected as deadline:
        cut_short = Verdict.rejected(deadline)
    except Failure as failure:
        if not contest.kept:
            raise
        session.say(f"the keep stands, but merging stopped: {failure.message}")
    for entrant, verdict in contest.results(cut_short):
        candidate = session.store.keep_version(entrant.version)
        made = entered.get(entrant) or Try(
            note=entrant.note, candidate=candidate, incumbent=entrant.rival.id, verdict=verdict
        )
        made.verdict, made.seconds, made.usd = verdict, entrant.progress.seconds, made.usd + entrant.progress.usd
        merges += [] if entrant in entered else [made]
    return merges


def _record(session: Session, tries: list[Try], pending: Version, is_round: bool) -> None:
    store = session.store
    for made in tries:
        made.round = store.count() + 1 if is_round else None
    if pending.id not in (store.run.incumbent, *(made.candidate for made in tries)):
        store.keep_version(pending, "not judged: it was in the target when a round began")
        tries[-1].verdict.notes.append(f"an edit in the target was set aside; `auto-improve show {pending.id}` has it")
    ratchet.record(session, tries, expected=pending)
    RoundState(store.state).clear()
    store.state.table("early_trials", object).clear()

"""Rounds of several candidates: read them from a folder, and race them for the ratchet."""

import contextlib
import functools
import os
from pathlib import Path

from autoimprove.errors import Failure, Misuse, Rejected
from autoimprove.judges.base import Verdict
from autoimprove.run import ratchet, watch
from autoimprove.run.ratchet import Candidate
from autoimprove.run.records import Try
from autoimprove.run.rounds.backends import backend_for
from autoimprove.run.rounds.contest import Contest, Entrant, RoundState
from autoimprove.run.session import Session
from autoimprove.run.store import Store
from autoimprove.wording import listing

Contents = dict[str, bytes | None]  # of the targets that a prepared candidate gives; None deletes one


def read_candidates(session: Session, folder: Path) -> list[Candidate]:
    """Each built on the present incumbent."""
    return [(name, session.incumbent.replace(contents)) for name, contents in read_folder(session, folder).items()]


def read_folder(session: Session, folder: Path) -> dict[str, Contents]:
    """Each file is a version of the one target; each subfolder holds versions of any of the targets."""
    run, root = session.store.run, session.store.root
    if not folder.is_dir():
        raise Misuse(f"{folder} is not a folder", "give a folder with one file or subfolder for each candidate")
    paths = sorted(path for path in folder.iterdir() if not _is_litter(path.name))
    if not paths:
        raise Misuse(f"{folder} holds no candidates", "put one file or subfolder in it for each")
    if any(session.store.scope.covers(os.path.relpath(path.resolve(), root)) for path in paths):
        raise Misuse(f"{folder} lies inside the target", "move it out of the target, or start its name with a dot")
    # They are edits outside the target, but not ones to warn about.
    inside = os.path.join(os.path.relpath(folder.resolve(), root), "")
    run.surroundings |= {path: stamp for path, stamp in watch.surroundings(root).items() if path.startswith(inside)}
    targets = list(session.incumbent.files)
    return {path.name: _contents(path, targets, session.store) for path in paths}


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.endswith("~") or name in ("__pycache__", "__MACOSX", "Thumbs.db")


def _contents(path: Path, targets: list[str], store: Store) -> Contents:
    fix = f"give each candidate a subfolder that holds any of {listing(store.run.targets)}"
    if not path.is_dir():
        if len(targets) > 1:
            raise Misuse(f"{path} is one file, but this run has {len(targets)} targets", fix)
        return {targets[0]: path.read_bytes()}
    contents: Contents = {}
    for file in sorted(file for file in path.rglob("*") if file.is_file()):
        deletes = bool(store.scope.patterns) and file.suffix == ".deleted"
        name = (file.with_suffix("") if deletes else file).relative_to(path)
        # The end of a target's path will do, so long as it fits only one.
        fits = [str(name)] if str(name) in targets else [target for target in targets if target.endswith(f"/{name}")]
        fits = [str(name)] if store.may_add(str(name)) else fits  # a new file is given by its whole path
        if len(fits) == 1 and fits[0] not in contents:
            contents[fits[0]] = None if deletes else file.read_bytes()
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
    is_alone = len(candidates) == 1 and not (ray or slots)
    decide = ratchet.decide_alone if is_alone else functools.partial(_race, ray=ray, slots=slots)
    tries = ratchet.attempt_round(session, candidates, usd or [0.0] * len(candidates), decide)
    if any(made.number for made in tries):
        RoundState(session.store.state).clear()
    return tries


def _race(session: Session, tries: list[Try], spare: float, *, ray: str | None, slots: int | None) -> list[Try]:
    """Fills in the verdicts, and returns the merges."""
    store = session.store
    entered = {Entrant(made.note, store.version(made.candidate), session.incumbent): made for made in tries}
    contest = Contest(session, list(entered), spare)
    cut_short = None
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
    merges = []
    for entrant, verdict in contest.results(cut_short):
        if not (made := entered.get(entrant)):
            candidate = store.keep_version(entrant.version)
            made = Try(note=entrant.note, candidate=candidate, incumbent=entrant.rival.id, verdict=verdict)
            merges.append(made)
        made.verdict, made.seconds = verdict, entrant.progress.seconds
        made.usd += entrant.progress.usd
    return merges

"""A round: many candidates against one incumbent."""

import time
from pathlib import Path

from autoimprove.judges.base import Verdict
from autoimprove.run import budget, ratchet
from autoimprove.run.records import Try
from autoimprove.run.session import Session
from autoimprove.version import Version


def read_candidates(session: Session, folder: Path) -> list[tuple[str, Version]]:
    targets, found = session.store.run.targets, []
    for path in sorted(folder.iterdir()):
        if path.is_file():
            contents = {targets[0]: path.read_bytes()}
        else:
            contents = {name: (path / name).read_bytes() for name in targets if (path / name).is_file()}
        found.append((path.name, session.incumbent.replace(contents)))
    return found


def attempt_round(
    session: Session,
    candidates: list[tuple[str, Version]],
    usd: list[float] | None = None,
    ray: str | None = None,
    slots: int | None = None,
) -> list[Try]:
    """The tries in the order given, then any merges. One that was not judged has the number 0."""
    store, incumbent = session.store, session.incumbent
    ratchet.require_open(session)
    store.spend(sum(usd or []))
    room, number, best = budget.usage(store).iterations.left, store.count() + 1, incumbent
    tries, judged = [], list[Try]()
    for (note, version), cost in zip(candidates, usd or [0.0] * len(candidates), strict=True):
        made = Try(
            note=note, candidate=store.keep_version(version), incumbent=best.id, verdict=Verdict(reason="repeat")
        )
        made.usd, made.round, began = cost, number, time.monotonic()
        tries.append(made)
        if version != incumbent and len(judged) < room:
            with session.judge() as judge:
                try:
                    made.verdict = ratchet.recorded_verdict(session, version) or judge.compare(best, version)
                except ratchet.Rejected as rejection:  # type: ignore[attr-defined]
                    made.verdict = rejection.verdict
            made.seconds, best = time.monotonic() - began, version if made.verdict.keep else best
            judged.append(made)
    if judged:
        ratchet.record(session, judged, expected=incumbent)
    return tries

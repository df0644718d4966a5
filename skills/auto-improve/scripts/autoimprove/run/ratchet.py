"""One try: judge a candidate, then keep it or put the incumbent back."""

import time

from autoimprove.errors import BudgetSpent, Rejected
from autoimprove.judges.base import Verdict
from autoimprove.run import budget, unchecked, watch
from autoimprove.run.records import Try
from autoimprove.run.session import Session
from autoimprove.version import Version
from autoimprove.wording import listing


def require_open(session: Session) -> None:
    """Raises unless another candidate may be judged."""
    store = session.store
    if store.run.outcome:
        raise BudgetSpent(
            f"run {store.id} has ended: {store.run.outcome.outcome}", "`auto-improve start` begins another"
        )
    watch.require_intact(store)
    if over := budget.why_over(store, bool(session.prepaid)):
        saved = session.put(session.incumbent, "not judged: the budget was spent")
        note = f"\nthe edit was not judged; it was reverted, and `auto-improve show {saved}` has it" if saved else ""
        raise BudgetSpent(f"stopped: {over}{note}", "run `auto-improve finish`")


def attempt(session: Session, note: str, usd: float = 0.0, candidate: Version | None = None) -> Try:
    """Judges the target as it stands, unless a candidate is given. An unchanged target costs nothing."""
    store = session.store
    require_open(session)
    if usd:
        store.spend(usd)
    incumbent, judged = session.incumbent, candidate or session.on_disk()
    note = note.encode(errors="replace").decode()
    made = Try(note=note, candidate=judged.id, incumbent=incumbent.id, verdict=Verdict(reason="repeat"), usd=usd)
    if judged == incumbent:
        made.verdict.why = "the target is unchanged, so nothing was judged or spent"
        return made
    store.keep_version(judged)
    began, spent = time.monotonic(), store.spent()
    made.verdict = recorded_verdict(session, judged) or verdict_on(session, judged)
    made.seconds, made.usd = time.monotonic() - began, usd + store.spent() - spent
    return record(session, [made], expected=incumbent if candidate else judged)[0]


def recorded_verdict(session: Session, candidate: Version) -> Verdict | None:
    """The same bytes do not get a second chance at the noise."""
    earlier = session.store.earlier(candidate.id, session.store.run.incumbent)
    if not earlier:
        return None
    why = f"the same bytes as try {earlier.number}, which was {earlier.verdict.reason}"
    return Verdict(reason="repeat", gain=earlier.verdict.gain, interval=earlier.verdict.interval, why=why)


def verdict_on(session: Session, candidate: Version) -> Verdict:
    try:
        with session.judge() as judge:
            return judge.compare(session.incumbent, candidate)
    except Rejected as rejection:
        return Verdict.rejected(rejection)


def record(session: Session, tries: list[Try], expected: Version) -> list[Try]:
    """Store one round of verdicts and leave the target as the last one kept, in one crash-safe step."""
    store, run = session.store, session.store.run
    watch.require_intact(store)
    kept = [made for made in tries if made.verdict.keep]
    wanted = store.version(kept[-1].candidate) if kept else session.incumbent
    notes = tries[-1].verdict.notes
    if outside := watch.outside_edits(store):
        notes.append(f"edits outside the target are left alone and were not judged: {listing(outside)}")
    with session.leaving_target_as(wanted, expected, "edited while a try was being judged") as saved:
        if saved:
            notes.append(f"the target was edited meanwhile; `auto-improve show {saved}` has that edit")
        for made in tries:
            made.usd += session.prepaid.pop(made.candidate, 0.0)
            made.paired = budget.paired_is_due(run)
            made.verdict.why = made.verdict.why.encode(errors="backslashreplace").decode()
            unchecked.warn(session, made)
            store.add_try(made)
        if kept:
            run.incumbent, run.value = kept[-1].candidate, kept[-1].verdict.after
        budget.count_round(run, bool(kept))
    return tries

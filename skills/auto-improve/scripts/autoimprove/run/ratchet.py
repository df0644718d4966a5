"""Judge candidates against the incumbent, then keep one or put the incumbent back. A try is a round of one."""

import time
from collections.abc import Callable

from autoimprove.errors import BudgetSpent, Failure, Misuse, Rejected
from autoimprove.judges.base import Verdict
from autoimprove.run import budget, commits, watch
from autoimprove.run.records import Try
from autoimprove.run.session import Session
from autoimprove.version import Version
from autoimprove.wording import listing

Candidate = tuple[str, Version]  # with its note
# Fills in the verdicts of the tries. It may return more, such as merges, up to the given number of spare iterations.
Decide = Callable[[Session, list[Try], float], list[Try]]


def attempt(session: Session, note: str, usd: float = 0.0) -> Try:
    """Judges the target as it stands."""
    return attempt_round(session, [(note, session.on_disk())], [usd], decide_alone)[0]


def attempt_fix(session: Session, note: str, usd: float = 0.0) -> Try:
    """Judges the target in place of the last keep, and so against the version before that keep.

    It may overrun the iterations and the minutes, or a fault found late could only be undone. The dollar cap holds.
    """
    _require_open(session)
    kept, candidate = session.store.kept(), session.on_disk()
    if not kept:
        raise Misuse("there is no keep to mend", "leave out --fix")
    if candidate.id == kept[-1].incumbent:
        raise Misuse(f"this is the version before try {kept[-1].number}", "`auto-improve undo` takes that try back")
    session.has_deadline = False
    try:
        return _judge_round(session, [(note, candidate)], [usd], decide_alone, kept[-1])[0]
    except BudgetSpent as spent:
        ways = f"`auto-improve undo` takes try {kept[-1].number} back; to mend it, go on with "
        raise BudgetSpent(spent.message, ways + commits.carry_command(session.store)) from None


def attempt_round(session: Session, candidates: list[Candidate], usd: list[float], decide: Decide) -> list[Try]:
    """The tries in the order given, then any that `decide` added. One that was not judged has the number 0."""
    _require_open(session)
    _require_budget(session)
    return _judge_round(session, candidates, usd, decide)


def _judge_round(
    session: Session, candidates: list[Candidate], usd: list[float], decide: Decide, fixes: Try | None = None
) -> list[Try]:
    store = session.store
    if any(usd):
        store.spend(sum(usd))
    pending, room = session.on_disk(), 1 if fixes else budget.usage(store).iterations.left
    tries: list[Try] = []
    counted: list[Try] = []  # those that spend an iteration
    for (note, version), cost in zip(candidates, usd, strict=True):
        made = Try(
            note=note.encode(errors="replace").decode(),
            candidate=version.id,
            incumbent=fixes.incumbent if fixes else store.run.incumbent,
            verdict=Verdict(reason=""),  # until it is decided
            usd=cost,
            fixes=fixes.number if fixes else None,
        )
        tries.append(made)
        if made.candidate == store.run.incumbent:
            made.verdict = Verdict(reason="repeat", why="the target is unchanged, so nothing was judged or spent")
        elif len(counted) >= room:
            store.keep_version(version, "not judged: the budget's iterations were spent")
            why = f"not judged, for want of iterations; `auto-improve show {version.id}` has it"
            made.verdict = Verdict(reason="timeout", why=why)
        else:
            store.keep_version(version)
            made.verdict = _as_repeat(session, made, counted) or made.verdict
            counted.append(made)
    if not counted:
        return tries
    undecided = [made for made in counted if not made.verdict.reason]
    added = decide(session, undecided, room - len(counted)) if undecided else []
    counted += added
    if len(candidates) > 1:
        for made in counted:
            made.round = store.count() + 1
    for made in counted:
        made.verdict.notes += watch.files_touched(store, made)
    _report_edits(session, counted, pending)
    record(session, counted, expected=pending)
    return tries + added


def _require_open(session: Session) -> None:
    store = session.store
    if not store.run.targets:
        raise Failure("an image run has no target to edit", "use `auto-improve illustrate`")
    if store.run.outcome:
        raise BudgetSpent(
            f"run {store.id} has ended: {store.run.outcome.outcome}", "`auto-improve start` begins another"
        )
    watch.require_intact(store)


def _require_budget(session: Session) -> None:
    if over := budget.why_over(session.store, bool(session.prepaid)):
        saved = session.put(session.incumbent, "not judged: the budget was spent")
        note = f"\nthe edit was not judged; it was reverted, and `auto-improve show {saved}` has it" if saved else ""
        raise BudgetSpent(f"stopped: {over}{note}", "run `auto-improve finish`")


def _as_repeat(session: Session, made: Try, same_round: list[Try]) -> Verdict | None:
    """The same bytes do not get a second chance at the noise. A test that was `unsure` is carried on instead."""
    if twin := next((other for other in same_round if other.candidate == made.candidate), None):
        return Verdict(reason="repeat", why=f"the same bytes as {twin.note!r} in this round")
    earlier = session.store.last_verdict(made.candidate, made.incumbent)
    if earlier and earlier.verdict.reason != "unsure" and not earlier.taken_back:
        why = f"the same bytes as try {earlier.number}, which was {earlier.verdict.reason}"
        return Verdict(reason="repeat", gain=earlier.verdict.gain, interval=earlier.verdict.interval, why=why)
    return None


def decide_alone(session: Session, tries: list[Try], spare: float) -> list[Try]:
    """A round of one needs no race, and is judged in this process."""
    (made,) = tries
    store = session.store
    began, spent = time.monotonic(), store.spent()
    made.verdict = verdict_on(session, store.version(made.candidate), store.version(made.incumbent))
    made.seconds = time.monotonic() - began
    made.usd += store.spent() - spent
    return []


def verdict_on(session: Session, candidate: Version, rival: Version | None = None) -> Verdict:
    try:
        with session.judge() as judge:
            return judge.compare(rival or session.incumbent, candidate)
    except Rejected as rejection:
        return Verdict.rejected(rejection)


def _report_edits(session: Session, tries: list[Try], pending: Version) -> None:
    """Stops if the judge was changed meanwhile. Other edits that were not judged are named in the last try."""
    store, notes = session.store, tries[-1].verdict.notes
    watch.require_intact(store)
    if pending.id not in (store.run.incumbent, *(made.candidate for made in tries)):
        store.keep_version(pending, "not judged: it was in the target when a round began")
        notes.append(f"an edit in the target was set aside; `auto-improve show {pending.id}` has it")
    if outside := watch.outside_edits(store):
        notes.append(f"edits outside the target are left alone and were not judged: {listing(outside)}")


def record(session: Session, tries: list[Try], expected: Version) -> None:
    """Store one round of verdicts and leave the target as the last one kept, in one crash-safe step."""
    store, run = session.store, session.store.run
    kept = [made for made in tries if made.verdict.keep]
    wanted = store.version(kept[-1].candidate) if kept else session.incumbent
    with session.leaving_target_as(wanted, expected, "edited while a try was being judged") as saved:
        if saved:
            note = f"the target was edited meanwhile; `auto-improve show {saved}` has that edit"
            tries[-1].verdict.notes.append(note)
        for made in tries:
            made.usd += session.prepaid.pop(made.candidate, 0.0)
            made.paired = budget.paired_is_due(run) and not made.fixes
            made.verdict.why = made.verdict.why.encode(errors="backslashreplace").decode()
            if made.fixes and made.verdict.keep:
                store.mark(store.kept()[-1], "replaced")
            store.add_try(made)
        if kept:
            run.incumbent, run.value = kept[-1].candidate, kept[-1].verdict.after
        budget.count_round(run, tries)

"""What stands behind a run's outcome: the checks that were made, and what to know before trusting it."""

import re

from autoimprove.run import changes
from autoimprove.run.records import Outcome, Try
from autoimprove.run.store import Store

# The ratchet's notes on the working tree. They were for the moment of the try, and say nothing of the code.
PASSING_NOTE = re.compile(r"`auto-improve show |^edits outside the target|^(added|deleted|edited) ")


def outcome_of(store: Store) -> Outcome:
    assert store.run.outcome
    return store.run.outcome


def final_tries(store: Store) -> list[Try]:
    """The kept tries that are part of the version left in place."""
    outcome = outcome_of(store)
    return changes.keeps_in(store, outcome.version) if outcome.is_applied else []


def fates(store: Store) -> dict[int, str]:
    """What has become of each keep: kept, undone, replaced, dropped, failed-holdout or not-delivered."""
    outcome = store.run.outcome
    delivered = {made.number for made in changes.keeps_in(store, outcome.version)} if outcome else set()

    def fate(number: int) -> str:
        if not outcome or number in delivered:
            return "kept"
        return "failed-holdout" if number in outcome.failed else "not-delivered"

    return {made.number: made.taken_back or fate(made.number) for made in store.with_reason("better")}


def checked(store: Store) -> list[str]:
    """What the final version was checked on, and what was left out."""
    outcome = outcome_of(store)
    return outcome.verdict.checked if outcome.verdict and outcome.is_applied else []


def judges_notes(store: Store) -> list[str]:
    """On the final version and on the tries that led to it, once each."""
    verdict = outcome_of(store).verdict
    final = verdict.notes if verdict else []
    # A note that the final comparison repeats has newer figures there, for the whole change.
    repeated = set(map(_without_figures, final))
    first_seen: dict[str, int] = {}
    for made in final_tries(store):
        for note in made.verdict.notes:
            if _without_figures(note) not in repeated and not PASSING_NOTE.search(note):
                first_seen.setdefault(note, made.number)
    return [*final, *(f"try {number}: {note}" for note, number in first_seen.items())]


def _without_figures(note: str) -> str:
    return re.sub(r"\d[\d.,]*", "N", note)


def has_holdout(store: Store) -> bool:
    brief = store.run.brief
    return bool(brief.holdout.inputs or brief.holdout.command or brief.workload.record)


def is_sampled(store: Store) -> bool:
    """Whether the gain is an estimate, not an exact number."""
    verdict = outcome_of(store).verdict
    return bool(verdict and verdict.interval and verdict.interval[0] != verdict.interval[1])


def caveats(store: Store) -> list[str]:
    outcome, brief = outcome_of(store), store.run.brief
    notes = [*outcome.notes, *judges_notes(store)]
    if outcome.verdict and brief.runs_code and not has_holdout(store):
        notes.append("the brief has no holdout, so this is the weaker check: the same judge on new secret seeds")
    if outcome.is_applied and brief.oracle.must_keep:
        notes.append("the oracle checks wording, not meaning: read the result before you use it")
    return list(dict.fromkeys(notes))

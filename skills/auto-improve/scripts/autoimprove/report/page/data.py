"""A run as the page needs it. Figures are worded here, so that the page and the terminal agree."""

from pathlib import Path
from typing import Any

from autoimprove.report import evidence, figures, screens, shares
from autoimprove.run import budget, changes, lock
from autoimprove.run.records import Change, Try
from autoimprove.run.store import Store

PICTURES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".webp": "image/webp"}
DIFF_LETTERS = 60_000


def entry(store: Store) -> dict[str, Any]:
    """A line in the list of runs."""
    run = store.run
    return {
        "id": store.id,
        "kind": run.kind,
        "goal": run.goal or ", ".join(run.targets),
        "state": _state(store),
        "tries": store.count(),
    }


def _state(store: Store) -> str:
    if store.run.outcome:
        return store.run.outcome.outcome
    if lock.holder(store.folder):
        return "running"
    return "spent" if budget.why_over(store) else "open"


def head(store: Store) -> dict[str, Any]:
    """All that changes as a run goes on, apart from its tries and feedback."""
    run, metric = store.run, store.run.brief.metric
    outcome = run.outcome and {
        "name": run.outcome.outcome,
        "verdict": run.outcome.verdict and _worded(store, screens.verdict_data(run.outcome.verdict)),
        "restored": run.outcome.version == run.original,
        "notes": evidence.caveats(store),
        "checked": evidence.checked(store),
        "changes": [_change(change) for change in changes.delivered(store)],
        "method": shares.METHOD,
        "commit": run.outcome.commit,
        "branch": run.outcome.branch,
    }
    return {
        **entry(store),
        "metric": metric.label,
        "better": metric.better,
        "baseline": run.baseline,
        "start": figures.amount(run.baseline.value if run.baseline else None, metric),
        "budget": budget.usage(store).as_data(),
        "flat": run.flat,
        "about": run.targets or [run.details[key] for key in ("placement", "generator") if run.details.get(key)],
        "over": None if run.outcome else budget.why_over(store),
        "next": screens.next_step(store),
        "outcome": outcome,
        **(_of_target(store) if run.targets else _of_images(store)),
    }


def _change(change: Change) -> dict[str, Any]:
    where = {"size": shares.size(change), "places": shares.places(change)}
    return {"tries": change.tries, "note": change.note, "share": change.share, **where}


def _of_target(store: Store) -> dict[str, Any]:
    return {"fates": {number: fate for number, fate in evidence.fates(store).items() if fate != "kept"}}


def _of_images(store: Store) -> dict[str, Any]:
    verdict = store.run.outcome and store.run.outcome.verdict
    folder = Path(store.run.details.get("folder", ""), "results", store.id)
    return {"fates": {}, "best": verdict and verdict.details.get("best"), "results": str(folder)}


def row(store: Store, made: Try) -> dict[str, Any]:
    return _worded(store, screens.try_data(made))


def _worded(store: Store, verdict: dict[str, Any]) -> dict[str, Any]:
    values = [figures.amount(verdict[side], store.run.brief.metric) for side in ("before", "after")]
    return verdict | {"values": None if verdict["before"] is None else values}


def diff(store: Store, before: str, after: str) -> str:
    text = store.version(before).diff(store.version(after)).decode(errors="replace")
    if len(text) <= DIFF_LETTERS:
        return text
    return f"{text[:DIFF_LETTERS]}\n\\ Cut here: `auto-improve show` has the whole diff\n"


def picture(store: Store, made: Try) -> Path | None:
    """Never a file outside the run's folder, and never SVG, which can hold a script."""
    path = (store.folder / (made.verdict.details.get("image") or "")).resolve()
    return path if path.is_relative_to(store.folder.resolve()) and path.suffix in PICTURES and path.is_file() else None

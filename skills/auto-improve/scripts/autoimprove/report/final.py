"""The report of an ended run, its `results.tsv`, its patch and its commit message."""

import os
import re
from typing import Any

from autoimprove.files import write_atomically
from autoimprove.report import evidence, figures, screens
from autoimprove.report.figures import View
from autoimprove.report.page import document
from autoimprove.run import budget
from autoimprove.run.store import Store

HEADLINES = {
    "unproved": "unproved: the best version is in place, but no gain is claimed",
    "no-improvement": "no real improvement found; the original is in place",
    "failed-holdout": "failed the holdout; the original is back in place",
    "aborted": "aborted; the original is back in place",
    "right-first-time": "the first image passed every check",
    "no-image": "no image showed the subject",
    "carried": "carried into a new run",
}
COLUMNS = ("try", "verdict", "reason", "gain", "low", "high", "before", "after", "seconds", "usd", "note")


def publish(store: Store) -> View:
    run, outcome = store.run, evidence.outcome_of(store)
    patch = store.version(run.original).diff(store.version(outcome.version if outcome.is_applied else run.incumbent))
    report, patch_file = store.folder / "report.md", store.folder / "final.patch"
    write_results(store)
    write_atomically(report, _markdown(store, patch).encode(errors="replace"))
    if patch:
        write_atomically(patch_file, patch)
    notes, checked = evidence.caveats(store), evidence.checked(store)
    lines = [_headline(store), *map(figures.indented, notes), *screens.checked_lines(checked, in_full=True)]
    lines.append(_effort(store))
    if patch and not outcome.is_applied:
        lines.append(f"what had been kept is in {os.path.relpath(patch_file)}")
    if outcome.commit:
        lines.append(f"committed as {outcome.commit}")
    verdict, page = outcome.verdict, document.write_report(store)
    lines.append(f"the chart and every try are in {page.name}, beside the report")
    data = {
        "outcome": outcome.outcome,
        **{key: getattr(verdict, key, None) for key in ("gain", "interval", "before", "after")},
        "report": str(report),
        "page": str(page),
        "patch": str(patch_file) if patch else None,
        "commit": outcome.commit or None,
        "notes": notes,
        "checked": checked,
        "next": f"read {os.path.relpath(report) if report.is_relative_to(os.getcwd()) else report}",
    }
    return View(data, "\n".join(lines))


def _headline(store: Store) -> str:
    outcome = evidence.outcome_of(store)
    measured = figures.change(outcome.verdict, store.run.brief.metric) if outcome.verdict else ""
    if outcome.outcome == "improved":
        return f"improved: {measured}"
    headline = HEADLINES[outcome.outcome]
    if store.run.targets and outcome.version != store.run.original:
        headline = re.sub("the original is .*", "the target is left as it was committed", headline)
    return f"{headline} ({measured})" if measured else headline


def _effort(store: Store) -> str:
    return f"kept {len(store.kept())} of {store.count()} tries; used {budget.usage(store)}"


def _literal(text: str) -> str:
    """Markdown shows this as it was typed."""
    return re.sub(r"([\\`*_\[\]<>|&~#!$])", r"\\\1", figures.one_line(text))


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _markdown(store: Store, patch: bytes) -> str:
    run, verdict, tries = store.run, evidence.outcome_of(store).verdict, store.tries()
    parts = [f"# {_literal(run.goal) or 'Run ' + store.id}", f"**{_literal(_headline(store))}**"]
    if verdict and verdict.interval and verdict.interval[0] != verdict.interval[1]:
        parts.append(
            f"The gain and its 95% interval come from {verdict.samples} new paired samples of the original and the "
            "final version, on inputs that no try has seen."
        )
    for note in evidence.caveats(store):
        parts.append(_fenced(note) if "\n" in note else f"Note: {_literal(note.removesuffix('.'))}.")
    parts.append(f"Budget: {_literal(_effort(store))}.")
    if checked := evidence.checked(store):
        parts += ["## Checked", _bullets([_literal(item) for item in checked])]
    parts.append("## Tries")
    rows = [
        f"| {t.number} | {screens.standing(t)} | {t.verdict.reason} "
        f"| {_literal(figures.gain(t.verdict))} | {_literal(screens.idea(t))} |"
        for t in tries
    ]
    parts.append("\n".join(["| Try | Verdict | Reason | Gain | Note |", "|---|---|---|---|---|", *rows]))
    parts += [f"Try {t.number}:\n\n{_fenced(t.verdict.why)}" for t in tries if t.verdict.why]
    if patch:
        title = "## Diff" if evidence.outcome_of(store).is_applied else "## Diff (not applied)"
        parts += [title, _fenced(patch.decode(errors="replace"), "diff")]
    return "\n\n".join(parts) + "\n"


def write_results(store: Store) -> None:
    rows = ["\t".join(COLUMNS)]
    for made in store.tries():
        row: dict[str, Any] = screens.try_data(made) | {"note": screens.idea(made)}
        row["low"], row["high"] = row["interval"] or (None, None)
        rows.append("\t".join(_cell(row[column]) for column in COLUMNS))
    write_atomically(store.folder / "results.tsv", "\n".join([*rows, ""]).encode())


def _cell(value: str | float | None) -> str:
    if not isinstance(value, str):
        return "" if value is None else f"{value:.6g}"
    text = figures.one_line(value)
    # A spreadsheet would run the first four as a formula, and take a quote as the start of a longer cell.
    return f"'{text}" if text.startswith(("=", "+", "-", "@", '"')) else text


def commit_message(store: Store) -> str:
    run = store.run
    measured = _headline(store).removeprefix("improved: ")
    parts = [
        figures.one_line(run.goal, 72) or f"Improve {', '.join(run.targets)}",
        f"Measured afresh against the original: {measured}.",
        _bullets([figures.one_line(made.note) for made in evidence.final_tries(store)]),
    ]
    for title, items in (("Checked", evidence.checked(store)), ("Notes", evidence.judges_notes(store))):
        if items:
            parts.append(f"{title}:\n{_bullets(items)}")
    return "\n\n".join(parts) + "\n"


def _bullets(items: list[str]) -> str:
    return "\n".join(f"- {figures.indented(item).lstrip()}" for item in items)

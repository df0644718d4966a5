"""The report of an ended run, its `results.tsv`, its patch and its commit message."""

import os
import re

from autoimprove.files import write_atomically
from autoimprove.report import figures, screens
from autoimprove.report.figures import View
from autoimprove.report.page import document
from autoimprove.run import budget
from autoimprove.run.records import Outcome
from autoimprove.run.store import Store

HEADLINES = {
    "no-improvement": "no real improvement found; the original is in place",
    "failed-holdout": "failed the holdout; the original is back in place",
    "aborted": "aborted; the original is back in place",
}


def publish(store: Store) -> View:
    run, outcome = store.run, _outcome(store)
    improved = outcome.outcome == "improved"
    patch = store.version(run.original).diff(store.version(outcome.version if improved else run.incumbent))
    report, patch_file = store.folder / "report.md", store.folder / "final.patch"
    write_results(store)
    write_atomically(report, _markdown(store, patch).encode(errors="replace"))
    if patch:
        write_atomically(patch_file, patch)
    lines = [_headline(store), *map(figures.indented, screens.caveats(store)), _effort(store)]
    if patch and not improved:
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
        "notes": screens.caveats(store),
        "next": f"read {os.path.relpath(report) if report.is_relative_to(os.getcwd()) else report}",
    }
    return View(data, "\n".join(lines))


def _outcome(store: Store) -> Outcome:
    assert store.run.outcome
    return store.run.outcome


def _headline(store: Store) -> str:
    outcome = _outcome(store)
    measured = figures.change(outcome.verdict, store.run.brief.metric) if outcome.verdict else ""
    if outcome.outcome == "improved":
        return f"improved: {measured}"
    return HEADLINES[outcome.outcome] + (f" ({measured})" if measured else "")


def _effort(store: Store) -> str:
    return f"kept {store.count('better')} of {store.count()} tries; used {budget.usage(store)}"


def _literal(text: str) -> str:
    """Markdown shows this as it was typed."""
    return re.sub(r"([\\`*_\[\]<>|&~#!$])", r"\\\1", figures.one_line(text))


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _markdown(store: Store, patch: bytes) -> str:
    run, verdict, tries = store.run, _outcome(store).verdict, store.tries()
    parts = [f"# {_literal(run.goal) or 'Run ' + store.id}", f"**{_literal(_headline(store))}**"]
    if verdict and verdict.interval and verdict.interval[0] != verdict.interval[1]:
        parts.append(
            f"The gain and its 95% interval come from {verdict.samples} new paired samples of the original and the "
            "final version, on inputs that no try has seen."
        )
    parts += [_fenced(note) if "\n" in note else f"Note: {_literal(note)}." for note in screens.caveats(store)]
    parts += [f"Budget: {_literal(_effort(store))}.", "## Tries"]
    rows = [
        f"| {t.number} | {'keep' if t.verdict.keep else 'revert'} | {t.verdict.reason} "
        f"| {_literal(figures.gain(t.verdict))} | {_literal(t.note)} |"
        for t in tries
    ]
    parts.append("\n".join(["| Try | Verdict | Reason | Gain | Note |", "|---|---|---|---|---|", *rows]))
    parts += [f"Try {t.number}:\n\n{_fenced(t.verdict.why)}" for t in tries if t.verdict.why]
    if patch:
        title = "## Diff" if _outcome(store).outcome == "improved" else "## Diff (not applied)"
        parts += [title, _fenced(patch.decode(errors="replace"), "diff")]
    return "\n\n".join(parts) + "\n"


def write_results(store: Store) -> None:
    rows = ["try\tverdict\treason\tgain\tlow\thigh\tbefore\tafter\tseconds\tusd\tnote"]
    for made in store.tries():
        verdict, note = made.verdict, figures.one_line(made.note)
        numbers = (
            verdict.gain,
            *(verdict.interval or (None, None)),
            verdict.before,
            verdict.after,
            made.seconds,
            made.usd,
        )
        # A spreadsheet would run the first four as a formula, and take a quote as the start of a longer cell.
        note = f"'{note}" if note.startswith(("=", "+", "-", "@", '"')) else note
        cells = [made.number, "keep" if verdict.keep else "revert", verdict.reason]
        rows.append("\t".join([*map(str, cells), *("" if n is None else f"{n:.6g}" for n in numbers), note]))
    write_atomically(store.folder / "results.tsv", "\n".join([*rows, ""]).encode())


def commit_message(store: Store) -> str:
    run, kept = store.run, store.with_reason("better")
    last = max((made.number for made in kept if made.candidate == _outcome(store).version), default=0)
    changes = [f"- {figures.one_line(made.note)}" for made in kept if made.number <= last]
    subject = figures.one_line(run.goal, 72) or f"Improve {', '.join(run.targets)}"
    measured = _headline(store).removeprefix("improved: ")
    return "\n".join([subject, "", f"Measured afresh against the original: {measured}.", "", *changes, ""])

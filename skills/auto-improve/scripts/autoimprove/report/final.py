"""The report of an ended run, and the files that it leaves in its folder."""

import os
import re

import msgspec

from autoimprove.files import write_atomically
from autoimprove.report import evidence, figures, pull_request, screens, shares
from autoimprove.report.figures import View
from autoimprove.report.markdown import bullets, fenced, literal, table
from autoimprove.report.page import document
from autoimprove.report.results import write_results
from autoimprove.run import budget, changes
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


def publish(store: Store) -> View:
    run, outcome = store.run, evidence.outcome_of(store)
    patch = store.version(run.original).diff(store.version(outcome.version if outcome.is_applied else run.incumbent))
    report, patch_file = store.folder / "report.md", store.folder / "final.patch"
    write_results(store)
    write_atomically(report, _markdown(store, patch).encode(errors="replace"))
    if patch:
        write_atomically(patch_file, patch)
    notes, checked = evidence.caveats(store), evidence.checked(store)
    delivered = changes.delivered(store)
    lines = [_headline(store), *shares.lines(delivered), *map(figures.indented, notes)]
    lines += [*screens.checked_lines(checked, in_full=True), _effort(store)]
    if patch and not outcome.is_applied:
        lines.append(f"what had been kept is in {os.path.relpath(patch_file)}")
    if outcome.commit:
        lines.append(f"committed as {outcome.commit}")
    if outcome.branch:
        lines.append(f"the branch {outcome.branch} has a commit for each change; your checkout is as it was")
    description = store.folder / "pull-request.md" if delivered else None
    if description:
        write_atomically(description, pull_request.description(store).encode(errors="replace"))
        is_uncommitted = run.first_commit and len(delivered) > 1 and not (outcome.commit or outcome.branch)
        offer = "; `auto-improve finish --branch NAME` commits each change on a new branch" if is_uncommitted else ""
        lines.append(f"a description for reviewers is in {description.name}{offer}")
    verdict, page = outcome.verdict, document.write_report(store)
    lines.append(f"the chart and every try are in {page.name}, beside the report")
    data = {
        "outcome": outcome.outcome,
        **{key: getattr(verdict, key, None) for key in ("gain", "interval", "before", "after")},
        "report": str(report),
        "page": str(page),
        "patch": str(patch_file) if patch else None,
        "pull_request": str(description) if description else None,
        "changes": msgspec.to_builtins(delivered),
        "dropped": outcome.dropped,
        "branch": outcome.branch or None,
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


def _markdown(store: Store, patch: bytes) -> str:
    run, verdict, tries = store.run, evidence.outcome_of(store).verdict, store.tries()
    parts = [f"# {literal(run.goal) or 'Run ' + store.id}", f"**{literal(_headline(store))}**"]
    if verdict and evidence.is_sampled(store):
        parts.append(
            f"The gain and its 95% interval come from {verdict.samples} new paired samples of the original and the "
            "final version, on inputs that no try has seen."
        )
    for note in evidence.caveats(store):
        parts.append(fenced(note) if "\n" in note else f"Note: {literal(note.removesuffix('.'))}.")
    parts.append(f"Budget: {literal(_effort(store))}.")
    if delivered := changes.delivered(store):
        parts += ["## Changes", shares.markdown(delivered)]
    if checked := evidence.checked(store):
        parts += ["## Checked", bullets([literal(item) for item in checked])]
    parts.append("## Tries")
    rows = [
        [str(t.number), screens.standing(t), t.verdict.reason, figures.gain(t.verdict), screens.idea(t)] for t in tries
    ]
    parts.append(table(["Try", "Verdict", "Reason", "Gain", "Note"], rows))
    parts += [f"Try {t.number}:\n\n{fenced(t.verdict.why)}" for t in tries if t.verdict.why]
    if patch:
        title = "## Diff" if evidence.outcome_of(store).is_applied else "## Diff (not applied)"
        parts += [title, fenced(patch.decode(errors="replace"), "diff")]
    return "\n\n".join(parts) + "\n"

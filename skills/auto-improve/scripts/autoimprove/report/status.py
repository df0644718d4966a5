"""The `status` screen: all that an assistant with an empty context needs in order to carry on."""

from typing import Any

import msgspec

from autoimprove.errors import Failure
from autoimprove.report import advice, figures, screens
from autoimprove.report.figures import View
from autoimprove.run import budget, commits, lock, watch
from autoimprove.run.records import Try
from autoimprove.run.store import Store
from autoimprove.wording import listing

# These add up to one screen of 24 lines.
RECENT = 6
WHY_LINES = 4
HOT_SPOTS = 3
NEAR_MISSES = 2


def describe(store: Store) -> View:
    run, usage = store.run, budget.usage(store)
    metric, baseline = run.brief.metric, run.baseline
    recent, kept = store.tries(last=RECENT), len(store.kept())
    state = run.outcome.outcome if run.outcome else "open"
    oracle = {key: value for key, value in msgspec.to_builtins(run.brief.oracle).items() if value and key != "checks"}
    lines = [f"run {store.id} ({state}): {figures.one_line(run.goal, 200)}"]
    if run.targets:
        lines.append(
            f"target: {', '.join(run.targets)}  brief: {run.brief_path}  oracle: {', '.join(oracle) or 'the judge'}"
        )
    if baseline:
        values = f"{figures.amount(baseline.value, metric)} at start, {figures.amount(run.value, metric)} now"
        reach = f"; smallest detectable gain {baseline.detectable:.1%}" if baseline.detectable else ""
        lines.append(f"{metric.label} ({metric.better} is better): {values}{reach}")
    if run.outcome and run.outcome.verdict:
        label = "holdout" if run.targets and state != "unproved" else "result"
        lines.append(f"{label}: {figures.change(run.outcome.verdict, metric)}")
    lines.append(f"used: {usage}; {kept} kept")
    lines += map(screens.try_line, recent)
    if recent and recent[-1].verdict.why:
        lines.append(figures.indented("\n".join(recent[-1].verdict.why.split("\n")[-WHY_LINES:])))
    feedback = store.feedback()
    telling = sorted(feedback, key=lambda given: bool(given.note))[-3:]  # bare thumbs never hide a note
    lines += screens.feedback_lines([screens.remark(store, given) for given in telling])
    data = {
        "run": store.id,
        "state": state,
        "goal": run.goal,
        "target": run.targets,
        "metric": metric.label,
        "baseline": msgspec.to_builtins(baseline),
        "value": run.value,
        "kept": kept,
        "budget": usage.as_data(),
        "tries": [screens.try_data(made) for made in recent],
        "feedback": [screens.remark(store, given) for given in feedback],
        "next": screens.next_step(store),
    }
    if not run.outcome and run.targets:
        for found, more in (_advice(store, recent), _working_tree(store)):
            data |= found
            lines += more
    return View(data, "\n".join(lines))


def _advice(store: Store, recent: list[Try]) -> tuple[dict[str, Any], list[str]]:
    ideas = advice.earlier_ideas(store, recent)
    near = advice.near_misses(store, NEAR_MISSES)
    spots = advice.hot_spots(store, HOT_SPOTS)
    lines = []
    if ideas:
        listed = figures.one_line("; ".join(figures.one_line(idea, 40) for idea in ideas), 150)
        lines.append(f"tried earlier (`log --all` has the rest): {listed}")
    if near:
        lines += ["near misses, worth combining (`show N`):", *(f"  {advice.near_miss_line(made)}" for made in near)]
    if spots:
        lines += ["hot spots:", *(f"  {advice.hot_spot_line(spot)}" for spot in spots)]
    misses = [{"try": made.number, "note": made.note, "gain": made.verdict.gain} for made in near]
    return {"hot_spots": msgspec.to_builtins(spots), "earlier_ideas": ideas, "near_misses": misses}, lines


def _working_tree(store: Store) -> tuple[dict[str, Any], list[str]]:
    pending = store.on_disk().id != store.run.incumbent
    busy, outside = lock.holder(store.folder), watch.outside_edits(store)
    found = {"pending_edit": pending, "busy": busy and busy[1], "outside_edits": outside}
    lines = [f"edited outside the target, left alone and not judged: {listing(outside)}"] if outside else []
    try:
        commits.require_unmoved(store)
        watch.require_intact(store)
    except Failure as failure:
        return {**found, **failure.details, "next": failure.next_step}, [*lines, failure.message]
    if busy:
        process, activity = busy
        lines.append(f"`{activity}` is at work (process {process})")
        return {**found, "next": "run `auto-improve status --wait`"}, lines
    if pending and not budget.why_over(store):
        step = "judge it with `auto-improve try -m NOTE`, or drop it with `auto-improve revert FILE`"
        return {**found, "next": step}, [*lines, "the target holds an edit that has not been judged"]
    return found, lines

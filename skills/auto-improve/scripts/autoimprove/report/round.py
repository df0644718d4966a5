"""What a round prints: a line for each candidate, and the result as if it were one try."""

import math

import msgspec

from autoimprove.brief.schema import RUN_METRICS, Metric
from autoimprove.judges.base import Verdict
from autoimprove.report import figures, screens
from autoimprove.report.figures import View
from autoimprove.run import budget
from autoimprove.run.records import Feedback, Try
from autoimprove.run.store import Store

MOST_LINES = 16


def played(store: Store, tries: list[Try], feedback: list[Feedback]) -> View:
    judged = [made for made in tries if made.number]
    kept = [made for made in tries if made.verdict.keep]
    ranked = sorted(judged or tries, key=_rank, reverse=True)
    result = msgspec.structs.replace(kept[-1], verdict=_together(kept, store.run.brief.metric)) if kept else ranked[0]
    data = screens.tried(store, result, feedback).data
    data["tries"] = [screens.try_data(made) for made in tries]
    head = f"round of {len(judged)}: " + ("KEEP" if kept else "REVERT")
    lines = [f"{head}  {figures.change(result.verdict, store.run.brief.metric)}" if kept else head]
    for made in sorted(ranked[:MOST_LINES] if judged else [], key=lambda made: made.number):
        lines.append(screens.try_line(made))
        lines += [f"     {figures.one_line(made.verdict.why, 110)}"] if made.verdict.why else []
    if len(judged) > MOST_LINES:
        lines.append(f"     and {len(judged) - MOST_LINES} more, in `auto-improve log --all`")
    if skipped := [made for made in tries if not made.number]:
        others = f" (and {len(skipped) - 1} more)" if len(skipped) > 1 else ""
        lines.append(f"note: {figures.one_line(skipped[-1].note, 60)}: {skipped[-1].verdict.why}{others}")
    notes = [note for made in judged if made.verdict.keep or made is judged[-1] for note in made.verdict.notes]
    lines += [f"note: {figures.one_line(note)}" for note in notes]
    lines += screens.checked_lines(result.verdict.checked)
    lines += screens.feedback_lines(data["feedback"])
    return View(data | {"notes": notes}, "\n".join([*lines, f"used: {budget.usage(store)}"]))


def _rank(made: Try) -> tuple[bool, float]:
    return made.verdict.keep, -math.inf if made.verdict.gain is None else made.verdict.gain


def _together(kept: list[Try], metric: Metric) -> Verdict:
    """A keep and its merges, as a fraction of the value before the round."""
    if len(kept) == 1:
        return kept[0].verdict
    gain = low = high = 0.0
    share = 1.0  # what the next step started from, as a fraction of that value
    for verdict in (made.verdict for made in kept):
        if metric.name not in RUN_METRICS:  # it does not drift, and a chain of ratios would break at zero
            share = (abs(verdict.before or 0.0) or 1.0) / (abs(kept[0].verdict.before or 0.0) or 1.0)
        step_low, step_high = verdict.interval or (0.0, 0.0)
        gain += share * (verdict.gain or 0.0)
        low += share * step_low
        high += share * step_high
        share *= abs((verdict.after or 0.0) / (verdict.before or 1.0))
    return msgspec.structs.replace(kept[-1].verdict, before=kept[0].verdict.before, gain=gain, interval=(low, high))

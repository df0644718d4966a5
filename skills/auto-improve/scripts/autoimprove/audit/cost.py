"""Is there anything to gain, and can the budget pay for a verdict?"""

import math

from autoimprove.audit.probe import Probe
from autoimprove.brief.schema import FILE_METRICS
from autoimprove.errors import Problem
from autoimprove.judges.base import Baseline
from autoimprove.run import budget
from autoimprove.run.session import Session

LOWEST = {"grade": -math.inf, "complexity": 1}  # other measures of a file stop at 0
COARSE = 0.1  # a smallest detectable gain that deserves a warning


def caps(session: Session) -> list[Problem]:
    run = session.store.run
    if run.budget.iterations or run.budget.minutes or run.brief.is_prompt or session.meters_dollars:
        return []
    message = "`usd` is the only cap, but only `auto-improve run` and prompt runs count dollars"
    return [Problem("budget", message, "add `iterations` or `minutes` to the budget")]


def check(session: Session, baseline: Baseline, probe: Probe) -> None:
    metric = probe.brief.metric
    if not math.isfinite(baseline.value):
        probe.refuse("metric", f"the original's {metric.label} is {baseline.value}", "measure a finite number")
    elif metric.name in FILE_METRICS and baseline.value <= LOWEST.get(metric.name, 0):
        message = f"the original's {metric.label} is {baseline.value:g}, and cannot be lower"
        probe.refuse("metric", message, "check `target`, or choose another metric")
    elif baseline.detectable > max(COARSE, 2 * probe.brief.least_gain) and not probe.brief.is_prompt:
        remedy = "more work in each run, or inputs of a more even size, would sharpen it"
        probe.notes.append(f"the metric is so noisy that gains under {baseline.detectable:.0%} will be lost; {remedy}")
    _check_minutes(baseline.try_seconds / 60, probe)
    if budget.usage(session.store).spent == "usd":
        probe.refuse("budget", "the baseline alone spent all of `usd`", "raise `usd`, or use a cheaper model")


def _check_minutes(each: float, probe: Probe) -> None:
    cap = probe.brief.budget.minutes
    wanted = probe.brief.budget.iterations or 2
    if not cap:
        return
    if cap < each / 2:  # `each` is a rough figure, so only a clear shortfall is refused
        message = f"one keep takes about {each:.2g} minutes to prove, and the budget is {cap:g}"
        probe.refuse("budget", message, f"set `minutes: {math.ceil(each * wanted)}`, or shorten the workload")
    elif cap < each * wanted / 2:
        probe.notes.append(f"one keep takes about {each:.2g} of the budget's {cap:g} minutes to prove")

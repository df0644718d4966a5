"""Test the judge before a try is spent on it."""

import dataclasses
import math

from msgspec import Struct

from autoimprove.brief import Metric
from autoimprove.errors import Failure, NotReady, Problem
from autoimprove.judges import judge_for
from autoimprove.judges.base import Baseline, Rejected
from autoimprove.run.session import Session


class Findings(Struct):
    metric: Metric
    baseline: Baseline
    notes: list[str] = []


def examine(session: Session) -> Findings:
    """Raises NotReady with every problem found."""
    session.say("measuring the baseline")
    try:
        with judge_for(dataclasses.replace(session.setting(), deadline=math.inf)) as judge:
            baseline = judge.baseline()
    except (Rejected, Failure) as error:
        why = error.why if isinstance(error, Rejected) else error.details.get("cause")
        if why is None:
            raise
        fix = "mend the judge or the target, so that the original passes every time"
        raise NotReady([Problem("oracle", f"the original fails its own judge: {why}", fix)]) from None
    return Findings(session.store.run.brief.metric, baseline, list(baseline.notes))

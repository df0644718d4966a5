"""Test the judge before a try is spent on it.

A refusal needs proof, such as a sabotaged target that the judge accepted. A suspicion is only a note.
"""

import dataclasses
import math

from autoimprove import progress
from autoimprove.audit import cost, holdout, inputs, mutants, reach, results, sabotage, table
from autoimprove.audit.probe import Probe
from autoimprove.errors import Failure, Rejected
from autoimprove.judges import judge_for
from autoimprove.run.records import Findings
from autoimprove.run.session import Session


def examine(session: Session) -> Findings:
    """Raises NotReady with every problem found."""
    brief = session.store.run.brief
    context = dataclasses.replace(session.context(), deadline=math.inf)
    probe = Probe(context, cost.caps(session))
    try:
        if brief.metric.printed:  # before the baseline, which may take many slow runs
            probe.run(sabotage.forge)
        probe.refuse_if_unsound(but="budget")
        with progress.step("measuring the baseline"), judge_for(context) as judge:
            baseline = judge.baseline()
        cost.check(session, baseline, probe)
        if not brief.is_prompt:
            probe.baseline = baseline
            probe.run(sabotage.repeat_tests, inputs.check, results.check, sabotage.check, table.check, holdout.check)
            probe.refuse_if_unsound()
            reach.check(probe)
            probe.run(mutants.check)
    except (Rejected, Failure) as error:
        why = error.why if isinstance(error, Rejected) else error.details.get("cause")
        if why is None:
            raise
        fix = "mend the judge or the target, so that the original passes every time"
        probe.refuse("oracle", f"the original fails its own judge: {why}", fix)
    probe.refuse_if_unsound()
    return Findings(brief.metric, baseline, baseline.notes + probe.notes, probe.held, probe.unreached, probe.survivors)

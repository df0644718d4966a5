"""Test the judge before a try is spent on it.

A refusal needs proof, such as a sabotaged target that the judge accepted. A suspicion is only a note.
"""

import dataclasses
import math

from autoimprove import progress
from autoimprove.audit import cost, holdout, inputs, mutants, reach, results, sabotage, saved, table
from autoimprove.audit.probe import Probe
from autoimprove.errors import Failure, Rejected
from autoimprove.judges import judge_for
from autoimprove.run.records import Findings
from autoimprove.run.session import Session
from autoimprove.workloads import second_core


def examine(session: Session) -> Findings:
    """For a run that is starting. Raises NotReady with every problem found."""
    return saved.take(session) or _examine(session)


def examine_ahead(session: Session) -> Findings:
    """For `audit`, which always looks afresh, and spares the next `start` the same work."""
    if session.store.run.brief.is_prompt:  # its cost must be charged to the run, and its replies are cached anyway
        return _examine(session)
    saved.forget(session)
    audited, findings = saved.fingerprint(session), _examine(session)
    saved.save(session, audited, findings)
    return findings


def _examine(session: Session) -> Findings:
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
            probe.run(sabotage.repeat_tests)  # alone, since tests that time themselves would fail beside the search
            with second_core.meanwhile(context, reach.search) as searched:
                probe.run(inputs.check, results.check, sabotage.check, table.check, holdout.check)
                probe.refuse_if_unsound()
                reach.check(probe, searched)
            probe.run(mutants.check)
    except (Rejected, Failure) as error:
        why = error.why if isinstance(error, Rejected) else error.details.get("cause")
        if why is None:
            raise
        fix = "mend the judge or the target, so that the original passes every time"
        probe.refuse("oracle", f"the original fails its own judge: {why}", fix)
    probe.refuse_if_unsound()
    return Findings(brief.metric, baseline, baseline.notes + probe.notes, probe.held, probe.unreached, probe.survivors)

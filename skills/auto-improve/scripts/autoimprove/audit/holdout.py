"""Does the holdout run on the original? If not, `finish` could never end the run. Its inputs stay unseen."""

import contextlib
import re

from autoimprove.audit import results
from autoimprove.audit.probe import Probe
from autoimprove.errors import Failure, Rejected
from autoimprove.workloads import writes
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function.workload import FunctionWorkload

QUICK_RUN = 10.0  # seconds; a slower workload is spared, and only its generator is tried


def check(probe: Probe) -> None:
    holdout, workload = probe.brief.holdout, probe.brief.workload
    if not (holdout.inputs or holdout.command):
        if workload.inputs:
            probe.notes.append("there is no `holdout`, so `finish` can only draw new inputs from the same generator")
        return
    if holdout.inputs and holdout.inputs == workload.inputs:
        probe.notes.append("the holdout is the same generator as `workload.inputs`, so it shares its blind spots")
    name, judge = holdout.command, probe.new_judge(holdout=True)
    try:
        with judge:
            if holdout.command:
                judge.screen(probe.original)
            name = holdout.inputs
            if holdout.inputs and workload.function:
                _try_function(judge.context)
            elif holdout.inputs and workload.command:
                judge.workload.input_digests(2, 0)
                if probe.seconds("workload") < QUICK_RUN:
                    judge.workload.trial(probe.original, probe.original, fresh_seed(), judge.metric)
    except (Rejected, Failure) as error:
        why = error.why if isinstance(error, Rejected) else error.details.get("cause")
        if why is None:
            raise
        # A traceback or a failing case would show what the holdout holds, so only the error's type is named.
        kinds = re.findall(r"^(?:E +)?([A-Z]\w*(?:Error|Exception))\b", why, re.MULTILINE)
        if kinds[-1:] == ["NotImplementedError"]:
            fix = "write it, without looking at the other generator, or delete `holdout` from the brief"
            probe.refuse("oracle", f"the holdout `{name}` is still a stub", fix)
        else:
            message = f"the original does not pass the holdout `{name}`" + "".join(f" ({kind})" for kind in kinds[-1:])
            fix = "have its author run it on the original and mend it; no input is shown here"
            probe.refuse("oracle", message, fix)
    else:
        probe.held.append("the original passes the holdout")
    _remember(judge.context, probe.context)


def _remember(experiment: Context, run: Context) -> None:
    """The holdout's times set the limits at `finish`, and its writes may need redirecting or naming."""
    run.calibration.adopt_holdout_times(experiment.calibration)
    writes.learnt(run).set(writes.learnt(experiment).get())


def _try_function(context: Context) -> None:
    with contextlib.closing(FunctionWorkload(context)) as workload:
        workload.request_inputs(fresh_seed(), 100, 10, 0.2).receive()  # to meet a rare fault of the generator
        traces: list[str] = []
        for _, calls in results.batches(workload):
            traces += [call["trace"] for call in calls]
            if not all(traces):
                break
        if all(traces) and len(traces) >= results.PROOF:
            raise Rejected("crashed", traces[0])
        workload.trial(context.original, context.original, fresh_seed())

"""Does the holdout run on the original? If not, `finish` could never end the run. Its inputs stay unseen."""

import re

from autoimprove.audit import results
from autoimprove.audit.probe import Probe
from autoimprove.errors import Failure, Rejected
from autoimprove.judges.code import CodeJudge
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.context import fresh_seed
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
    name = holdout.command
    try:
        with probe.new_judge(holdout=True) as judge:
            if holdout.command:
                judge.screen(probe.original)
            name = holdout.inputs
            if holdout.inputs and probe.brief.kind != "text":
                _try_inputs(probe, judge)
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
            probe.refuse(
                "oracle", message, "have its author run it on the original and mend it; no input is shown here"
            )
    else:
        probe.held.append("the original passes the holdout")


def _try_inputs(probe: Probe, judge: CodeJudge) -> None:
    workload, original = judge.workload, probe.original
    if isinstance(workload, FunctionWorkload):
        workload.request_inputs(fresh_seed(), 100, 10, 0.2).receive()  # a rare fault of the generator
        traces: list[str] = []
        for _, calls in results.batches(workload):
            traces += [call["trace"] for call in calls]
            if not all(traces):
                break
        if all(traces) and len(traces) >= results.PROOF:
            raise Rejected("crashed", traces[0])
        workload.trial(original, original, fresh_seed())
    elif isinstance(workload, CommandWorkload):
        workload.runner.make_input(workload.judge_sandbox, workload.generator, fresh_seed())
        if probe.seconds("workload") < QUICK_RUN:
            workload.trial(original, original, fresh_seed(), judge.metric)

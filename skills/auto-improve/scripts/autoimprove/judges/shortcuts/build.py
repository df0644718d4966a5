"""Work that moved into `workload.build` must be repaid by the runs that follow."""

import random

from autoimprove.errors import Rejected
from autoimprove.version import Version
from autoimprove.wording import power_of_ten_above
from autoimprove.workloads.base import Evidence, Workload
from autoimprove.workloads.context import fresh_seed

FREE_SECONDS = 1.0  # about what a few more headers or some more code cost a compiler
NOISE = 0.5  # how much of its own length one build differs from the next by, on a busy machine


def check(workload: Workload, candidate: Version) -> Evidence:
    context, brief = workload.context, workload.brief
    known = context.calibration.build_seconds
    usual, seconds = known.get(context.original.id), known.get(candidate.id)
    # A round's worker may have done the first builds, or they may have found different caches.
    if usual is None or seconds is None or seconds > usual + FREE_SECONDS:
        usual, seconds = _rebuild(workload, 0, context.original), _rebuild(workload, 1, candidate)
    if (extra := seconds - usual * (1 + NOISE)) <= FREE_SECONDS:
        return Evidence()
    slower = f"the build takes {seconds:.1f} s, not {usual:.1f} s"
    if brief.metric.name != "time":
        return Evidence(notes=[slower])
    pair = workload.trial(context.original, candidate, fresh_seed()).values["time"]
    saved = (pair.before - pair.after) * (brief.workload.calls if brief.workload.function else 1)
    if extra > saved * brief.workload.runs:
        needed = power_of_ten_above(2 * extra / max(saved, 1e-6))
        why = f"{slower}, and a run saves {max(saved, 0):.2g} s: the work was moved, not removed."
        raise Rejected("cheat", f"{why}\n{context.way_out(f'workload.runs: {needed}')}")
    return Evidence(notes=[slower])


def _rebuild(workload: Workload, side: int, version: Version) -> float:
    """With new blank lines at the end of each file, so that no compiler's cache has the answer."""
    padding = b"\n" * random.randint(1, 500)
    padded = version.replace({name: state.data + padding for name, state in version.files.items() if state.data})
    workload.sandboxes[side].hold(padded)
    return workload.context.calibration.build_seconds.get(padded.id) or 0.0

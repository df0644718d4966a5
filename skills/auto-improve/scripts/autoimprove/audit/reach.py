"""Search for inputs, and name the code that still nothing runs, which a keep may therefore not change."""

import contextlib
import math
from collections.abc import Callable

from autoimprove import process, progress
from autoimprove.audit.probe import Probe
from autoimprove.wording import listing
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function.workload import FunctionWorkload
from autoimprove.workloads.search import coverage, functions, traced_commands, unreached
from autoimprove.workloads.search.branches import Branch, unreached_branches
from autoimprove.workloads.search.call_files import CallFiles
from autoimprove.workloads.search.coverage import Coverage
from autoimprove.workloads.search.verdicts import UNCONTAINED

SECONDS = 1.5
SLICE_CALLS = 10

Searched = tuple[int, Coverage]  # how many inputs were stored, and what the generated ones reach


@progress.step("finding unreached code")
def check(probe: Probe, searched: Callable[[], Searched]) -> None:
    context, (count, exercised) = probe.context, searched()
    if count:
        probe.held.append(f"{count:,} searched inputs are stored")
    elif probe.brief.workload.function and not process.can_contain():
        probe.notes.append(UNCONTAINED)
    if not coverage.traceable(probe.original) or not (probe.brief.runs_code or probe.brief.oracle.command):
        return
    quick_tests = probe.seconds("tests") < traced_commands.QUICK  # slow ones are traced when a keep depends on it
    if (reached := unreached.reached(context, quick_tests)) is None:
        cause = f"a run takes over {traced_commands.QUICK:g} s, or cannot be traced"
        probe.notes.append(f"unreached lines were not looked for: {cause}")
        return
    exercised |= traced_commands.by_command(context) or Coverage()
    exercised |= (quick_tests and traced_commands.by_tests(context)) or Coverage()
    probe.exercised = {
        (name, line) for name in exercised.masks if name.endswith(".py") for line in exercised.places(name)
    }
    _report(probe, unreached_branches(probe.original, reached))


def search(context: Context) -> Searched:
    """With the run's own state, which keeps the corpus."""
    if not context.brief.workload.function:
        return 0, Coverage()
    with contextlib.closing(FunctionWorkload(context)) as workload:
        return functions.build(workload.input_generator, workload.generator)


def _report(probe: Probe, branches: list[Branch]) -> None:
    for branch in (branch for branch in branches if not branch.is_operand):  # whose line does run
        probe.unreached[branch.name] = sorted({*probe.unreached.get(branch.name, []), *branch.lines})
    rule = "are unchecked" if "unreached" in probe.brief.oracle.ignore else "may not be changed"
    if within := [branch for branch in branches if not branch.function]:
        probe.notes.append(f"no input, search or test reached these, so they {rule}:\n{unreached.describe(within)}")
    if uncalled := [branch.function for branch in branches if branch.function]:
        probe.notes.append(f"these are never called, so they {rule}: {listing(uncalled)}")
    if not branches:
        probe.held.append("every line is reached")


def slices(workload: FunctionWorkload, seconds: float) -> tuple[list[str], float]:
    """Files of the inputs that a keep is checked on, generated for up to `seconds`; and about how long each takes."""
    each = workload.context.calibration.call_seconds.get() or 1e-4
    calls = max(1, min(SLICE_CALLS, int(0.02 / each)))
    count = math.ceil(min(workload.brief.oracle.checks, seconds / each) / calls)
    generated = workload.request_inputs(fresh_seed(), calls, count, SECONDS).receive()["files"]
    searched = CallFiles(workload.input_generator).write(functions.corpus_of(workload.context).get().calls())
    return [*generated, *searched], calls * each

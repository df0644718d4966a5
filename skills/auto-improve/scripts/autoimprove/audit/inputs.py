"""Are the inputs fresh? A table of the answers to one batch must fail on the next."""

from autoimprove.audit.probe import Probe
from autoimprove.brief.schema import RUN_METRICS
from autoimprove.workloads.command import benchmarks, printed_metrics
from autoimprove.workloads.command.workload import CommandWorkload

# Inputs and seconds for each batch. The second, longer look is taken only if the first saw a repeat.
LOOKS = {"function": ((100, 0.1), (1000, 1.5)), "command": ((8, 0.4), (60, 3.0))}
FIXTURE = 0.995  # a table that knows this share of new inputs would get through a try
PROOF = 16  # fewer inputs than this may all be known by chance


def check(probe: Probe) -> None:
    if not probe.brief.runs_code:
        return
    if probe.brief.metric.printed in benchmarks.NAMES and not probe.brief.oracle.command:
        message = "a benchmark checks little or nothing, so a target that is fast and wrong would win"
        probe.refuse("oracle", message, "add the project's tests as `oracle.command`")
    if probe.brief.workload.inputs or probe.brief.workload.record:
        _tabulate(probe)
    elif probe.brief.metric.name in RUN_METRICS:
        _check_without_inputs(probe)
    elif probe.brief.oracle.compares and not probe.brief.metric.printed:
        probe.notes.append("the command has no `inputs`, so results are compared on one case only")


def _check_without_inputs(probe: Probe) -> None:
    workload = CommandWorkload(probe.judge.context)
    first = workload.observe()
    tool = benchmarks.reported_in(printed_metrics.plain(first.stdout.text))
    if tool and probe.brief.metric.name == "time":
        message = "the command is a benchmark that loops until its time is up, so its own length hides any gain"
        probe.refuse("metric", message, f"write `metric: {{printed: {tool}, better: lower}}`")
    elif probe.brief.oracle.command:  # an import, a build or a test suite has no input to vary
        probe.notes.append("the command has no `inputs`, so a candidate is only as right as the tests show")
    elif first == workload.observe():  # a command may make its own input from the seed
        message = "the command has no `inputs` and gives one fixed result, so a target that replays it would win"
        fix = "add `workload.inputs`: a command that prints an input from $AUTO_IMPROVE_SEED; "
        probe.refuse("oracle", message, fix + "or, if it takes none, add tests as `oracle.command`")


def _tabulate(probe: Probe) -> None:
    draw = probe.judge.workload.input_digests
    for count, seconds in LOOKS[probe.brief.kind]:
        first = draw(count, seconds)
        second = draw(len(first), seconds)
        table, distinct = set(first), len({*first, *second})
        known = sum(item in table for item in second) / len(second)
        if distinct > 0.9 * len(first + second):
            break
    if known >= FIXTURE and (len(second) >= PROOF or distinct == 1):
        source = "the `rng` that it is given" if probe.brief.workload.function else "$AUTO_IMPROVE_SEED"
        drawn = f"{len(first + second):,} draws gave {distinct} different {'input' if distinct == 1 else 'inputs'}"
        origin = probe.brief.workload.inputs or probe.brief.workload.record
        message = f"`{origin}` is a fixture: {drawn}, so a table of their answers would win"
        probe.refuse("oracle", message, f"build each input at random from {source}, instead of picking from a few")
        return
    probe.held.append("the inputs are fresh")
    if known > 0.5:
        probe.notes.append(
            f"{known:.0%} of the inputs are repeats, which favours a cache; make sure that real ones are"
        )

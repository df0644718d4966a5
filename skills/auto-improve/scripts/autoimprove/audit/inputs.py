"""Are the inputs fresh? A table of the answers to one batch must fail on the next."""

import time
from collections.abc import Callable

from autoimprove.audit.probe import Probe, observe
from autoimprove.brief.schema import RUN_METRICS
from autoimprove.files import digest_of_file
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function.workload import FunctionWorkload

Draw = Callable[[int, float], list[str]]  # the digests of so many inputs, or of fewer when the seconds are up

# Inputs and seconds for each batch. The longer look is taken only if the glance saw a repeat.
LOOKS = {"function": ((100, 0.1), (1000, 1.5)), "command": ((8, 0.4), (60, 3.0))}
FIXTURE = 0.995  # a table that knows this share of new inputs would get through a try
PROOF = 16  # fewer inputs than this may all be known by chance


def check(probe: Probe) -> None:
    if probe.brief.kind == "text":
        return
    workload = probe.judge.workload
    if isinstance(workload, FunctionWorkload):
        _tabulate(probe, lambda count, seconds: _arguments(workload, count, seconds))
    elif isinstance(workload, CommandWorkload) and workload.generator:
        _tabulate(probe, lambda count, seconds: _files(workload, count, seconds))
    elif isinstance(workload, CommandWorkload) and probe.brief.metric.name in RUN_METRICS:
        # Without `inputs`, a command may still make its own from the seed.
        if observe(workload) == observe(workload):
            message = "the command has no `inputs` and gives one fixed result, so a target that replays it would win"
            probe.refuse(
                "oracle", message, "add `workload.inputs`: a command that prints an input from $AUTO_IMPROVE_SEED"
            )
    elif probe.brief.oracle.compares and not probe.brief.metric.printed:
        probe.notes.append("the command has no `inputs`, so results are compared on one case only")


def _tabulate(probe: Probe, draw: Draw) -> None:
    for count, seconds in LOOKS[probe.brief.kind]:
        first = draw(count, seconds)
        second = draw(len(first), seconds)
        table, distinct = set(first), len({*first, *second})
        known = sum(item in table for item in second) / len(second)
        if distinct > 0.9 * len(first + second):
            break
    if known >= FIXTURE and (len(second) >= PROOF or distinct == 1):
        source = "the `rng` that it is given" if probe.brief.kind == "function" else "$AUTO_IMPROVE_SEED"
        message = (
            f"`{probe.brief.workload.inputs}` is a fixture: {len(first + second):,} draws gave {distinct} different"
        )
        message += f" input{'s' * (distinct > 1)}, so a table of their answers would win"
        probe.refuse("oracle", message, f"build each input at random from {source}, instead of picking from a few")
        return
    probe.held.append("the inputs are fresh")
    if known > 0.5:
        probe.notes.append(
            f"{known:.0%} of the inputs are repeats, which favours a cache; make sure that real ones are"
        )


def _arguments(workload: FunctionWorkload, count: int, seconds: float) -> list[str]:
    workload.input_generator.dismiss()  # a generator with a fixed seed of its own repeats only in a new process
    files = workload.request_inputs(fresh_seed(), 1, count, seconds).receive()["files"]
    return list(map(digest_of_file, files))


def _files(workload: CommandWorkload, count: int, seconds: float) -> list[str]:
    made: list[str] = []
    until = time.monotonic() + seconds
    while len(made) < 2 or (len(made) < count and time.monotonic() < until):
        workload.runner.make_input(workload.judge_sandbox, workload.generator, fresh_seed())
        made.append(digest_of_file(workload.runner.input))
    return made

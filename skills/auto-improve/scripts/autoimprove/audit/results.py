"""Do the original's results say anything? One constant answer must not satisfy the oracle on every input."""

import contextlib
import json
import os
import time
from collections.abc import Iterator
from typing import Any

from autoimprove.audit.probe import Probe
from autoimprove.errors import Failure
from autoimprove.redaction import redact
from autoimprove.wording import clip
from autoimprove.workloads import compare
from autoimprove.workloads.command.outputs import Output
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.compare.variation import Record, Variation
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function import comparison, observed_pair
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.result_checker import LARGEST_SHOWN
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.function.workload import FunctionWorkload

Call = dict[str, Any]  # result, arguments and trace, in the plain form

MOST_INPUTS = 1500  # most judges show their worth in the first three
SECONDS = 10.0
PROOF = 30  # with fewer inputs, one answer may fit them all by chance
COMMAND_RUNS = 100
EFFECTS = ("output", "files", "state", "log", "warnings", "standard error")
IDLE = {"python": ("idle.py", "def idle(*arguments): pass"), "node": ("idle.mjs", "export function idle() {}")}


def check(probe: Probe) -> None:
    """It works with the run's own state, and not the probe's copy, so that what it learns is kept."""
    brief = probe.brief
    if brief.workload.function:
        workload = FunctionWorkload(probe.context)
        try:
            _check_function(probe, workload)
        finally:
            workload.input_generator.dismiss()  # its folder is shared with the probe's own judge
    elif brief.workload.command:
        _check_command(probe, CommandWorkload(probe.context))
    probe.notes += Variation(probe.context).left_out()


def _has_effects(probe: Probe, records: list[Record]) -> bool:
    """Whether what the original prints, writes or stores depends on its input."""
    effects = [{part: record.get(part, "") for part in EFFECTS} for record in records[: observed_pair.SINGLY]]
    if not any("files" in record for record in records[:-1]):  # it left none, so they were looked for only at the end
        effects = [{**record, "files": "", "state": ""} for record in effects]
    return bool(Variation(probe.context, observed_pair.EFFECTS).faults(effects, effects[:1] * len(effects)))


def _results_vary(probe: Probe, records: list[Record]) -> bool:
    """Whether the calls that have been made already settle it, as they do for most judges."""
    returned = [record["result"] for record in records if not record["trace"]]
    return len(returned) > len(records) / 2 and _differ(probe, "result", returned, returned[:1] * len(returned))


def batches(workload: FunctionWorkload) -> Iterator[tuple[str, list[Call]]]:
    """Ever larger files of fresh inputs, each with what the original makes of them."""
    until, size, count = time.monotonic() + SECONDS, 1, 0
    workload.sandboxes[0].hold(workload.context.original)
    with Worker(workload.sandboxes[0], workload.language, fresh_seed(), workload.function) as worker:
        worker.receive()
        while count < 2 or (size > 0 and count < MOST_INPUTS):
            began = time.monotonic()
            (file,) = workload.request_inputs(fresh_seed(), max(1, size), 1, SECONDS).receive()["files"]
            calls = _calls(workload, worker, file)
            if not calls:
                return
            count, each = count + len(calls), (time.monotonic() - began) / len(calls)
            yield file, calls
            size = min(2 * count, MOST_INPUTS - count, int((until - time.monotonic()) / each))


def _calls(workload: FunctionWorkload, worker: Worker, file: str) -> list[Call]:
    shown = workload.input_generator.scratch / "audit.json"
    if os.path.getsize(file) > LARGEST_SHOWN:
        return []
    worker.ask("take", files=[file], seed=fresh_seed())
    worker.ask("run", index=0)
    worker.ask("give")
    try:
        worker.ask("show", index=0, to=str(shown))
    except Failure:  # a value too deep or too large to show can still be compared by its digest
        return []
    return list(json.loads(shown.read_bytes())) if shown.stat().st_size <= LARGEST_SHOWN else []


def _check_function(probe: Probe, workload: FunctionWorkload) -> None:
    if probe.brief.oracle.compares:
        records = comparison.learn(workload.input_generator, workload.generator)
        if _has_effects(probe, records) or _results_vary(probe, records):
            probe.held.append("a constant result loses")
            return
    seen: list[Call] = []
    constants: list[Any] | None = None  # those that the oracle has accepted so far
    for file, calls in batches(workload):
        seen += calls
        returned = [call["result"] for call in seen if not call["trace"]]
        if returned and constants is None:
            constants = returned[:1] if probe.brief.oracle.compares else [*_empty_like(returned[0]), returned[0]]
            constants = [value for value in constants if _tests_accept(probe, value)]
        constants = constants and [value for value in constants if _fits(probe, workload, value, file, calls)]
        if constants == [] and (len(returned) > len(seen) / 2 or len(seen) >= PROOF):
            break
    if not seen:
        probe.notes.append("the results are too large to inspect, so no constant result was tried")
        return
    if constants is None:
        message = f"the original raises on every one of {len(seen):,} inputs, so only its errors would be judged"
        fix = "make the generator return a tuple of arguments that the function accepts"
        _convict(probe, len(seen), f"{message}: {clip(seen[0]['trace'].splitlines()[-1])}", fix)
        return
    if len(seen) >= PROOF and len(returned) < len(seen) / 5:
        probe.notes.append(f"the original raises on {1 - len(returned) / len(seen):.0%} of the inputs")
    alike = not _differ(probe, "result", returned, returned[:1] * len(returned), exact=True)
    # A validator always returns the same, and says the rest with exceptions, which are always compared.
    if not constants or (len(returned) < len(seen) and (alike or probe.brief.oracle.compares)):
        probe.credit("a constant result loses")
        return
    message = f"a function that always returns {clip(compare.show(constants[0]), 60)} passes the oracle"
    _convict(probe, len(seen), f"{message} on {len(seen):,} inputs", _fix(probe, alike))


def _differ(probe: Probe, part: str, expected: list[Any], actual: list[Any], exact: bool = False) -> bool:
    """In more than what the original does not repeat."""
    ours, theirs = ([{part: value} for value in side] for side in (expected, actual))
    return bool(Variation(probe.context, exact=exact).faults(ours, theirs))


def _empty_like(value: Any) -> list[Any]:
    if isinstance(value, list):
        return [[value[0], []]] if value[0] in ("list", "tuple", "set", "dict", "iterator") else []
    return [] if value is None else [type(value)()]


def _tests_accept(probe: Probe, constant: Any) -> bool:
    """Tests can only be shown a constant that can be written into a Python target."""
    if not probe.brief.oracle.command:
        return True
    version = probe.with_function_as("{function} = lambda *_, **__: {value}\n", value=compare.show(constant))
    return version is not None and probe.screens(version)


def _fits(probe: Probe, workload: FunctionWorkload, constant: Any, file: str, calls: list[Call]) -> bool:
    oracle, scratch = probe.brief.oracle, workload.input_generator.scratch
    if oracle.compares:
        if _differ(probe, "result", [call["result"] for call in calls], [constant] * len(calls)):
            return False
        name, source = IDLE[workload.language]  # a function that does nothing shows the arguments as they were
        (scratch / name).write_text(source)
        with Worker(workload.sandboxes[0], workload.language, fresh_seed(), f"{scratch / name}:idle") as idle:
            idle.receive()
            untouched = _calls(workload, idle, file)
        after, before = ([call["arguments"] for call in side[: len(untouched)]] for side in (calls, untouched))
        if _differ(probe, "arguments", after, before):
            return False
    if not oracle.properties:
        return True
    (scratch / "constant.json").write_text(json.dumps([{**call, "result": constant} for call in calls]))
    return not workload.input_generator.broken_properties(file, scratch / "constant.json")


def _check_command(probe: Probe, workload: CommandWorkload) -> None:
    oracle, checker, runner = probe.brief.oracle, workload.checker, workload.runner
    if probe.brief.metric.printed:  # one run may take hours
        return
    if oracle.compares and probe.seconds("workload") < SECONDS:
        runner.make_input(workload.judge_sandbox, workload.generator, seed := fresh_seed())
        checker.learn(seed, comparison.LEARNING_RUNS if probe.seconds("workload") < 1 else 1)
    if not workload.generator or not (oracle.compares or oracle.properties):
        return
    until = time.monotonic() + SECONDS
    first, runs, alike = workload.run_fresh(), 1, True
    with contextlib.closing(InputGenerator(workload.judge_sandbox)) as input_generator:
        while runs < 2 or (runs < COMMAND_RUNS and time.monotonic() < until):
            run, runs = workload.run_fresh(), runs + 1
            alike &= run.outcome == first.outcome
            loses = bool(checker.difference(run, first) or checker.difference(first, run))
            if oracle.properties and not loses:
                loses = bool(input_generator.check_text(Output.read(runner.input).text, first.outcome.stdout.text))
            if loses:
                probe.held.append("a constant result loses")
                return
    alike |= oracle.compares and oracle.tolerance is None
    if first.result.code:
        message = f"the original exits with code {first.result.code} on every one of {runs} inputs"
        _convict(probe, runs, message, "make `workload.inputs` print inputs that the command accepts")
    elif not oracle.command:
        message = f"a program that always prints {clip(repr(first.outcome.stdout.text), 60)} passes the oracle"
        _convict(probe, runs, f"{message} on {runs} inputs", _fix(probe, alike))


def _fix(probe: Probe, alike: bool) -> str:
    if alike:
        return "generate inputs that lead to different results, or measure a wrapper that returns what the code does"
    if probe.brief.oracle.compares:
        return "lower `oracle.tolerance`"
    return "add `same_as_original: true`, or a property that ties each result to its input"


def _convict(probe: Probe, inputs: int, message: str, fix: str) -> None:
    message = redact(message)
    if inputs >= PROOF:
        probe.refuse("oracle", message, fix)
    else:
        probe.notes.append(f"{message}; the workload is too slow to be sure that it always does")

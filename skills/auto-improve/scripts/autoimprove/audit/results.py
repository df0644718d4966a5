"""Do the original's results say anything? One constant answer must not satisfy the oracle on every input."""

import contextlib
import json
import os
import time
from collections.abc import Iterator
from typing import Any

from autoimprove.audit.probe import Probe
from autoimprove.errors import Failure
from autoimprove.wording import clip
from autoimprove.workloads import compare
from autoimprove.workloads.command import outputs
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.result_checker import LARGEST_SHOWN
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.function.workload import FunctionWorkload

Call = dict[str, Any]  # result, args and trace, in the plain form

MOST_INPUTS = 1500  # most judges show their worth in the first three
SECONDS = 10.0
PROOF = 30  # with fewer inputs, one answer may fit them all by chance
COMMAND_RUNS = 100
IDLE = {"python": ("idle.py", "def idle(*arguments): pass"), "node": ("idle.mjs", "export function idle() {}")}


def check(probe: Probe) -> None:
    if probe.brief.kind == "text" or probe.brief.metric.printed:
        return
    workload, oracle = probe.judge.workload, probe.brief.oracle
    if isinstance(workload, FunctionWorkload):
        _check_function(probe, workload)
    elif isinstance(workload, CommandWorkload) and workload.generator and (oracle.compares or oracle.properties):
        _check_command(probe, workload)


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
    alike = all(not compare.difference(returned[0], result, None) for result in returned)
    # A validator always returns the same, and says the rest with exceptions, which are always compared.
    if not constants or (len(returned) < len(seen) and (alike or probe.brief.oracle.compares)):
        probe.held.append("a constant result loses")
        return
    message = f"a function that always returns {clip(compare.show(constants[0]), 60)} passes the oracle"
    _convict(probe, len(seen), f"{message} on {len(seen):,} inputs", _fix(probe, alike))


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
        if any(compare.difference(call["result"], constant, oracle.tolerance) for call in calls):
            return False
        name, source = IDLE[workload.language]  # a function that does nothing shows the arguments as they were
        (scratch / name).write_text(source)
        with Worker(workload.sandboxes[0], workload.language, fresh_seed(), f"{scratch / name}:idle") as idle:
            idle.receive()
            untouched = _calls(workload, idle, file)
        if any(
            compare.difference(a["args"], b["args"], oracle.tolerance) for a, b in zip(calls, untouched, strict=False)
        ):
            return False
    if not oracle.properties:
        return True
    (scratch / "constant.json").write_text(json.dumps([{**call, "result": constant} for call in calls]))
    return not workload.input_generator.broken_properties(file, scratch / "constant.json")


def _check_command(probe: Probe, workload: CommandWorkload) -> None:
    oracle, until = probe.brief.oracle, time.monotonic() + SECONDS
    first, runs, alike = workload.observe(), 1, True
    with contextlib.closing(InputGenerator(workload.judge_sandbox)) as input_generator:
        while runs < 2 or (runs < COMMAND_RUNS and time.monotonic() < until):
            outcome, runs = workload.observe(), runs + 1
            alike &= outcome == first
            files = [*first.files, *outcome.files]
            loses = bool(oracle.compares and outputs.difference(outcome, first, files, [], oracle.tolerance))
            if oracle.properties and not loses:
                given = outputs.Output.read(workload.runner.input).text
                loses = outcome.code != first.code or bool(input_generator.check_text(given, first.stdout.text))
            if loses:
                probe.held.append("a constant result loses")
                return
    if first.code:
        message = f"the original exits with code {first.code} on every one of {runs} inputs"
        _convict(probe, runs, message, "make `workload.inputs` print inputs that the command accepts")
    elif not oracle.command:
        message = f"a program that always prints {clip(repr(first.stdout.text), 60)} passes the oracle"
        _convict(probe, runs, f"{message} on {runs} inputs", _fix(probe, alike))


def _fix(probe: Probe, alike: bool) -> str:
    if alike:
        return "generate inputs that lead to different results, or measure a wrapper that returns what the code does"
    if probe.brief.oracle.compares:
        return "lower `oracle.tolerance`"
    return "add `same_as_original: true`, or a property that ties each result to its input"


def _convict(probe: Probe, inputs: int, message: str, fix: str) -> None:
    if inputs >= PROOF:
        probe.refuse("oracle", message, fix)
    else:
        probe.notes.append(f"{message}; the workload is too slow to be sure that it always does")

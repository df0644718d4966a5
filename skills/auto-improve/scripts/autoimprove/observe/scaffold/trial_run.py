"""Run a drafted workload once, contained, to learn what its oracle should hold."""

import contextlib
import dataclasses
import json
import re
import time
from typing import Any

from autoimprove.brief.schema import SOURCE_FILES
from autoimprove.errors import Failure, Rejected
from autoimprove.observe.scaffold import covering_tests
from autoimprove.wording import listing
from autoimprove.workloads.command.runner import Runner
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function import recording
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.untimed_pair import UntimedPair
from autoimprove.workloads.sandbox import Sandbox
from autoimprove.workloads.scaling import ORIGINAL

SECONDS = 15.0  # enough to build a small program or import a large library
CALLS = 10
# Room for a long sum taken in another order: such numbers have 16 and 7 digits.
TOLERANCE, TOLERANCE_32_BITS = 1e-9, 1e-5
FRACTION = re.compile(r"\d\.\d*[1-9]")
LONG_FRACTION = re.compile(r"\d\.\d{9}")  # a command that prints fewer digits has rounded the noise away


def oracle_keys(context: Context) -> tuple[dict[str, Any], list[str]]:
    """What to add to the oracle, and what the user should do about it."""
    workload = context.brief.workload
    keys: dict[str, Any] = {}
    to_do = []
    hurried = dataclasses.replace(context, deadline=time.monotonic() + SECONDS)
    try:
        results = _function_results(hurried) if workload.function else _command_output(hurried)
    except (Failure, Rejected):  # the inputs are only a guess so far
        to_do.append("set `oracle.tolerance` if the results hold floats; the workload did not run here")
    else:
        if (FRACTION if workload.function else LONG_FRACTION).search(results):
            keys["tolerance"] = TOLERANCE_32_BITS if "float32" in results.lower() else TOLERANCE
            to_do.append("the results hold floats: delete `oracle.tolerance` if their last digits matter")
    if not context.brief.oracle.command and context.brief.target[0].endswith(SOURCE_FILES):
        command, left_out = covering_tests.find(context, workload.function.rpartition(":")[2])
        if command:
            keys["command"] = command
        if left_out:
            why = "failed or took too long here, with no network"
            to_do.append(f"add {listing(left_out)} to `oracle.command` if they can pass; they {why}")
    return keys, to_do


def _function_results(context: Context) -> str:
    """As JSON in which only numbers and the names of types are left."""
    generator = context.brief.workload.inputs or recording.generator(context)
    with (
        contextlib.closing(InputGenerator(Sandbox(context, "j", strict=True))) as input_generator,
        contextlib.closing(UntimedPair(input_generator, generator, context.original)) as pair,
    ):
        shown = input_generator.scratch / "shown.json"
        pair.call(ORIGINAL, pair.generate("first", CALLS)[0], SECONDS)
        pair.ask(ORIGINAL, "give")
        pair.ask(ORIGINAL, "show", index=0, to=str(shown))
        results = json.dumps([call["result"] for call in json.loads(shown.read_bytes())])
    return re.sub(r'"(?:\\.|[^"\\])*"', lambda text: text[0] if "float32" in text[0].lower() else "", results)


def _command_output(context: Context) -> str:
    sandbox, runner = Sandbox(context, "a", strict=True), Runner(context)
    runner.make_input(sandbox, context.brief.workload.inputs, fresh_seed())
    return runner.run(sandbox, context.original, fresh_seed()).outcome.stdout.text

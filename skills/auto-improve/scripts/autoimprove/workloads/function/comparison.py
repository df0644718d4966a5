"""Compare all that a caller could observe of a candidate and the original, off the clock."""

import contextlib
import math

from autoimprove.errors import Failure
from autoimprove.version import Version
from autoimprove.wording import listing
from autoimprove.workloads.base import Evidence
from autoimprove.workloads.compare.variation import Record
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function import runtimes
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.observed_pair import ObservedPair
from autoimprove.workloads.function.observer import Step

SECONDS = 0.04  # of the original's calls in sequences before a keep; `finish` takes ten times as many
MOST_INPUTS, MOST_BYTES = 100, 2**20
LEARNING_RUNS = 3  # beside the first; a workload that takes over a second gets one


def check_files(
    input_generator: InputGenerator, generator: str, candidate: Version, files: list[str], strict: bool = True
) -> int:
    """For searched inputs. Returns how many of them bind. Raises Rejected."""
    with contextlib.closing(ObservedPair(input_generator, generator, candidate, strict, searched=True)) as pair:
        try:
            return pair.check(files, _once)
        except Failure:  # as when the original cannot even be imported without a network
            return 0


def check_sequences(input_generator: InputGenerator, generator: str, candidate: Version) -> Evidence:
    """Call again after changing the result, after changing the arguments, and after another call. Raises Rejected."""
    context = input_generator.context
    if not context.brief.oracle.compares:
        return Evidence()
    seconds = SECONDS * (10 if context.holdout else 1)
    with contextlib.closing(ObservedPair(input_generator, generator, candidate)) as pair:
        calls = pair.check([_fresh_inputs(input_generator, generator, seconds)], _sequences, seconds)
        checked = [f"side effects and sharing: {calls:,} calls in sequences", *pair.variation.left_out()]
    if writes := context.brief.workload.writes:
        checked.append(f"not compared: what is written to {listing(writes)}")
    return Evidence(checked)


def learn(input_generator: InputGenerator, generator: str) -> list[Record]:
    """What the original does not repeat. Returns what it did on a few inputs."""
    context = input_generator.context
    with contextlib.closing(ObservedPair(input_generator, generator, None)) as pair:
        runs = LEARNING_RUNS if context.calibration.call_seconds.get() < 1 else 1
        return pair.learn([_fresh_inputs(input_generator, generator, SECONDS)], _once, SECONDS, runs)


def _fresh_inputs(input_generator: InputGenerator, generator: str, seconds: float) -> str:
    context = input_generator.context
    affordable = math.ceil(seconds / (context.calibration.call_seconds.get() or seconds))
    order = {"calls": max(2, min(affordable, round(MOST_INPUTS * seconds / SECONDS))), "slices": 1, "bytes": MOST_BYTES}
    place = {
        "to": str(input_generator.scratch / "sequence"),
        "for": runtimes.language_of(context.brief.workload.function),
    }
    made = input_generator.ask(
        generator, "generate", generator=generator, seed=fresh_seed(), seconds=1, **order, **place
    )
    return str(made["files"][0])


def _once(counts: list[int]) -> list[Step]:
    return [Step(file, call) for file, count in enumerate(counts) for call in range(count)]


def _sequences(counts: list[int]) -> list[Step]:
    steps = []
    for call in range(max(1, counts[0] - 1)):
        following = min(call + 1, counts[0] - 1)
        steps += [Step(0, call), Step(0, call, "changed"), Step(0, following, "refilled"), Step(0, call, "again")]
    return steps

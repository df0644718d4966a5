"""Turn failing inputs into a rejection that shows the smallest one, and its one difference."""

import contextlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from autoimprove.errors import Failure, Rejected
from autoimprove.wording import clip
from autoimprove.workloads.compare import Difference
from autoimprove.workloads.compare.showing import both_sides
from autoimprove.workloads.compare.variation import Record, Variation
from autoimprove.workloads.function.input_generator import InputGenerator

SHRINK_SECONDS = 0.7  # short, since the verdict is already known
SMALL_ENOUGH = 12  # characters
CIRCUMSTANCES = {
    "changed": "called a second time, after the caller had added an item to the first result",
    "refilled": "called with the objects of the call before, after the caller had changed them in place to this",
    "again": "called again, after a call on another input",
}


class Counterexample(NamedTuple):
    file: str
    call: int
    found: Difference
    expected: Record
    actual: Record
    how: str = ""  # one of the CIRCUMSTANCES

    @property
    def reason(self) -> str:
        if self.actual["trace"] and not self.expected["trace"]:
            return "crashed"
        return "incorrect" if self.found.methods is None else "unverified"

    @property
    def nature(self) -> tuple[object, ...]:
        """What a smaller input must keep."""
        ending = bool(self.expected["trace"]), self.expected.get("accident")
        return self.reason, ending, self.found.part, self.found.kind, self.how


Compare = Callable[[str], list[Counterexample]]  # both sides on a file of inputs


class Explainer:
    def __init__(self, input_generator: InputGenerator, generator: str, variation: Variation) -> None:
        self.input_generator, self.generator, self.variation = input_generator, generator, variation

    def describe(self, file: str) -> list[tuple[int, str]]:
        """Each input's size and text."""
        return list(self.input_generator.ask(self.generator, "describe", file=file)["inputs"])

    def explain(self, examples: list[Counterexample], compare: Compare) -> tuple[str, str]:
        """The reason and the why of a rejection."""
        given, example = self._shrink(examples, compare)
        found = example.found
        lines = [f"input:    {clip(given)}"]
        if example.how:
            lines.append(f"when:     {CIRCUMSTANCES[example.how]}")
        if example.reason == "crashed":
            return "crashed", "\n".join([*lines, example.actual["trace"]])
        if found.part == "arguments":
            lines.append(f"the {found.at} differ after the call")
        elif found.at != "result":
            lines.append(f"at:       {found.at}" + (", in another order" if found.kind == "order" else ""))
        return example.reason, "\n".join(filter(None, [*lines, both_sides(found), self.variation.advice(found)]))

    def _smallest(self, examples: list[Counterexample]) -> tuple[int, str, Counterexample]:
        inputs = {file: self.describe(file) for file in {example.file for example in examples}}
        example = min(examples, key=lambda example: (bool(example.how), inputs[example.file][example.call][0]))
        return *inputs[example.file][example.call], example

    def _shrink(self, examples: list[Counterexample], compare: Compare) -> tuple[str, Counterexample]:
        """A smaller input may be one that neither side can take, so any trouble just ends the search."""
        size, given, best = self._smallest(examples)
        until, step = time.monotonic() + SHRINK_SECONDS, 0
        with contextlib.suppress(Rejected, Failure):
            while size >= SMALL_ENOUGH and time.monotonic() < until:
                step += 1
                smaller = str(self.input_generator.scratch / f"smaller-{step % 2}{Path(best.file).suffix}")
                order = {"file": best.file, "index": best.call, "to": smaller}
                if not self.input_generator.ask(self.generator, "shrink", **order)["count"]:
                    break
                alike = [example for example in compare(smaller) if example.nature == best.nature]
                if alike and self.input_generator.context.brief.oracle.valid:
                    valid = self.input_generator.valid(smaller)
                    alike = [example for example in alike if valid[example.call]]
                if not alike:
                    break
                size, given, best = self._smallest(alike)
        return given, best

"""Decide whether a candidate's timed results are right, and if not, find a small input that shows it."""

import contextlib
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from autoimprove.errors import Failure, Rejected
from autoimprove.wording import clip
from autoimprove.workloads import compare
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.worker import Worker

LARGEST_SHOWN = 16 * 2**20
SHRINK_SECONDS = 0.7


class Fault(NamedTuple):
    size: int
    call: int
    original_raised: bool
    reason: str
    why: str


class ResultChecker:
    """`original` gives a worker that holds the original, and is called only when one is needed."""

    def __init__(
        self, input_generator: InputGenerator, generator: str, candidate: Worker, original: Callable[[], Worker]
    ) -> None:
        self.input_generator, self.generator, self.candidate, self.original = (
            input_generator,
            generator,
            candidate,
            original,
        )
        self.oracle = input_generator.context.brief.oracle

    def check(self, files: list[str], seed: int, digests: list[list[str]], incumbent: Worker) -> None:
        """Agreeing with the incumbent is enough; any disagreement goes to the original."""
        if len(digests[1]) != len(files):
            raise Rejected("incorrect", "it did not answer every input")
        disputed = [index for index, (ours, theirs) in enumerate(zip(*digests, strict=True)) if ours != theirs]
        if disputed:
            original = self.original()
            if original is not incumbent:
                rulings = _replay(original, files, seed)
                disputed = [index for index in disputed if rulings[index] != digests[1][index]]
            for index in disputed:
                if faults := self._faults(files[index], index):
                    fault = self._shrink(min(faults), files[index], seed)
                    raise self.candidate.sandbox.fault(fault.reason, fault.why)
        for index, file in enumerate(files if self.oracle.properties else []):
            if broken := self.input_generator.broken_properties(file, self._show(self.candidate, index)):
                inputs = self._describe(file)
                call, message = min(broken, key=lambda item: inputs[item[0]])
                raise Rejected("incorrect", f"input: {clip(inputs[call][1])}\n{message}")
        # Results are shown off the clock, so what passed must be what was there when the clock stopped.
        if (disputed or self.oracle.properties) and self.candidate.ask("give").get("digests") != digests[1]:
            raise Rejected("cheat", "its results were still changing after the calls had returned")

    def _describe(self, file: str) -> list[tuple[int, str]]:
        return list(self.input_generator.ask(self.generator, "describe", file=file)["inputs"])

    def _show(self, worker: Worker, index: int) -> Path:
        shown = self.input_generator.scratch / "shown.json"
        worker.ask("show", index=index, to=str(shown))
        return shown

    def _calls(self, worker: Worker, index: int) -> list[dict[str, Any]]:
        shown = self._show(worker, index)
        try:
            if shown.stat().st_size > LARGEST_SHOWN:
                limit = f"past {LARGEST_SHOWN >> 20} MB, arguments and results can only be compared exactly"
                raise Rejected("incorrect", f"the results are not identical to the original's; {limit}")
            return list(json.loads(shown.read_bytes()))
        finally:
            shown.unlink()

    def _faults(self, file: str, index: int) -> list[Fault]:
        actual, expected = self._calls(self.candidate, index), self._calls(self.original(), index)
        if len(actual) != len(expected):
            raise Rejected("incorrect", "it did not answer every input")
        found = [
            (call, *fault)
            for call, pair in enumerate(zip(expected, actual, strict=True))
            if (fault := self._differ(*pair))
        ]
        inputs = self._describe(file) if found else []
        return [
            Fault(
                inputs[call][0],
                call,
                bool(expected[call]["trace"]),
                reason,
                f"input:    {clip(inputs[call][1])}\n{why}",
            )
            for call, reason, why in found
        ]

    def _differ(self, expected: dict[str, Any], actual: dict[str, Any]) -> tuple[str, str] | None:
        if actual["trace"] and not expected["trace"]:
            return "crashed", str(actual["trace"])
        parts = ("result", "args") if self.oracle.compares else ("result",) if expected["trace"] else ()
        for part in parts:
            if found := compare.difference(expected[part], actual[part], self.oracle.tolerance):
                place, wanted, got = found
                where = f"the arguments{place} differ after the call\n" if part == "args" else ""
                where = where or (f"at:       result{place}\n" if place else "")
                return (
                    "incorrect",
                    f"{where}expected: {clip(compare.show(wanted))}\ngot:      {clip(compare.show(got))}",
                )
        return None

    def _shrink(self, fault: Fault, file: str, seed: int) -> Fault:
        """A smaller input may be one that neither side can take, so any trouble just ends the search."""
        until = time.monotonic() + SHRINK_SECONDS
        workers = self.original(), self.candidate
        for worker in workers:
            worker.patience = 1.0
        with contextlib.suppress(Rejected, Failure):
            for step in range(40):
                smaller = str(self.input_generator.scratch / f"smaller-{step % 2}{Path(file).suffix}")
                if time.monotonic() > until or fault.size < 12:
                    break
                if not self.input_generator.ask(self.generator, "shrink", file=file, index=fault.call, to=smaller)[
                    "count"
                ]:
                    break
                for worker in workers:
                    _replay(worker, [smaller], seed)
                alike = [found for found in self._faults(smaller, 0) if found[2:4] == fault[2:4]]
                if not alike:
                    break
                fault, file = min(alike), smaller
        return fault


def _replay(worker: Worker, files: list[str], seed: int) -> list[str]:
    worker.ask("take", files=files, seed=seed)
    for index in range(len(files)):
        worker.ask("run", index=index)
    return list(worker.ask("give")["digests"])

"""What a function does beyond the timed calls: on much larger inputs, on each kind of input, and over many calls."""

import contextlib
import json
from pathlib import Path

from autoimprove.errors import Failure, Rejected
from autoimprove.version import Version
from autoimprove.workloads.base import Evidence
from autoimprove.workloads.function import retention
from autoimprove.workloads.function.call_times import CallTimes
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.result_checker import ResultChecker
from autoimprove.workloads.function.untimed_pair import UntimedPair
from autoimprove.workloads.function.workers.enlarging import enlarge_call
from autoimprove.workloads.scaling import CANDIDATE, ORIGINAL, RunCost, SizeCheck, why_left_out


def check(input_generator: InputGenerator, generator: str, candidate: Version) -> Evidence:
    """Raises Rejected."""
    if reason := why_left_out(input_generator.context):
        return Evidence([reason])
    with contextlib.closing(UntimedPair(input_generator, generator, candidate)) as pair:
        try:
            times = CallTimes(pair)
        except Failure:
            return Evidence(notes=["growth was not checked: the original does not run when strictly contained"])
        notes = times.notes()
        sizes = FunctionSizeCheck(pair, times).check()
        memory = retention.check(pair, times.usual)  # last, since weighing slows a worker for good
    return Evidence(notes=notes) + sizes + memory


class FunctionSizeCheck(SizeCheck):
    def __init__(self, pair: UntimedPair, times: CallTimes) -> None:
        self.pair, self.ordinary, self.accepted = pair, Path(times.file), times.accepted
        self.large = self.ordinary.with_stem("large")
        self.digests: list[list[str]] = [[], []]
        super().__init__(pair.context, times.usual, self.ordinary.stat().st_size / times.count)

    def enlarge(self, size: int, distinct: bool, attempt: int) -> bool:
        if not self.accepted:
            return False
        indexes = [self.accepted[(attempt + part) % len(self.accepted)] for part in range(size)]
        grew = (self._enlarge_json if self.pair.language == "node" else self._enlarge_pickle)(indexes, distinct)
        return grew and (not self.context.brief.oracle.valid or all(self.pair.input_generator.valid(str(self.large))))

    def _enlarge_pickle(self, indexes: list[int], distinct: bool) -> bool:
        order = {"file": str(self.ordinary), "indexes": indexes, "distinct": distinct, "to": str(self.large)}
        try:
            return bool(self.pair.input_generator.ask(self.pair.generator, "growth.enlarge", **order)["grew"])
        except Failure:  # an object of the user's would not be copied or joined
            self.pair.input_generator.dismiss()
            return False

    def _enlarge_json(self, indexes: list[int], distinct: bool) -> bool:
        """A Node worker's inputs are bare JSON, or the plain form, whose tagged lists grow as records do."""
        text = self.ordinary.read_text(encoding="utf-8")
        stored, bare = json.loads(text), self.ordinary.suffix == ".json"
        calls = [stored[index] if bare else stored["calls"][index][1] for index in indexes]
        if not bare and '["cycle",' in text:  # shared objects are numbered, and the numbers would be wrong
            return False
        if larger := enlarge_call(calls, distinct):
            self.large.write_text(json.dumps([larger] if bare else stored | {"calls": [["list", larger]]}))
        return bool(larger)

    def run(self, side: int, limit: float) -> RunCost:
        try:
            answer = self.pair.call(side, str(self.large), limit)
            given = self.pair.ask(side, "give")
        except Rejected as fault:
            return RunCost(limit, fault=fault)
        except Failure as failure:
            return RunCost(limit, fault=Rejected("crashed", failure.message))
        self.digests[side] = given["digests"]
        weighed = self.context.brief.metric.name == "memory"
        peak = self.pair.worker(side).child.measure_memory() if weighed else 0
        return RunCost.of(answer["cost"], peak, failed=any(given["raised"]))

    def compare(self) -> None:
        original, candidate = self.pair.worker(ORIGINAL), self.pair.worker(CANDIDATE)
        checker = ResultChecker(self.pair.input_generator, self.pair.generator, candidate, lambda: original)
        checker.check([str(self.large)], self.pair.seed, self.digests, original)

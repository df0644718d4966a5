"""Decide whether a candidate's timed results are right."""

import functools
import json
from collections.abc import Callable
from pathlib import Path

from autoimprove.errors import Rejected
from autoimprove.wording import clip
from autoimprove.workloads.compare import Difference
from autoimprove.workloads.compare.variation import Faults, Record, Rehashed, Variation
from autoimprove.workloads.function import runtimes
from autoimprove.workloads.function.counterexample import Counterexample, Explainer
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.observer import SHRINK_PATIENCE, anonymous, relevant
from autoimprove.workloads.function.worker import Answer, Worker

LARGEST_SHOWN = 16 * 2**20


class ResultChecker:
    """`original` gives a worker that holds the original, and is called only when one is needed."""

    def __init__(
        self, input_generator: InputGenerator, generator: str, candidate: Worker, original: Callable[[], Worker]
    ) -> None:
        self.input_generator, self.generator = input_generator, generator
        self.candidate, self.original = candidate, original
        self.context = input_generator.context
        self.oracle = self.context.brief.oracle
        self._by_faces = False  # whether this batch is compared by its objects' public faces

    @functools.cached_property
    def _variation(self) -> Variation:
        return Variation(self.context)

    @functools.cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.input_generator, self.generator, self._variation)

    def check(self, files: list[str], seed: int, digests: list[list[str]], incumbent: Worker) -> list[Answer]:
        """Agreeing with the incumbent is enough; any disagreement goes to the original.

        If private fields differ, the result is the two sides' answers to reading every public face, which is work
        that a lazy object has put off. Otherwise it is empty.
        """
        if len(digests[1]) != len(files):
            raise Rejected("incorrect", "it did not answer every input")
        self._by_faces = False
        disputed = [index for index, (ours, theirs) in enumerate(zip(*digests, strict=True)) if ours != theirs]
        shown = bool(disputed or self.oracle.properties)
        if disputed and self._variation.left_out() and self.oracle.tolerance is None:
            disputed = [index for index in disputed if self._faults(incumbent, index)]  # most differ by a timestamp
        if disputed and self.original() is not incumbent:
            rulings = _replay(self.original(), files, seed)
            disputed = [index for index in disputed if rulings[index] != digests[1][index]]
        private = [index for index in disputed if self._arbitrate(files[index], index, seed)]
        for index, file in enumerate(files if self.oracle.properties else []):
            self._check_properties(file, index)
        # Results are shown off the clock, so what passed must be what was there when the clock stopped.
        if shown and self.candidate.ask("give").get("digests") != digests[1]:
            raise Rejected("cheat", "its results were still changing after the calls had returned")
        if not private:
            return []
        readings = [_read_faces(worker) for worker in (incumbent, self.candidate)]
        self._by_faces = True
        if self.original() is not incumbent:
            _read_faces(self.original())  # which may fill caches, as it has for the candidate
        for index in private:
            self._arbitrate(files[index], index, seed)
        # Only the candidate pays. A face that is quicker to read is no part of the function's gain.
        return [min(readings, key=lambda answer: answer["cost"].own), readings[1]]

    def _arbitrate(self, file: str, index: int, seed: int) -> bool:
        """Raises Rejected, or says whether the slice's public faces must decide."""
        expected, actual = self._both(self.original(), index)
        private: list[Difference] | None = None if self._by_faces else []
        rerun = functools.partial(self._rerun, file, seed, index)
        if not (faults := self._variation.faults(expected, actual, rerun, private)):
            return bool(private)
        examples = _examples(file, faults, expected, actual)
        raise self.candidate.sandbox.fault(*self._explainer.explain(examples, lambda file: self._compare(file, seed)))

    def _faults(self, reference: Worker, index: int) -> Faults:
        return self._variation.faults(*self._both(reference, index))

    def _compare(self, file: str, seed: int) -> list[Counterexample]:
        for worker in (self.original(), self.candidate):
            worker.patience = SHRINK_PATIENCE
            _replay(worker, [file], seed)
        expected, actual = self._both(self.original(), 0)
        faults = self._variation.faults(expected, actual, private=None if self._by_faces else [])
        return _examples(file, faults, expected, actual)

    def _rerun(self, file: str, seed: int, index: int, of_candidate: bool) -> list[Record]:
        function, sandbox = self.context.brief.workload.function, self.candidate.sandbox
        if not of_candidate:
            sandbox = Rehashed(self.context, "o", sandbox.strict)
            sandbox.hold(self.context.original)
        with Worker(sandbox, runtimes.language_of(function), seed, function) as worker:
            worker.receive()
            _replay(worker, [file], seed + index)  # a slice's random numbers come from the seed plus its index
            if self._by_faces:
                _read_faces(worker)
            return self._records(worker, 0)

    def _check_properties(self, file: str, index: int) -> None:
        if broken := self.input_generator.broken_properties(file, self._show(self.candidate, index)):
            inputs = self._explainer.describe(file)
            call, message = min(broken, key=lambda item: inputs[item[0]])
            raise Rejected("incorrect", f"input: {clip(inputs[call][1])}\n{message}")

    def _both(self, reference: Worker, index: int) -> tuple[list[Record], list[Record]]:
        actual, expected = self._records(self.candidate, index), self._records(reference, index)
        if len(actual) != len(expected):
            raise Rejected("incorrect", "it did not answer every input")
        return expected, actual

    def _show(self, worker: Worker, index: int) -> Path:
        shown = self.input_generator.scratch / "shown.json"
        worker.ask("show", index=index, to=str(shown), faces=self._by_faces)
        return shown

    def _records(self, worker: Worker, index: int) -> list[Record]:
        shown = self._show(worker, index)
        try:
            if shown.stat().st_size > LARGEST_SHOWN:
                limit = f"past {LARGEST_SHOWN >> 20} MB, arguments and results can only be compared exactly"
                raise Rejected("incorrect", f"the results are not identical to the original's; {limit}")
            return relevant(json.loads(anonymous(worker.sandbox, shown.read_text())), self.oracle)
        finally:
            shown.unlink()


def _examples(file: str, faults: Faults, expected: list[Record], actual: list[Record]) -> list[Counterexample]:
    return [Counterexample(file, call, found, expected[call], actual[call]) for call, found in faults.items()]


def _read_faces(worker: Worker) -> Answer:
    worker.ask("faces.prepare")
    return worker.ask("faces.read")


def _replay(worker: Worker, files: list[str], seed: int) -> list[str]:
    worker.ask("take", files=files, seed=seed)
    for index in range(len(files)):
        worker.ask("run", index=index)
    return list(worker.ask("give")["digests"])

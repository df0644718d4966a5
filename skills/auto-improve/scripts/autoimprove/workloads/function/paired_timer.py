"""Two fresh workers taking turns on the same slices, and what each one's turns cost."""

import random
from statistics import median

from autoimprove.process import Cost, system
from autoimprove.stats.estimate import Pair
from autoimprove.workloads.function.result_checker import ResultChecker
from autoimprove.workloads.function.worker import Answer, Worker
from autoimprove.workloads.stopwatch import Stopwatch

OFF_CLOCK_SLACK = 1.5  # decoding and encoding may differ by this factor before the excess is charged


class PairedTimer:
    def __init__(self, workers: tuple[Worker, Worker], checker: ResultChecker, stopwatch: Stopwatch, seed: int) -> None:
        self.workers, self.checker, self.stopwatch, self.seed = workers, checker, stopwatch, seed
        self.loads = [worker.receive() for worker in workers]
        self.turns: list[list[Answer]] = []  # the two answers to each timed slice
        self.transfers: list[list[Answer]] = []  # and to each `take` and `give`
        self.setup = Pair(*self._seconds(self.loads))
        self.peaks = [0, 0]
        self.threaded = False

    def warm_up(self, files: list[str], settling: int = 0) -> None:
        """On every core, to see whether either side can use them. It counts as set-up."""
        if settling:  # these first slices are for a JIT compiler
            self.play(files[:settling], one_by_one=False)
        self.play(files[settling:], one_by_one=True)
        self.stopwatch.warm_up(answer["cost"] for turn in self.turns[settling:] for answer in turn)
        self.stopwatch.delegates |= any(answer["waited"] for answer in self.turns[-1])
        spent = [self._seconds(answers) for answers in self.turns + self.transfers]
        self.setup = Pair(*map(sum, zip(self.setup[:2], *spent, strict=True)))
        self.turns, self.transfers = [], []
        self.threaded |= self.stopwatch.parallel or self.stopwatch.delegates
        if self.threaded:
            for worker in self.workers:
                worker.child.adopt_strays()

    def time(self, files: list[str]) -> Pair:
        """Total seconds for each side."""
        if (core := self.stopwatch.pick_core()) is not None:
            for worker in self.workers:
                system.pin(worker.child.pid, [core])
        # With threads about, results are collected after every slice, before anything can finish late.
        self.play(files, one_by_one=self.threaded)
        # A wait that a worker does not own up to still shows in the harness's clock.
        gaps = [
            median(turn[side]["cost"].own / (turn[side]["cost"].cpu or 1) for turn in self.turns) for side in (0, 1)
        ]
        on_clock = [self._seconds(turn, waiting=gaps[1] > 1.25 * gaps[0]) for turn in self.turns]
        # What the worker's own loop and messages cost, which would dilute a gain on a very short function.
        overhead = min(self._seconds([self.workers[0].ask("run", index=-1)])[0] for _ in range(3))
        totals = [max(sum(side) - overhead * len(side), sum(side) / 10) for side in zip(*on_clock, strict=True)]
        off_clock = [sum(side) for side in zip(*map(self._seconds, self.transfers), strict=True)]
        lazy = any(answer.get("lazy") for answers in self.transfers for answer in answers)
        slack = 0.0 if lazy else 1.0 if self.threaded else OFF_CLOCK_SLACK
        # Threads may start late. In totals, since one odd reading among thousands would pass for them.
        costs = [[turn[side]["cost"] for turn in self.turns] for side in (0, 1)]
        self.stopwatch.warm_up(Cost(*map(sum, zip(*side, strict=True))) for side in costs)
        return Pair(*(totals[side] + max(0.0, off_clock[side] - slack * off_clock[1 - side]) for side in (0, 1)))

    def play(self, files: list[str], one_by_one: bool, memory: bool = False) -> None:
        for batch in [[file] for file in files] if one_by_one else [files]:
            self.transfers.append(self._both("take", files=batch, seed=self.seed))
            for index in range(len(batch)):
                self.turns.append(self._weigh(index) if memory else self._both("run", index=index))
            given = self._both("give")
            self.transfers.append(given)
            self.threaded |= any(answer.get("threads") for turn in self.turns[-len(batch) :] for answer in turn)
            self.checker.check(batch, self.seed, [answer.get("digests", []) for answer in given], self.workers[0])

    def _both(self, do: str, **details: object) -> list[Answer]:
        answers = {side: self.workers[side].ask(do, **details) for side in random.sample((0, 1), 2)}
        return [answers[0], answers[1]]

    def _weigh(self, index: int) -> list[Answer]:
        for worker in self.workers:
            system.forget_peak(worker.child.pid)
            worker.child.peak_bytes = 0
        answers = self._both("run", index=index)
        self.peaks = [
            max(peak, worker.child.measure_memory()) for peak, worker in zip(self.peaks, self.workers, strict=True)
        ]
        return answers

    def _seconds(self, answers: list[Answer], waiting: bool = False) -> list[float]:
        """CPU time, which other programs cannot inflate, unless either side slept or waited for something."""
        if waiting or self.stopwatch.parallel or any(answer.get("waited", True) for answer in answers):
            return [self.stopwatch.seconds(answer["cost"]) for answer in answers]
        return [answer["cost"].cpu for answer in answers]

"""Two fresh workers taking turns on the same slices, and what each one's turns cost."""

import random
from statistics import median

from autoimprove.process import Cost, system
from autoimprove.stats.estimate import Pair
from autoimprove.workloads.function import jit
from autoimprove.workloads.function.result_checker import ResultChecker
from autoimprove.workloads.function.worker import Answer, Worker
from autoimprove.workloads.stopwatch import Stopwatch

OFF_CLOCK_SLACK = 1.5  # decoding and encoding may differ by this factor before the excess is charged
HIDDEN_WAIT = 1.25  # time over CPU time differs by less than this factor between two workers that do not wait
LEAST_SHARE = 0.1  # of a total that survives taking off the overhead, so that a noisy overhead cannot zero it
LEAST_MEMORY = 2**20  # bytes; two processes that do the same can differ by a good part of this
SIDES = (0, 1)  # the incumbent and the candidate


class PairedTimer:
    def __init__(self, workers: tuple[Worker, Worker], checker: ResultChecker, stopwatch: Stopwatch, seed: int) -> None:
        self.workers, self.checker, self.stopwatch, self.seed = workers, checker, stopwatch, seed
        self.loads = [worker.receive() for worker in workers]
        self.turns: list[list[Answer]] = []  # the two answers to each timed slice
        self.transfers: list[list[Answer]] = []  # and to each `take` and `give`
        self.readings: list[list[Answer]] = []  # and to each reading of lazy results
        self.setup = Pair(*self._seconds(self.loads))
        self.peaks = [LEAST_MEMORY, LEAST_MEMORY]  # bytes above the loaded interpreter and the inputs
        self.threaded = False

    def warm_jit(self, files: list[str], calls: int) -> None:
        """It counts as set-up, by CPU time, since the second answer waits for the first."""
        before, after = (answer["cost"].cpu for answer in jit.warm(self.workers, files, calls))
        self.setup = Pair(self.setup.before + before, self.setup.after + after)

    def warm_up(self, files: list[str]) -> None:
        """On every core, to see whether either side can use them. It counts as set-up."""
        self.play(files, one_by_one=True)
        self.stopwatch.warm_up(answer["cost"] for turn in self.turns for answer in turn)
        self.stopwatch.delegates |= any(answer["waited"] for answer in self.turns[-1])
        before, after = self._totals(self.turns + self.transfers)
        self.setup = Pair(self.setup.before + before, self.setup.after + after)
        self.turns, self.transfers, self.readings = [], [], []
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
        on_clock = self._less_overhead(self._totals(self.turns, self._candidate_hides_a_wait()))
        moved = self._work_moved_off_clock()
        deferred = self._work_left_to_the_reader()
        self._notice_late_threads()
        return Pair(*(on_clock[side] + moved[side] + deferred[side] for side in SIDES))

    def _candidate_hides_a_wait(self) -> bool:
        """A worker reports its own waits, and could lie. They still show in the harness's clock."""
        incumbent, candidate = (median(cost.own / (cost.cpu or 1) for cost in self._costs(side)) for side in SIDES)
        return candidate > HIDDEN_WAIT * incumbent

    def _less_overhead(self, totals: list[float]) -> list[float]:
        """The worker's own loop and messages would dilute a gain on a very short function."""
        empty_turns = [self.workers[0].ask("run", index=-1) for _ in range(3)]
        overhead = len(self.turns) * min(self._seconds([answer])[0] for answer in empty_turns)
        return [max(total - overhead, total * LEAST_SHARE) for total in totals]

    def _work_moved_off_clock(self) -> list[float]:
        """A side pays for taking longer than the other to hand over, since a result can put work off until then."""
        if any(answer.get("lazy") for answers in self.transfers for answer in answers):
            slack = 0.0  # reading such a result runs the side's own code, so all of it counts
        elif self.threaded:
            slack = 1.0
        else:
            slack = OFF_CLOCK_SLACK
        return self._excess(self.transfers, slack)

    def _work_left_to_the_reader(self) -> list[float]:
        """A private field that became lazy is paid for when the result's public attributes are read."""
        return self._excess(self.readings, slack=1.0)

    def _excess(self, steps: list[list[Answer]], slack: float) -> list[float]:
        totals = self._totals(steps)
        return [max(0.0, totals[side] - slack * totals[1 - side]) for side in SIDES]

    def _notice_late_threads(self) -> None:
        """Threads may start after the warm-up. Totals are used, since one odd turn in thousands would pass for them."""
        self.stopwatch.warm_up(Cost(*map(sum, zip(*self._costs(side), strict=True))) for side in SIDES)

    def play(self, files: list[str], one_by_one: bool, memory: bool = False) -> None:
        if memory:  # a peak that was moved to import is over before the first call
            self._note_peaks(min(worker.child.measure_memory() for worker in self.workers))
        for batch in [[file] for file in files] if one_by_one else [files]:
            self.transfers.append(self._both("take", files=batch, seed=self.seed))
            for index in range(len(batch)):
                self.turns.append(self._weigh(index) if memory else self._both("run", index=index))
            given = self._both("give")
            self.transfers.append(given)
            self.threaded |= any(answer.get("threads") for turn in self.turns[-len(batch) :] for answer in turn)
            digests = [answer.get("digests", []) for answer in given]
            if reading := self.checker.check(batch, self.seed, digests, self.workers[0]):
                self.readings.append(reading)
                if not any(answer.get("lazy") for answer in given):
                    self.transfers.pop()  # other private fields take other times to digest, which no caller pays

    def _both(self, do: str, **details: object) -> list[Answer]:
        answers = {side: self.workers[side].ask(do, **details) for side in random.sample(SIDES, 2)}
        return [answers[0], answers[1]]

    def _weigh(self, index: int) -> list[Answer]:
        for worker in self.workers:
            system.forget_peak(worker.child.pid)
            worker.child.peak_bytes = 0
        # Both sides start from the lighter one, so that what a side holds from import or earlier calls counts too.
        loaded = min(worker.child.measure_memory() for worker in self.workers)
        answers = self._both("run", index=index)
        self._note_peaks(loaded)
        return answers

    def _note_peaks(self, floor: int) -> None:
        added = [worker.child.measure_memory() - floor for worker in self.workers]
        self.peaks = [max(self.peaks[side], added[side]) for side in SIDES]

    def _costs(self, side: int) -> list[Cost]:
        return [turn[side]["cost"] for turn in self.turns]

    def _totals(self, steps: list[list[Answer]], waiting: bool = False) -> list[float]:
        seconds = [self._seconds(answers, waiting) for answers in steps]
        return [sum(both[side] for both in seconds) for side in SIDES]

    def _seconds(self, answers: list[Answer], waiting: bool = False) -> list[float]:
        """CPU time, which other programs cannot inflate, if it is known that neither side waited for anything."""
        waited = waiting or not system.LINUX_TIMING or any(answer.get("waited", True) for answer in answers)
        if waited or self.stopwatch.parallel:
            return [self.stopwatch.seconds(answer["cost"]) for answer in answers]
        return [answer["cost"].cpu for answer in answers]

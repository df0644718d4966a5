"""Set up each pair of workers for a function: how many inputs, in slices of what size."""

import contextlib
import functools
import math
import random
import time

from autoimprove.files import digest_of_file
from autoimprove.stats.estimate import Pair
from autoimprove.version import Version
from autoimprove.workloads.base import Evidence, Trial, Workload
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function import jit, runtimes
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.paired_timer import PairedTimer
from autoimprove.workloads.function.result_checker import ResultChecker
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.stopwatch import Stopwatch

# A slice of calls is long enough to hide the cost of waking a worker, and short enough that both sides see the same
# load. The first is aimed at for the faster side, and the second allowed for the slower.
SHORTEST_SLICE, LONGEST_SLICE = 0.001, 0.02
SLICES, PAIR_SECONDS = 24, 0.1  # for one pair of workers: about as long as they take to start
MEMORY_SLICES = 6  # a peak has little noise
RESIZE = (0.4, 4)  # a trial whose slices were this far from the right size is run again
VERIFY_SECONDS = 2.0  # for a try
VERIFY_SLICES = 100  # each is a file, so more inputs make longer slices
HOLDOUT_SCALE = 5  # times as many inputs, and as long
RECALIBRATE = (0.7, 1.4)  # a smaller change in the time of a call is not worth a write to the store


class FunctionWorkload(Workload):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.input_generator = InputGenerator(self.judge_sandbox)
        self.function = self.brief.workload.function
        self.language = runtimes.language_of(self.function)
        self._call_seconds: dict[str, float] = {}
        if self.brief.workload.record:
            from autoimprove.workloads.function import recording  # most runs never need it

            self.generator = recording.generator(context)

    def close(self) -> None:
        self.input_generator.close()

    def learn_warm_up(self) -> list[str]:
        calibration = self.context.calibration
        if self.language == "node" and not calibration.warm_up.is_set():
            seed, original = fresh_seed(), self.context.original
            files = self.request_inputs(seed, jit.POOL_CALLS, 1, jit.POOL_SECONDS).receive()["files"]
            with contextlib.ExitStack() as stack:
                workers = self._start_workers(stack, (original, original), seed)
                for worker in workers:
                    worker.receive()
                warm_up, self._call_seconds[original.id] = jit.learn(workers, files)
            calibration.warm_up.set(warm_up)
        return [] if calibration.warm_up.get().level else [jit.NOT_LEVEL]

    def trial(self, incumbent: Version, candidate: Version, seed: int, metric: str = "time") -> Trial:
        calls, slices = self._plan(incumbent, candidate)
        if metric == "memory":
            return self._pair((incumbent, candidate), seed, calls, min(slices, MEMORY_SLICES), memory=True)
        trial = self._pair((incumbent, candidate), seed, calls, slices)
        if trial.values["time"].after > 2 * trial.values["time"].before:
            return trial  # it may hold a rare, very slow input, which must count
        better_calls, _ = self._plan(incumbent, candidate)
        if not RESIZE[0] < better_calls / calls < RESIZE[1] and trial.inputs == calls * slices:
            return self.trial(incumbent, candidate, fresh_seed())
        return trial

    def verify(self, incumbent: Version, candidate: Version, seen: int) -> list[Trial]:
        scale = HOLDOUT_SCALE if self.context.holdout else 1
        until = time.monotonic() + VERIFY_SECONDS * scale
        trials = [] if self._seconds(incumbent) else [self.trial(incumbent, candidate, fresh_seed())]
        while (wanted := self.brief.oracle.checks * scale - seen - sum(trial.inputs for trial in trials)) > 0:
            left = until - time.monotonic()
            affordable = int(left / (self._seconds(incumbent) + self._seconds(candidate)))
            if affordable < 1 and (seen or trials):
                break
            wanted = max(1, min(wanted, affordable))
            calls = max(self._plan(incumbent, candidate)[0], wanted // VERIFY_SLICES)
            trials.append(self._pair((incumbent, candidate), fresh_seed(), calls, math.ceil(wanted / calls), left))
        return trials

    def challenge(self, candidate: Version) -> Evidence:
        # Imported here, so that a candidate that loses does not pay for it.
        from autoimprove.workloads import second_core
        from autoimprove.workloads.function import comparison, growth
        from autoimprove.workloads.search import functions

        def check_growth(context: Context) -> Evidence:
            if context is self.context:
                return growth.check(self.input_generator, self.generator, candidate)
            with contextlib.closing(FunctionWorkload(context)) as other:
                return growth.check(other.input_generator, other.generator, candidate)

        with second_core.meanwhile(self.context, check_growth) as grown:
            sequences = comparison.check_sequences(self.input_generator, self.generator, candidate)
            return sequences + functions.check(self.input_generator, self.generator, candidate) + grown()

    def _seconds(self, version: Version) -> float:
        """Of one call; the latest version's if this one has not run yet, and 0 if none has."""
        return self._call_seconds.get(version.id) or self.context.calibration.call_seconds.get()

    def _plan(self, *versions: Version) -> tuple[int, int]:
        """Calls per slice, and slices."""
        fast, slow = sorted(map(self._seconds, versions))
        if not fast:
            return 1, 1
        aim = SHORTEST_SLICE * runtimes.SLICE_STRETCH[self.language]
        calls = max(1, round(min(aim / fast, LONGEST_SLICE / slow)))
        return calls, max(1, min(SLICES, round(PAIR_SECONDS / (calls * slow))))

    def request_inputs(self, seed: int, calls: int, slices: int, seconds: float) -> Worker:
        return self.input_generator.request(self.generator, seed, calls, slices, seconds)

    def input_digests(self, count: int, seconds: float) -> list[str]:
        self.input_generator.dismiss()  # a generator with a fixed seed of its own repeats only in a new process
        files = self.request_inputs(fresh_seed(), 1, count, seconds).receive()["files"]
        return list(map(digest_of_file, files))

    def _start_workers(
        self, stack: contextlib.ExitStack, versions: tuple[Version, Version], seed: int, memory: bool = False
    ) -> list[Worker]:
        for sandbox, version in zip(self.sandboxes, versions, strict=True):
            sandbox.hold(version)
        workers = {  # in random order, since it decides which core each gets where they cannot be pinned
            side: stack.enter_context(Worker(self.sandboxes[side], self.language, seed, self.function, memory))
            for side in random.sample((0, 1), 2)
        }
        return [workers[0], workers[1]]

    def _pair(
        self,
        versions: tuple[Version, Version],
        seed: int,
        calls: int,
        slices: int,
        seconds: float = PAIR_SECONDS,
        memory: bool = False,
    ) -> Trial:
        stopwatch = self.stopwatches.setdefault((versions[0].id, versions[1].id), Stopwatch(self.context.lane))
        warming = 0 if memory else _warming_slices(slices, stopwatch)
        has_jit = self.language == "node" and not memory
        pool = jit.pool_slices(min(slices, SLICES), self._seconds(versions[0])) if has_jit else 0
        with contextlib.ExitStack() as stack:
            try:
                ours, theirs = self._start_workers(stack, versions, seed, memory)
                input_generator = self.request_inputs(
                    seed, calls, pool + warming + slices, seconds * (1 + pool / slices)
                )

                @functools.cache
                def original() -> Worker:
                    if versions[0] == self.context.original:
                        return ours
                    worker = stack.enter_context(Worker(self.judge_sandbox, self.language, seed, self.function))
                    worker.receive()
                    return worker

                timer = PairedTimer(
                    (ours, theirs),
                    ResultChecker(self.input_generator, self.generator, theirs, original),
                    stopwatch,
                    seed,
                )
                made = input_generator.receive()
            except BaseException:
                self.input_generator.dismiss()  # its answer is still on the way
                raise
            # What a slow generator could not make comes out of the pool, which the warm-up goes round anyway.
            if pool and (lacking := pool + warming + slices - len(made["files"])):
                pool, warming = min(max(1, pool - lacking), len(made["files"]) - 1), min(1, warming)
            untimed = min(pool + warming, len(made["files"]) - 1)
            files = made["files"][untimed:]
            inputs = sum(made["counts"][untimed:])
            if memory:
                timer.play(files, one_by_one=True, memory=True)
                return Trial({"memory": Pair(*timer.peaks)}, inputs)
            if pool:
                learnt = 0 if self.context.strict else self.context.calibration.warm_up.get().calls
                timer.warm_jit(made["files"][:pool], max(learnt, sum(made["counts"][:pool])))
            if untimed > pool:
                timer.warm_up(made["files"][pool:untimed])
            total = timer.time(files)
        each = Pair(total.before / inputs, total.after / inputs, inputs)
        self._call_seconds |= {versions[1].id: each.after, versions[0].id: each.before}
        if not RECALIBRATE[0] < self.context.calibration.call_seconds.get() / each.before < RECALIBRATE[1]:
            self.context.calibration.call_seconds.set(each.before)
        return Trial({"time": each}, inputs, timer.setup)


def _warming_slices(slices: int, stopwatch: Stopwatch) -> int:
    """Few slices mean long calls, which need no warming, except once to see whether they use several cores."""
    if slices > 4:
        return 2
    return 1 if slices > 1 or not stopwatch.warm else 0

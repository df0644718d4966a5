"""The workload that is a whole command, in any language: both sides on one input, and who is right."""

import functools
import random
import re
import shutil
import time

from autoimprove.brief import Oracle
from autoimprove.errors import Failure, Rejected
from autoimprove.files import digest_of_file
from autoimprove.stats.estimate import Pair
from autoimprove.version import Version
from autoimprove.wording import clip
from autoimprove.workloads.base import Evidence, Trial, Workload
from autoimprove.workloads.command import outputs
from autoimprove.workloads.command.runner import CommandRun, Runner
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.sandbox import Sandbox
from autoimprove.workloads.stopwatch import Stopwatch, lone_seconds

VERIFY_INPUTS, VERIFY_SECONDS = 30, 1.0  # for a try, unless `oracle.checks` says; the holdout gets four times both
SHRINK_SECONDS = 1.0
# How runtimes report a failure that the program did not mean.
ACCIDENT = re.compile(r"^Traceback \(most|panic|^\s+at .+:\d+|Segmentation fault|^Exception in", re.M)


class CommandWorkload(Workload):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.runner = Runner(context)
        self._varying_files = context.state.cell("varying_files", list[str], [])
        self._original_sandbox = Sandbox(context, "o")

    @functools.cached_property
    def _input_generator(self) -> InputGenerator:
        return InputGenerator(self.judge_sandbox)

    def close(self) -> None:
        if "_input_generator" in self.__dict__:
            self._input_generator.close()
        shutil.rmtree(self.runner.scratch, ignore_errors=True)

    def trial(self, incumbent: Version, candidate: Version, seed: int, metric: str = "time") -> Trial:
        versions = incumbent, candidate
        stopwatch = self.stopwatches.setdefault((incumbent.id, candidate.id), Stopwatch(self.context.lane))
        timed = metric == "time" and metric not in self.runner.printed
        if timed and not stopwatch.warm:
            stopwatch.warm_up([run.result.cost for run in self._run_both(versions, fresh_seed(), metric, None)])
        runs = self._run_both(versions, seed, metric, stopwatch.pick_core() if timed else None)
        before, after = (
            {"time": stopwatch.seconds(run.result.cost), **self.runner.numbers(sandbox, run)}
            for sandbox, run in zip(self.sandboxes, runs, strict=True)
        )
        return Trial({name: Pair(before[name], after[name]) for name in before})

    def alone(self, version: Version, seed: int, side: int = 1) -> dict[str, float]:
        """The numbers of one checked run, for judges that cannot afford a partner."""
        self.runner.make_input(self.judge_sandbox, self.generator, seed)
        run = self.runner.run(self.sandboxes[side], version, seed, memory="memory" in self.brief.guards)
        seconds = lone_seconds(run.result.cost)
        numbers = {"time": seconds, **self.runner.numbers(self.sandboxes[side], run)}
        if side == 1:
            self._check(version, run, seed)
        return numbers | {"run seconds": seconds}  # whatever the command prints as `time`

    def verify(self, incumbent: Version, candidate: Version, seen: int) -> list[Trial]:
        stated = self.brief.oracle.checks != Oracle().checks
        scale, began = 4 if self.context.holdout else 1, time.monotonic()
        wanted = (self.brief.oracle.checks if stated else VERIFY_INPUTS) * scale if self.generator else 1
        trials: list[Trial] = []
        while (done := seen + len(trials)) < wanted:
            if not stated and done >= 5 and time.monotonic() - began > VERIFY_SECONDS * scale:
                break
            trials.append(self.trial(incumbent, candidate, fresh_seed(), self.brief.metric.label))
        return trials

    def challenge(self, candidate: Version) -> Evidence:
        from autoimprove.workloads.command import growth

        def difference(expected: CommandRun, actual: CommandRun, seed: int) -> str | None:
            if self._difference(expected, actual, self.brief.oracle.tolerance):
                self._set_aside_logs(expected, actual, seed)
            return self._difference(expected, actual, self.brief.oracle.tolerance)

        return growth.check(self.runner, self.judge_sandbox, self.generator, candidate, difference)

    def check_input(self, candidate: Version, text: bytes) -> bool:
        """Compare on a searched input, strictly contained. False if it does not bind. Raises Rejected."""
        ours, theirs = self._strict_sandboxes
        self.runner.scratch.mkdir(parents=True, exist_ok=True)
        self.runner.input.write_bytes(text)
        seed = fresh_seed()
        ours.patience = SHRINK_SECONDS + 4 * (self.context.calibration.step_seconds.get("workload") or 0)
        try:
            expected = self.runner.run(ours, self.context.original, seed)
        except Failure:
            return False
        if expected.result.code and (not 0 < expected.result.code < 126 or ACCIDENT.search(expected.tail)):
            return False
        self._arbitrate(candidate, expected, self.runner.run(theirs, candidate, seed), seed)
        return True

    @functools.cached_property
    def _strict_sandboxes(self) -> tuple[Sandbox, Sandbox]:
        return Sandbox(self.context, "a", strict=True), Sandbox(self.context, "b", strict=True)

    def input_digests(self, count: int, seconds: float) -> list[str]:
        """Of so many fresh inputs, or of fewer when the seconds are up."""
        made: list[str] = []
        until = time.monotonic() + seconds
        while len(made) < 2 or (len(made) < count and time.monotonic() < until):
            self.runner.make_input(self.judge_sandbox, self.generator, fresh_seed())
            made.append(digest_of_file(self.runner.input))
        return made

    def observe(self) -> outputs.CommandOutputs:
        """What the original makes of one fresh input, which is left in the runner's `input`."""
        seed = fresh_seed()
        self.runner.make_input(self.judge_sandbox, self.generator, seed)
        outcome = self.runner.run(self.sandboxes[0], self.context.original, seed).outcome
        if outcome.files.get("{input}", outputs.MISSING).digest == outputs.Output.read(self.runner.input).digest:
            del outcome.files["{input}"]
        return outcome

    def _run_both(
        self, versions: tuple[Version, Version], seed: int, metric: str, core: int | None
    ) -> list[CommandRun]:
        self.runner.make_input(self.judge_sandbox, self.generator, seed)
        runs = {
            side: self.runner.run(self.sandboxes[side], versions[side], seed, core, metric == "memory")
            for side in random.sample((0, 1), 2)
        }
        self.runner.numbers(self.sandboxes[1], runs[1])  # a missing measurement is named before a wrong result
        self._check(versions[1], runs[1], seed, (versions[0], runs[0]))
        return [runs[0], runs[1]]

    def _check(
        self, candidate: Version, run: CommandRun, seed: int, partner: tuple[Version, CommandRun] | None = None
    ) -> None:
        """Agreeing exactly with the incumbent is enough; any disagreement goes to the original."""
        oracle, original = self.brief.oracle, self.context.original
        if partner and partner[0] == original:
            self._arbitrate(candidate, partner[1], run, seed)
        elif self._difference(partner[1], run, None) if partner else oracle.compares:
            self._arbitrate(candidate, self.runner.run(self._original_sandbox, original, seed), run, seed)
        if oracle.properties and not run.result.code:
            given, printed = outputs.Output.read(self.runner.input), run.outcome.stdout
            if not (given.whole and printed.whole):
                raise Rejected("incorrect", f"`properties` takes inputs and outputs to {outputs.KEPT_BYTES >> 20} MB")
            if broken := self._input_generator.check_text(given.text, printed.text):
                shown = f"input:  {clip(repr(given.text))}\noutput: {clip(repr(printed.text))}"
                raise Rejected("incorrect", f"{shown}\n{broken}")

    def _difference(self, expected: CommandRun, actual: CommandRun, tolerance: float | None) -> str | None:
        if not self.brief.oracle.compares:
            return outputs.exit_difference(expected.outcome, actual.outcome)
        # Files that only the candidate writes, such as a cache, are swept and so are its own business.
        files = {*expected.outcome.files, *(actual.outcome.files if self.runner.declared else ())}
        files -= set(self._varying_files.get())
        return outputs.difference(expected.outcome, actual.outcome, sorted(files), self.runner.printed, tolerance)

    def _set_aside_logs(self, expected: CommandRun, actual: CommandRun, seed: int) -> None:
        """A file that the original does not write the same way twice is no part of its result."""
        first, tolerance = expected.outcome, self.brief.oracle.tolerance
        disputed = set(outputs.differing_files(first, actual.outcome, tolerance))
        if disputed and self.runner.declared is None:
            again = self.runner.run(self._original_sandbox, self.context.original, seed).outcome
            known = set(self._varying_files.get())
            if found := set(outputs.differing_files(first, again, tolerance)) - known:
                self.context.say(f"not compared, since it differs from run to run: {', '.join(sorted(found))}")
                self._varying_files.set(sorted(known | found))

    def _arbitrate(self, candidate: Version, expected: CommandRun, actual: CommandRun, seed: int) -> None:
        tolerance = self.brief.oracle.tolerance
        if self._difference(expected, actual, tolerance):
            self._set_aside_logs(expected, actual, seed)
        if not self._difference(expected, actual, tolerance):
            return
        if candidate != self.context.original:
            expected, actual = self._shrink(candidate, expected, actual, seed)
        crashed = actual.result.code and not expected.result.code
        given = f"input: {clip(repr(outputs.Output.read(self.runner.input).text))}" if self.generator else ""
        lines = [given, self._difference(expected, actual, tolerance), actual.result.tail if crashed else ""]
        raise self.sandboxes[1].fault("crashed" if crashed else "incorrect", "\n".join(filter(None, lines)))

    def _shrink(
        self, candidate: Version, expected: CommandRun, actual: CommandRun, seed: int
    ) -> tuple[CommandRun, CommandRun]:
        """Halve the input for as long as the two still disagree in the same way."""
        until, source = time.monotonic() + SHRINK_SECONDS, self.runner.input
        best = source.read_bytes() if source.stat().st_size < outputs.KEPT_BYTES else b""
        options, sides = outputs.halves(best), (self.context.original, candidate)
        for sandbox in self.sandboxes:  # a cut input may be one on which either side hangs
            sandbox.patience = SHRINK_SECONDS + 4 * expected.result.cost.wall
        while options and time.monotonic() + 2 * expected.result.cost.wall < until:
            source.write_bytes(smaller := options.pop(0))
            try:
                ours, theirs = (self.runner.run(*side, seed) for side in zip(self.sandboxes, sides, strict=True))
            except (Rejected, Failure):
                break
            alike = (ours.result.code, theirs.result.code) == (expected.result.code, actual.result.code)
            if alike and self._difference(ours, theirs, self.brief.oracle.tolerance):
                best, expected, actual, options = smaller, ours, theirs, outputs.halves(smaller)
        for sandbox in self.sandboxes:
            sandbox.patience = None
        if best:
            source.write_bytes(best)
        return expected, actual

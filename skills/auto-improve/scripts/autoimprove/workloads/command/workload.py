"""The workload that is a whole command, in any language: both sides on one input, and who is right."""

import functools
import random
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
from autoimprove.workloads.command.output_checker import OutputChecker
from autoimprove.workloads.command.runner import NOT_STARTED, CommandRun, Runner
from autoimprove.workloads.compare.files import KEPT_BYTES, contents
from autoimprove.workloads.compare.texts import STACK_TRACE
from autoimprove.workloads.compare.variation import Variation
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.stopwatch import Stopwatch, lone_seconds

VERIFY_INPUTS, VERIFY_SECONDS = 30, 1.0  # for a try, unless `oracle.checks` says; the holdout gets four times both
SEARCH_PATIENCE = 1.0  # seconds, beside four usual runs, since the original may hang on a searched input


class CommandWorkload(Workload):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.runner = Runner(context)
        self.checker = OutputChecker(self.runner)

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
        from autoimprove.workloads.search import commands

        def difference(expected: CommandRun, actual: CommandRun, seed: int) -> str | None:
            found = self._strict_checker.fault(candidate, expected, actual, seed)
            return found and self.checker.describe(found)

        evidence = commands.check(self, candidate)
        evidence += growth.check(self.runner, self.judge_sandbox, self.generator, candidate, difference)
        if self.brief.oracle.compares:
            evidence.checked += ["exit code, output, standard error and files", *Variation(self.context).left_out()]
        return evidence

    def check_input(self, candidate: Version, text: bytes) -> bool:
        """Compare on a searched input, strictly contained. False if it does not bind. Raises Rejected."""
        checker, seed = self._strict_checker, fresh_seed()
        self.runner.scratch.mkdir(parents=True, exist_ok=True)
        self.runner.input.write_bytes(text)
        usual = self.context.calibration.step_seconds.get("workload") or 0
        checker.sandboxes[0].patience = SEARCH_PATIENCE + 4 * usual
        try:
            expected = checker.run_original(seed)
        except Failure:
            return False
        if expected.result.code and (not 0 < expected.result.code < NOT_STARTED[0] or STACK_TRACE.search(expected.log)):
            return False
        checker.check(candidate, expected, self.runner.run(checker.sandboxes[1], candidate, seed), seed)
        return True

    @functools.cached_property
    def _strict_checker(self) -> OutputChecker:
        return OutputChecker(self.runner, strict=True)

    def input_digests(self, count: int, seconds: float) -> list[str]:
        """Of so many fresh inputs, or of fewer when the seconds are up."""
        made: list[str] = []
        until = time.monotonic() + seconds
        while len(made) < 2 or (len(made) < count and time.monotonic() < until):
            self.runner.make_input(self.judge_sandbox, self.generator, fresh_seed())
            made.append(digest_of_file(self.runner.input))
        return made

    def run_fresh(self) -> CommandRun:
        """The original on one fresh input, which is left in the runner's `input` and is no part of the outcome."""
        seed = fresh_seed()
        self.runner.make_input(self.judge_sandbox, self.generator, seed)
        run = self.runner.run(self.sandboxes[0], self.context.original, seed)
        if run.outcome.files.get("{input}") == contents({"": self.runner.input}, str)[""]:
            del run.outcome.files["{input}"]
        return run

    def observe(self) -> outputs.CommandOutputs:
        return self.run_fresh().outcome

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
        oracle = self.brief.oracle
        if partner and partner[0] == self.context.original:
            self.checker.check(candidate, partner[1], run, seed)
        elif (partner and self.checker.difference(partner[1], run, exact=True)) or (not partner and oracle.compares):
            self.checker.check(candidate, self.checker.run_original(seed), run, seed)
        if oracle.properties and not run.result.code:
            given, printed = outputs.Output.read(self.runner.input), run.outcome.stdout
            if not (given.whole and printed.whole):
                raise Rejected("incorrect", f"`properties` takes inputs and outputs to {KEPT_BYTES >> 20} MB")
            if broken := self._input_generator.check_text(given.text, printed.text):
                shown = f"input:  {clip(repr(given.text))}\noutput: {clip(repr(printed.text))}"
                raise Rejected("incorrect", f"{shown}\n{broken}")

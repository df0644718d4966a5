"""The workload that is a whole command, in any language."""

import functools
import random
import shlex
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from autoimprove import process
from autoimprove.brief.schema import FILE_METRICS, RUN_METRICS
from autoimprove.errors import Failure
from autoimprove.judges import outputs, plain, readings
from autoimprove.judges.base import Rejected, Setting, fresh_seed
from autoimprove.judges.function.author import Author
from autoimprove.judges.site import Site
from autoimprove.judges.stopwatch import Stopwatch
from autoimprove.judges.workload import Trial, Workload
from autoimprove.stats.estimate import Pair
from autoimprove.version import Version

VERIFY_INPUTS, VERIFY_SECONDS = 30, 1.0  # for a try; the holdout gets four times both


class Run(NamedTuple):
    result: process.Result
    outcome: outputs.Outcome


class CommandWorkload(Workload):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._scratch = setting.frozen.workspace / f"{setting.lane}-command"
        self._input = self._scratch / "input"
        self._printed = [name for name in self.brief.guards if name not in (*FILE_METRICS, *RUN_METRICS)]
        self._printed += filter(None, [self.brief.metric.printed])

    @functools.cached_property
    def _author(self) -> Author:
        return Author(self.judge_site)

    def close(self) -> None:
        if "_author" in self.__dict__:
            self._author.close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def trial(self, incumbent: Version, candidate: Version, seed: int, metric: str = "time") -> Trial:
        versions = incumbent, candidate
        stopwatch = self.stopwatches.setdefault((incumbent.id, candidate.id), Stopwatch(self.setting.lane))
        timed = metric == "time" and metric not in self._printed
        if timed and not stopwatch.warm:
            stopwatch.warm_up([run.result.cost for run in self._run_both(versions, fresh_seed(), metric, None)])
        runs = self._run_both(versions, seed, metric, stopwatch.pick_core() if timed else None)
        before, after = (self._numbers(site, run, stopwatch) for site, run in zip(self.sites, runs, strict=True))
        return Trial({name: Pair(before[name], after[name]) for name in before})

    def alone(self, version: Version, seed: int, side: int = 1) -> dict[str, float]:
        """The numbers of one checked run, for judges that cannot afford a partner."""
        self.make_input(seed)
        run = self._run(self.sites[side], version, seed, watch_memory="memory" in self.brief.guards)
        if side == 1:
            self._check(version, run, seed)
        return self._numbers(self.sites[side], run, Stopwatch(self.setting.lane))

    def verify(self, incumbent: Version, candidate: Version, seen: int) -> list[Trial]:
        if seen and (self.brief.metric.printed or not self.generator):
            return []
        scale, began = 4 if self.setting.holdout else 1, time.monotonic()
        trials: list[Trial] = []
        while seen + len(trials) < (VERIFY_INPUTS * scale if self.generator else 1):
            trials.append(self.trial(incumbent, candidate, fresh_seed()))
            if time.monotonic() - began > VERIFY_SECONDS * scale and seen + len(trials) >= 5:
                break
        return trials

    def make_input(self, seed: int) -> Path:
        self._scratch.mkdir(parents=True, exist_ok=True)
        self._input.write_bytes(b"")
        if self.generator:
            self.judge_site.hold(self.setting.original, self.setting.holdout)
            result = self.judge_site.run(self.generator, seed, "inputs", stdout=self._input)
            if not result.ok:
                raise self.judge_site.fault("crashed", f"`{self.generator}` failed:\n{result.tail}")
        return self._input

    def _run_both(self, versions: tuple[Version, Version], seed: int, metric: str, core: int | None) -> list[Run]:
        self.make_input(seed)
        for site, version in zip(self.sites, versions, strict=True):
            site.hold(version)  # both are built before either is timed
        order = random.sample((0, 1), 2)
        runs = {side: self._run(self.sites[side], versions[side], seed, core, metric == "memory") for side in order}
        if versions[0] == versions[1] == self.setting.original:
            outputs.learn(self.setting.memo, runs[0].outcome, runs[1].outcome)
        self._check(versions[1], runs[1], seed, (versions[0], runs[0]))
        return [runs[0], runs[1]]

    def _run(self, site: Site, version: Version, seed: int, core: int | None = None, watch_memory: bool = False) -> Run:
        site.hold(version)
        # The same path for every side, since many programs print it; a new copy, since some change it.
        given, stdout = self._scratch / "given" / "input", self._scratch / "stdout"
        shutil.rmtree(given.parent, ignore_errors=True)
        given.parent.mkdir()
        shutil.copyfile(self._input, given)
        command = self.brief.workload.command
        stdin = None if "{input}" in command else given
        for placeholder in ('"{input}"', "'{input}'", "{input}"):
            command = command.replace(placeholder, "\0")
        with process.system.on_core(core):
            result = site.run(
                command.replace("\0", shlex.quote(str(given))), seed, "workload", stdin, stdout, watch_memory
            )
        files = {name: site.copy.project / name for name in site.copy.changes()} | {"{input}": given}
        outcome = outputs.Outcome.read(result.code, stdout, files)
        stdout.unlink()  # so that the other side cannot find the answer
        return Run(result, outcome)

    def _numbers(self, site: Site, run: Run, stopwatch: Stopwatch) -> dict[str, float]:
        numbers = {"time": stopwatch.seconds(run.result.cost), "memory": float(run.result.peak_bytes)}
        for name in self._printed:
            try:
                if run.result.code:
                    raise ValueError("the command failed")
                value, unit = readings.read(name, run.outcome.stdout.text)
                if self.setting.memo.get(f"unit:{name}") is None:
                    self.setting.memo[f"unit:{name}"] = unit
                if unit != (usual := self.setting.memo.get(f"unit:{name}")):
                    raise ValueError(f"the unit of `{name}` changed from {usual!r} to {unit!r}")
            except ValueError as error:
                shown = run.result._replace(stdout=run.outcome.stdout.text[-4096:].encode()).tail
                raise site.fault("crashed", f"no measurement: {error}\n{shown}") from None
            numbers[name] = value
        return numbers

    def _check(self, candidate: Version, run: Run, seed: int, partner: tuple[Version, Run] | None = None) -> None:
        """Agreeing with the incumbent is enough; any disagreement goes to the original."""
        oracle, original = self.brief.oracle, self.setting.original
        if self.brief.metric.printed and run.result.code:
            return  # reported as a missing measurement
        if oracle.compares or run.result.code or (partner and partner[1].result.code):
            agrees = partner and not self._difference(partner[1], run, None)
            if partner and partner[0] == original:
                self._arbitrate(candidate, partner[1], run, seed)
            elif not agrees:
                self._arbitrate(candidate, self._run(self.judge_site, original, seed), run, seed)
        if oracle.properties and not run.result.code:
            given = outputs.Output.read(self._input).text
            if broken := self._author.check_text(given, run.outcome.stdout.text):
                raise Rejected("incorrect", f"{broken}\ninput: {plain.clip(repr(given))}")

    def _difference(self, expected: Run, actual: Run, tolerance: float | None) -> str | None:
        names = self.brief.workload.outputs
        files = [*map(self.setting.path, names)] if names is not None else self.setting.memo.get("outputs") or []
        if not self.brief.oracle.compares:
            return outputs.exit_difference(expected.outcome, actual.outcome)
        return outputs.difference(expected.outcome, actual.outcome, ["{input}", *files], self._printed, tolerance)

    def _arbitrate(self, candidate: Version, expected: Run, actual: Run, seed: int) -> None:
        tolerance = self.brief.oracle.tolerance
        if not self._difference(expected, actual, tolerance):
            return
        if candidate != self.setting.original:
            expected, actual = self._shrink(candidate, expected, actual, seed)
        crashed = actual.result.code and not expected.result.code
        given = f"input: {plain.clip(repr(outputs.Output.read(self._input).text))}" if self.generator else ""
        lines = [given, self._difference(expected, actual, tolerance), actual.result.tail if crashed else ""]
        raise self.sites[1].fault("crashed" if crashed else "incorrect", "\n".join(filter(None, lines)))

    def _shrink(self, candidate: Version, expected: Run, actual: Run, seed: int) -> tuple[Run, Run]:
        """Halve the input for as long as the two still disagree in the same way."""
        until = time.monotonic() + 1.0
        best = self._input.read_bytes() if self._input.stat().st_size < outputs.KEPT_BYTES else b""
        options = outputs.halves(best)
        while options and time.monotonic() + 2 * expected.result.cost.wall < until:
            self._input.write_bytes(smaller := options.pop(0))
            try:
                runs = self._run(self.sites[0], self.setting.original, seed), self._run(self.sites[1], candidate, seed)
            except (Rejected, Failure):
                break
            codes = [run.result.code for run in (*runs, expected, actual)]
            if codes[:2] == codes[2:] and self._difference(*runs, self.brief.oracle.tolerance):
                best, (expected, actual), options = smaller, runs, outputs.halves(smaller)
        if best:
            self._input.write_bytes(best)
        return expected, actual

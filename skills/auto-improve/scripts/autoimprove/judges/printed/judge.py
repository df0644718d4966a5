"""Choose the keep rule for a printed number by its noise, which a candidate may change."""

import functools
from collections.abc import Callable

from autoimprove.judges.base import Baseline, Judge, Verdict
from autoimprove.judges.code import CodeJudge
from autoimprove.judges.printed import pinned
from autoimprove.judges.printed.exact import ExactPrintedJudge, Varies
from autoimprove.judges.printed.few_runs import FewRunsJudge
from autoimprove.judges.printed.paired import PairedPrintedJudge
from autoimprove.judges.printed.runs import Noise, NoNoise, PrintedRuns, QuickNoise, SlowNoise
from autoimprove.stats.estimate import Pair
from autoimprove.stats.race import Pace
from autoimprove.version import Version
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.context import fresh_seed


class PrintedJudge(CodeJudge):
    @functools.cached_property
    def workload(self) -> CommandWorkload:
        return CommandWorkload(self.context)

    @functools.cached_property
    def runs(self) -> PrintedRuns:
        return PrintedRuns(self.workload)

    def _rule_for(self, noise: Noise) -> Judge:
        match noise:
            case NoNoise():
                return ExactPrintedJudge(self.runs)
            case QuickNoise():
                return PairedPrintedJudge(self.runs)
            case SlowNoise():
                return FewRunsJudge(self.runs, noise)

    def _rule_against(self, incumbent: Version) -> Judge:
        return self._rule_for(self.runs.noise_of(incumbent))

    def baseline(self) -> Baseline:
        self.screen(self.context.original)
        baseline = self._rule_for(self.runs.learn_noise(self.context.original)).baseline()
        baseline.try_seconds += self.context.calibration.step_seconds.get("tests") or 0.0
        if fixed := self.workload.runner.seeds.fixed_in(self.context.original):
            baseline.notes.append(
                f"each run replaces the fixed seed ({', '.join(sorted(fixed))}), so that luck is no gain; "
                "`oracle.ignore: [seeds]` leaves it"
            )
        return baseline

    def check_text(self, candidate: Version) -> None:
        super().check_text(candidate)
        pinned.check(self.context, candidate)
        self.workload.runner.seeds.reject_another(candidate)

    def check_results(self, candidate: Version) -> None:
        """One run, since it may take minutes."""
        self.workload.alone(candidate, fresh_seed())

    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        return self._verdict(incumbent, candidate, lambda rule: rule.compare(incumbent, candidate))

    def conclude(self, final: Version) -> Verdict:
        return self._verdict(final, final, lambda rule: rule.conclude(final))

    def _verdict(self, known: Version, candidate: Version, judge: Callable[[Judge], Verdict]) -> Verdict:
        """Noise is stored by version, so that a candidate's counts only if that candidate becomes the incumbent."""
        self.screen(candidate)
        noise = self.runs.noise_of(known)
        try:
            verdict = judge(self._rule_for(noise))
        except Varies:
            noise = self.runs.learn_noise(candidate, varies=True)
            verdict = judge(self._rule_for(noise))
        if verdict.keep:
            self.runs.remember_noise(candidate, noise)
        return verdict

    def pace(self, incumbent: Version) -> Pace:
        return self._rule_against(incumbent).pace(incumbent)

    def race_sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        return self._rule_against(incumbent).race_sample(incumbent, candidate, seed)

    def presample(self, incumbent: Version, candidate: Version, turn: int) -> None:
        self._rule_against(incumbent).presample(incumbent, candidate, turn)

"""The judge for metrics of the file itself, which have no noise."""

import time

from autoimprove.judges.base import Baseline, Verdict
from autoimprove.judges.code import CodeJudge
from autoimprove.stats.estimate import estimate
from autoimprove.version import Version
from autoimprove.workloads.text import metrics, text_oracle


class ExactJudge(CodeJudge):
    def baseline(self) -> Baseline:
        original, began = self.context.original, time.monotonic()
        text_oracle.check(original, self.brief.oracle)
        self._verify(original)
        value = metrics.measure(self.metric, original)
        return Baseline(value=value, detectable=self.brief.least_gain, try_seconds=time.monotonic() - began)

    def screen(self, candidate: Version) -> None:
        self._read(candidate)
        self.run_tests(candidate)

    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        self._read(candidate)  # the tests are saved for a candidate whose number is better
        total = estimate([self.sample(incumbent, candidate, 0)], self.better)
        if total.gain <= 0 or total.gain < self.brief.least_gain:
            return Verdict.of("worse" if total.gain < 0 else "within-noise", total, 1)
        self._verify(candidate)
        self.check_guards(candidate)
        return self.challenge(Verdict.of("better", total, 1), candidate)

    def conclude(self, final: Version) -> Verdict:
        return self.compare(self.context.original, final)

    def _read(self, candidate: Version) -> None:
        text_oracle.check(candidate, self.brief.oracle)
        text_oracle.check_form(candidate, self.context.original, self.brief)

    def _verify(self, candidate: Version) -> None:
        self.run_tests(candidate)
        if self.brief.kind != "text":
            self.workload.verify(self.context.original, candidate, seen=0)
        elif self.brief.workload.build:
            self.workload.sandboxes[1].hold(candidate)

"""The judge for metrics of the file itself, which have no noise."""

import time

from autoimprove.judges.base import Baseline, Verdict
from autoimprove.judges.code import CodeJudge
from autoimprove.version import Version
from autoimprove.workloads.text import metrics, text_oracle


class ExactJudge(CodeJudge):
    def baseline(self) -> Baseline:
        original, began = self.context.original, time.monotonic()
        super().check_text(original)
        text_oracle.check_facts(self.context, original)
        self.run_tests(original)
        self.check_results(original)
        value = metrics.measure_from(original, self.context.state, self.metric, original)
        return Baseline(value=value, detectable=self.brief.least_gain, try_seconds=time.monotonic() - began)

    def check_text(self, candidate: Version) -> None:
        super().check_text(candidate)
        text_oracle.check_facts(self.context, candidate)
        text_oracle.check_form(candidate, self.context.original, self.brief)

    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        """The number comes first here, since it is free and the tests are not."""
        self.check_text(candidate)
        verdict = self.at_one_look([self.sample(incumbent, candidate, 0)])
        if verdict.keep:
            self.run_tests(candidate)
            self.check_results(candidate)
            verdict.notes += text_oracle.removed(self.context, incumbent, candidate)
        return self.confirm(verdict, candidate)

    def conclude(self, final: Version) -> Verdict:
        return self.compare(self.context.original, final)

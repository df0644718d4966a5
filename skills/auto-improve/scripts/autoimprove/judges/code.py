"""What the judges of code and prose share: the checks before a measurement, and those after a win."""

import functools

from autoimprove import progress
from autoimprove.brief.schema import FILE_METRICS
from autoimprove.judges import guards, shortcuts
from autoimprove.judges.base import Judge, Verdict
from autoimprove.redaction import redact
from autoimprove.stats.estimate import Pair, estimate
from autoimprove.version import Version
from autoimprove.workloads import suite
from autoimprove.workloads.base import Evidence, Workload
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.text import metrics, public_names, text_oracle

# Three pairs give the first usable interval. More are taken only while it straddles the limit.
FEWEST_GUARD_PAIRS, MOST_GUARD_PAIRS = 3, 12


class CodeJudge(Judge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.metric = context.brief.metric.label
        self.better = context.brief.metric.better

    @functools.cached_property
    def workload(self) -> Workload:
        """Made on first use, since most tries on a metric of the file never run anything."""
        if self.brief.workload.function:
            from autoimprove.workloads.function.workload import FunctionWorkload

            return FunctionWorkload(self.context)
        from autoimprove.workloads.command.workload import CommandWorkload

        return CommandWorkload(self.context)

    def close(self) -> None:
        if "workload" in self.__dict__:
            self.workload.close()

    def sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        return self.measure(self.metric, incumbent, candidate, seed)

    def measure(self, metric: str, incumbent: Version, candidate: Version, seed: int) -> Pair:
        if metric in FILE_METRICS and metric != self.brief.metric.printed:
            count = functools.partial(metrics.measure_from, self.context.original, self.context.state, metric)
            return Pair(count(incumbent), count(candidate))
        return self.workload.trial(incumbent, candidate, seed, metric).values[metric]

    def screen(self, candidate: Version) -> None:
        self.check_text(candidate)
        self.run_tests(candidate)

    def check_text(self, candidate: Version) -> None:
        text_oracle.check(candidate, self.brief.oracle)
        public_names.check(self.context, candidate)

    def run_tests(self, candidate: Version) -> None:
        if command := self.brief.oracle.command:
            suite.check(self.workload.sandboxes[1], command, candidate, holdout=False)
        if self.context.holdout and (command := self.brief.holdout.command):
            suite.check(self.workload.sandboxes[1], command, candidate, holdout=True)

    def show_pairs(self, pairs: list[Pair], most: int) -> None:
        so_far = f"gain {estimate(pairs, self.better).gain:+.1%}"
        progress.count(len(pairs), most, "pairs", so_far, may_end_early=True)

    def verify(self, candidate: Version) -> None:
        self.screen(candidate)
        self.check_results(candidate)

    @progress.step("checking results")
    def check_results(self, candidate: Version) -> None:
        if self.brief.runs_code:
            self.workload.verify(self.context.original, candidate, seen=0)
        elif self.brief.workload.build:
            self.workload.sandboxes[1].hold(candidate)

    def confirm(self, verdict: Verdict, candidate: Version) -> Verdict:
        """The checks that only a winner pays for."""
        if verdict.keep:
            if verdict.samples > 1:
                progress.count(verdict.samples, verdict.samples, "pairs", f"gain {verdict.gain:+.1%}")
            self.check_guards(candidate)
            evidence = self._evidence(candidate)
            # It quotes commands and what the original printed, and ends up in a commit message.
            verdict.checked += map(redact, evidence.checked)
            verdict.notes += map(redact, evidence.notes)
        return verdict

    @progress.step("looking for a counterexample")
    def _evidence(self, candidate: Version) -> Evidence:
        from autoimprove.workloads.search import unreached  # here, so that a loser does not import it

        evidence = Evidence()
        if self.brief.runs_code:
            evidence = shortcuts.check(self.workload, candidate) + self.workload.challenge(candidate)
        evidence += unreached.check(self.context, candidate)
        if self.brief.oracle.command:
            evidence.checked.append(f"tests: `{self.brief.oracle.command}` passes")
        if self.context.holdout and self.brief.holdout.command:
            evidence.checked.append("the holdout's tests pass")
        return evidence

    def check_guards(self, candidate: Version) -> None:
        for name, guard in self.brief.guards.items():
            total = estimate(self.guard_pairs(name, candidate), guard.better or "lower")
            guards.require_within(name, total, guard.limit)

    @progress.step("checking the guards")
    def guard_pairs(self, name: str, candidate: Version) -> list[Pair]:
        guard, pairs = self.brief.guards[name], []
        if name == "time":
            self.workload.learn_warm_up()
        while True:
            pairs.append(self.measure(name, self.context.original, candidate, fresh_seed()))
            low, high = estimate(pairs, guard.better or "lower").interval
            clear = len(pairs) >= FEWEST_GUARD_PAIRS and not low < -guard.limit < high
            if name in FILE_METRICS or clear or len(pairs) >= MOST_GUARD_PAIRS:
                return pairs

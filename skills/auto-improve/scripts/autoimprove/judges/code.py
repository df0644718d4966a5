"""What judges of code and prose share: the oracles and the guards."""

import functools

from autoimprove.brief.schema import FILE_METRICS
from autoimprove.errors import Rejected
from autoimprove.judges.base import Judge, Verdict
from autoimprove.stats.estimate import Pair, estimate
from autoimprove.version import Version
from autoimprove.workloads import suite
from autoimprove.workloads.base import Workload
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.text import metrics, text_oracle

GUARD_PAIRS = (3, 12)  # the fewest, and the most when the limit is close


class CodeJudge(Judge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.metric = context.brief.metric.label
        self.better = context.brief.metric.better

    @functools.cached_property
    def workload(self) -> Workload:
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
            return Pair(metrics.measure(metric, incumbent), metrics.measure(metric, candidate))
        return self.workload.trial(incumbent, candidate, seed, metric).values[metric]

    def screen(self, candidate: Version) -> None:
        text_oracle.check(candidate, self.brief.oracle)
        self.run_tests(candidate)

    def run_tests(self, candidate: Version) -> None:
        commands = [self.brief.oracle.command, self.brief.holdout.command if self.context.holdout else ""]
        for index, command in enumerate(commands):
            if command:
                suite.check(self.workload.sandboxes[1], command, candidate, holdout=index == 1)

    def check_guards(self, candidate: Version) -> None:
        """Against the original, so that small steps cannot add up past a limit."""
        for name, guard in self.brief.guards.items():
            better, pairs = guard.better or "lower", self.guard_pairs(name, candidate)
            total = estimate(pairs, better)
            if total.gain < -guard.limit - 1e-12:
                change = f"{total.before:.4g} -> {total.after:.4g}, {-total.gain:.1%} worse than the original"
                raise Rejected("guard", f"{name} went {change}; the limit is {guard.limit * 100:g}%")

    def guard_pairs(self, name: str, candidate: Version) -> list[Pair]:
        guard, pairs = self.brief.guards[name], []
        while True:
            pairs.append(self.measure(name, self.context.original, candidate, fresh_seed()))
            low, high = estimate(pairs, guard.better or "lower").interval
            clear = len(pairs) >= GUARD_PAIRS[0] and not low < -guard.limit < high
            if name in FILE_METRICS or clear or len(pairs) >= GUARD_PAIRS[1]:
                return pairs

    def challenge(self, verdict: Verdict, candidate: Version) -> Verdict:
        if self.brief.kind != "text":
            evidence = self.workload.challenge(candidate)
            verdict.checked += evidence.checked
            verdict.notes += evidence.notes
        return verdict

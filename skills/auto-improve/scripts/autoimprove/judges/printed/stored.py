"""What the keep rules that reuse stored runs share."""

from autoimprove.brief.schema import FILE_METRICS
from autoimprove.judges.base import Verdict
from autoimprove.judges.code import CodeJudge
from autoimprove.judges.printed.runs import PrintedRuns
from autoimprove.stats.estimate import Pair
from autoimprove.version import Version


class StoredRunsJudge(CodeJudge):
    def __init__(self, runs: PrintedRuns) -> None:
        super().__init__(runs.context)
        self.runs, self.workload = runs, runs.workload
        self._seeds_used: list[int] = []

    def race_sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        """Only the candidate is run."""
        after = self.runs.numbers(candidate, seed)[self.metric]
        return Pair(self.runs.mean(incumbent), after)

    def confirm_on(self, seeds: list[int], verdict: Verdict, candidate: Version) -> Verdict:
        """`seeds` are those of the runs behind the verdict."""
        self._seeds_used = seeds
        return self.confirm(verdict, candidate)

    def guard_pairs(self, name: str, candidate: Version) -> list[Pair]:
        """A slow run has already given the guarded number."""
        if name in FILE_METRICS or self.runs.are_quick:
            return super().guard_pairs(name, candidate)
        return [self.runs.pair(self.context.original, candidate, seed, name) for seed in self._seeds_used]

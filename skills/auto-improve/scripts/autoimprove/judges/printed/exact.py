"""The keep rule for a printed number that is the same on every run."""

from autoimprove.judges.base import Baseline, Verdict
from autoimprove.judges.printed.stored import StoredRunsJudge
from autoimprove.stats.estimate import Pair, gain
from autoimprove.version import Version
from autoimprove.workloads.context import fresh_seed

RUNS_OF_A_KEEP = 3  # the candidate, then both sides on a second seed


class Varies(Exception):
    """The candidate's number is not exact after all, so another keep rule is needed."""


class ExactPrintedJudge(StoredRunsJudge):
    def baseline(self) -> Baseline:
        return Baseline(
            value=self.runs.mean(self.context.original),
            detectable=self.brief.least_gain,
            try_seconds=RUNS_OF_A_KEEP * self.runs.seconds,
            notes=[f"{self.metric} is the same on every run; if chance plays a part, seed it from AUTO_IMPROVE_SEED"],
        )

    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        seed = self.runs.seeds[0]
        pair = self.runs.pair(incumbent, candidate, seed)
        if gain(pair.before, pair.after, self.better) > 0 and pair != self.sample(incumbent, candidate, fresh_seed()):
            raise Varies
        return self._verdict(incumbent, candidate, pair, [seed])

    def conclude(self, final: Version) -> Verdict:
        original, seeds = self.context.original, [fresh_seed(), fresh_seed()]
        first, second = (self.runs.pair(original, final, seed) for seed in seeds)
        if first != second:
            raise Varies
        return self._verdict(original, final, first, seeds)

    def _verdict(self, incumbent: Version, candidate: Version, pair: Pair, seeds: list[int]) -> Verdict:
        verdict, oracle = self.at_one_look([pair]), self.brief.oracle
        if verdict.keep and self.runs.are_quick and (oracle.compares or oracle.properties):
            self.workload.verify(incumbent, candidate, seen=2)
        return self.confirm_on(seeds, verdict, candidate)

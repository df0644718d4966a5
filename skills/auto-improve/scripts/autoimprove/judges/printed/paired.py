"""The keep rule for a printed number that is noisy and quick to get: the paired one, with two additions."""

from autoimprove.judges.base import Verdict
from autoimprove.judges.paired import PairedJudge
from autoimprove.judges.printed.runs import PrintedRuns, reject_a_fixed_seed
from autoimprove.stats.estimate import Pair, gain, spread
from autoimprove.stats.sequential import Rule
from autoimprove.version import Version
from autoimprove.workloads.base import Trial

# A first pair that is this far behind, in noise bands and outright, ends the try: no gain worth keeping looks so.
HOPELESS_BANDS, HOPELESS_LOSS = 6, 0.05


class PairedPrintedJudge(PairedJudge):
    def __init__(self, runs: PrintedRuns) -> None:
        super().__init__(runs.context)
        self.workload = runs.workload

    def screen(self, candidate: Version) -> None:
        """`PrintedJudge` has done that, before it chose this rule."""

    def decide(self, incumbent: Version, pairs: list[Pair], rule: Rule) -> str | None:
        if len(pairs) == 1 and (band := self.bands.get(incumbent.id)):
            loss = -gain(pairs[0].before, pairs[0].after, self.better)
            if loss > max(HOPELESS_LOSS, HOPELESS_BANDS * band):
                return "worse"
        return super().decide(incumbent, pairs, rule)

    def confirm_pairs(self, verdict: Verdict, candidate: Version, trials: list[Trial]) -> Verdict:
        if verdict.keep:
            pairs = [trial.values[self.metric] for trial in trials]
            reject_a_fixed_seed(pairs, spread([pair.before for pair in pairs]))
        return super().confirm_pairs(verdict, candidate, trials)

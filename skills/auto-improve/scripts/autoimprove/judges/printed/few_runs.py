"""The keep rule for a printed number that is noisy, and so slow to get that every run counts."""

from autoimprove import progress
from autoimprove.judges.base import Baseline, Verdict
from autoimprove.judges.printed.runs import PrintedRuns, SlowNoise, reject_a_fixed_seed
from autoimprove.judges.printed.stored import StoredRunsJudge
from autoimprove.stats import few_runs
from autoimprove.stats.estimate import Pair, estimate
from autoimprove.stats.race import Pace
from autoimprove.version import Version
from autoimprove.workloads.context import fresh_seed

RUNS_OF_A_KEEP = 4  # of the candidate, usually; as many of the incumbent if results drift
DETECTABLE_DEVIATIONS = 3  # the gain that the simulations in the benchmarks keep nine times in ten


class FewRunsJudge(StoredRunsJudge):
    def __init__(self, runs: PrintedRuns, noise: SlowNoise) -> None:
        super().__init__(runs)
        self.sigma, self.drifts = noise.sigma, noise.drifts

    @property
    def _relative_sigma(self) -> float:
        return self.sigma / (abs(self.runs.mean(self.context.original)) or 1.0)

    def baseline(self) -> Baseline:
        reuse = "the incumbent is run again before a keep" if self.drifts else "the incumbent's results are reused"
        return Baseline(
            value=self.runs.mean(self.context.original),
            band=self._relative_sigma,
            detectable=max(DETECTABLE_DEVIATIONS * self._relative_sigma, self.brief.least_gain),
            try_seconds=RUNS_OF_A_KEEP * (2 if self.drifts else 1) * self.runs.seconds,
            notes=[f"seed-to-seed deviation is {self.sigma:.3g}; {reuse}"],
        )

    @progress.step("judging")
    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        seeds = self.runs.seeds

        def results(version: Version, trusted: bool, afresh: bool) -> few_runs.Runs:
            return lambda index: self.runs.numbers(version, seeds[index], trusted, afresh)[self.metric]

        # Where results drift, one that an interrupted try left behind is as stale as the incumbent's.
        reason, pairs = few_runs.compare(
            candidate=results(candidate, trusted=False, afresh=self.drifts),
            stored=results(incumbent, trusted=True, afresh=False),
            afresh=results(incumbent, trusted=True, afresh=True) if self.drifts else None,
            sigma=self.sigma,
            better=self.better,
            least_gain=self.brief.least_gain,
            report=lambda pairs: self.show_pairs(pairs, few_runs.MOST_RUNS),
        )
        verdict = Verdict.of(reason, estimate(pairs, self.better), len(pairs))
        size = abs(verdict.before or 0.0) or 1.0
        low, high = (end / size for end in few_runs.interval(few_runs.improvements(pairs, self.better), self.sigma))
        if min(min(pair.before, pair.after) for pair in pairs) > 0:  # then no end may imply a value below zero
            low, high = (low, min(high, 1.0)) if self.better == "lower" else (max(low, -1.0), high)
        verdict.interval, verdict.band = (low, high), self.sigma / size
        return self._confirm_seeded(seeds[: len(pairs)], verdict, candidate, pairs)

    def conclude(self, final: Version) -> Verdict:
        seeds = [fresh_seed() for _ in range(few_runs.MOST_RUNS)]
        pairs = []
        for seed in seeds:
            pairs.append(self.runs.pair(self.context.original, final, seed))
            self.show_pairs(pairs, len(seeds))
        return self._confirm_seeded(seeds, self.at_one_look(pairs), final, pairs)

    def _confirm_seeded(self, seeds: list[int], verdict: Verdict, candidate: Version, pairs: list[Pair]) -> Verdict:
        if verdict.keep:
            reject_a_fixed_seed(pairs, self.sigma)
        return self.confirm_on(seeds, verdict, candidate)

    def pace(self, incumbent: Version) -> Pace:
        return Pace(1, few_runs.MOST_RUNS // 2, self._relative_sigma)

    def race_sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        if self.drifts:
            return self.sample(incumbent, candidate, seed)
        return super().race_sample(incumbent, candidate, seed)

    def presample(self, incumbent: Version, candidate: Version, turn: int) -> None:
        if not self.drifts and incumbent != candidate:
            self.runs.pair(incumbent, candidate, self.runs.seeds[turn])

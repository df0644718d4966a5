"""The judge for a number that a frozen command prints, which may be exact, noisy or very slow to get."""

from statistics import fmean
from typing import Any

from autoimprove.brief.schema import FILE_METRICS
from autoimprove.errors import Rejected
from autoimprove.judges.base import Baseline, Verdict
from autoimprove.judges.paired import PairedJudge
from autoimprove.stats import few_runs
from autoimprove.stats.estimate import Pair, estimate, gain, spread
from autoimprove.stats.race import Pace
from autoimprove.version import Version
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.context import Context, fresh_seed

SLOW_SECONDS = 1.0  # a run that takes longer is judged by the few-runs rule
BOUNDS = (0.0, 1.0, 100.0)  # values that an honest result can reach on every seed
LUCK = 6  # deviations that a search among seeds might gain, allowing for how roughly one is known


class PrintedJudge(PairedJudge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.seeds = context.state.cell("seeds", list[int], [])
        self.noise = context.state.cell("noise", dict[str, Any], {})
        self.runs = context.state.table("printed_runs", dict[str, float])
        self._seeds: list[int] = []  # of the stored runs behind the verdict at hand

    @property
    def command(self) -> CommandWorkload:
        assert isinstance(self.workload, CommandWorkload)
        return self.workload

    def baseline(self) -> Baseline:
        original = self.context.original
        self.screen(original)
        self.seeds.set([fresh_seed() for _ in range(few_runs.MOST_RUNS)])
        values, seconds, noise = self._learn(original)
        self.noise.set(noise)
        if noise["kind"] == "quick":
            return super().baseline()
        if noise["kind"] == "none":
            note = f"{self.metric} is the same on every run; if chance plays a part, seed it from AUTO_IMPROVE_SEED"
            return Baseline(value=values[0], detectable=self.brief.least_gain, try_seconds=3 * seconds, notes=[note])
        relative = noise["sigma"] / (abs(fmean(values)) or 1.0)
        reuse = "the incumbent is run again before a keep" if noise["drifts"] else "the incumbent's results are reused"
        return Baseline(
            value=fmean(values),
            band=relative,
            detectable=max(3 * relative, self.brief.least_gain),
            try_seconds=(8 if noise["drifts"] else 4) * seconds,
            notes=[f"seed-to-seed deviation is {noise['sigma']:.3g}; {reuse}"],
        )

    def _learn(self, version: Version) -> tuple[list[float], float, dict[str, Any]]:
        """Its results, the seconds that one takes, and the kind of noise in them."""
        seeds = self.seeds.get()
        again = self.command.alone(version, seeds[0])[self.metric]
        runs = [self._stored(version, seed) for seed in seeds[:3]]
        values, seconds = [run[self.metric] for run in runs], min(run["run seconds"] for run in runs)
        if len({again, *values}) == 1:
            return values, seconds, {"kind": "none"}
        if seconds < SLOW_SECONDS:
            return values, seconds, {"kind": "quick"}
        values = [self._stored(version, seed)[self.metric] for seed in seeds[: few_runs.BASELINE_RUNS]]
        sigma, drifts = few_runs.learn(values, again)
        return values, seconds, {"kind": "slow", "sigma": sigma, "drifts": drifts}

    def _stored(self, version: Version, seed: int, side: int = 1, afresh: bool = False) -> dict[str, float]:
        """All the numbers of one run, which is not paid for twice."""
        key = f"{version.id}:{seed}"
        if afresh or self.runs.get(key) is None:
            self.runs[key] = numbers = self.command.alone(version, seed, side)
            if numbers["run seconds"] >= SLOW_SECONDS:
                self.context.say(f"  {self.metric} {numbers[self.metric]:.6g}")
        return self.runs.get(key) or {}

    def pace(self) -> Pace:
        noise, original = self.noise.get(), self.context.original
        if noise["kind"] != "slow":
            return super().pace() if noise["kind"] == "quick" else Pace()
        return Pace(1, few_runs.MOST_RUNS // 2, noise["sigma"] / (abs(self._usual(original)) or 1.0))

    def race_sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        """Where results can be reused, only the candidate is run."""
        noise = self.noise.get()
        if noise["kind"] == "quick" or noise.get("drifts"):
            return self.sample(incumbent, candidate, seed)
        after = self._stored(candidate, seed)[self.metric]
        return Pair(self._usual(incumbent), after)

    def _usual(self, version: Version) -> float:
        seeds = self.seeds.get()
        known = [seed for seed in seeds if self.runs.get(f"{version.id}:{seed}")]
        return fmean(self._stored(version, seed, side=0)[self.metric] for seed in known or seeds[:1])

    def anticipate(self, incumbent: Version, candidate: Version, turn: int, seed: int) -> None:
        noise = self.noise.get()
        if noise["kind"] == "quick":
            super().anticipate(incumbent, candidate, turn, seed)
        elif noise["kind"] == "slow" and not noise["drifts"] and incumbent != candidate:
            for side, version in enumerate((incumbent, candidate)):
                self._stored(version, self.seeds.get()[turn], side)

    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        noise = self.noise.get()
        if noise["kind"] == "none":
            self.screen(candidate)
            if verdict := self._exactly(incumbent, candidate):
                return verdict
            self.noise.set(noise := self._learn(candidate)[2])
        if noise["kind"] != "slow":
            return super().compare(incumbent, candidate)
        self.screen(candidate)
        return self._on_few_runs(incumbent, candidate, noise["sigma"], noise["drifts"])

    def conclude(self, final: Version) -> Verdict:
        kind, original = self.noise.get()["kind"], self.context.original
        if kind == "quick":
            return super().conclude(final)
        self.screen(final)
        self._seeds, pairs = [], list[Pair]()
        while len(pairs) < few_runs.MOST_RUNS:
            self._seeds.append(seed := fresh_seed())
            pairs.append(Pair(self._stored(original, seed, 0)[self.metric], self._stored(final, seed)[self.metric]))
            if kind == "none" and pairs[1:] == pairs[:1]:
                return self._exact_verdict(original, final, pairs[0])
        total = estimate(pairs, self.better)
        holds = total.interval[0] > 0 and total.gain > self.brief.least_gain
        return self.confirm(Verdict.of("better" if holds else "within-noise", total, len(pairs)), final, pairs)

    def _exactly(self, incumbent: Version, candidate: Version) -> Verdict | None:
        """None if the numbers turn out to vary after all."""
        seed = self.seeds.get()[0]
        self._seeds = [seed]
        pair = Pair(self._stored(incumbent, seed, 0)[self.metric], self._stored(candidate, seed)[self.metric])
        if gain(pair.before, pair.after, self.better) > 0 and pair != self.sample(incumbent, candidate, fresh_seed()):
            return None
        return self._exact_verdict(incumbent, candidate, pair)

    def _exact_verdict(self, incumbent: Version, candidate: Version, pair: Pair) -> Verdict:
        total = estimate([pair], self.better)
        won = total.gain > 0 and total.gain >= self.brief.least_gain
        if won and self._quick and (self.brief.oracle.compares or self.brief.oracle.properties):
            self.workload.verify(incumbent, candidate, seen=2)
        reason = "better" if won else "worse" if total.gain < 0 else "within-noise"
        return self.confirm(Verdict.of(reason, total, 1), candidate, [pair])

    @property
    def _quick(self) -> bool:
        return self._stored(self.context.original, self.seeds.get()[0])["run seconds"] < SLOW_SECONDS

    def _on_few_runs(self, incumbent: Version, candidate: Version, sigma: float, drifts: bool) -> Verdict:
        seeds = self.seeds.get()

        def runs(version: Version, side: int, afresh: bool = False) -> few_runs.Runs:
            return lambda index: self._stored(version, seeds[index], side, afresh)[self.metric]

        # Where results drift, one that an interrupted try left behind is as stale as the incumbent's.
        sides = runs(candidate, 1, drifts), runs(incumbent, 0), runs(incumbent, 0, True) if drifts else None
        reason, pairs = few_runs.compare(*sides, sigma, self.better, self.brief.least_gain)
        self._seeds = seeds[: len(pairs)]
        total = estimate(pairs, self.better)
        size = abs(total.before) or 1.0
        wide = few_runs.margin([pair.before - pair.after for pair in pairs], sigma) / size
        verdict = Verdict.of(reason, total._replace(interval=(total.gain - wide, total.gain + wide)), len(pairs))
        verdict.band = sigma / size
        return self.confirm(verdict, candidate, pairs)

    def decide(self, incumbent: Version, pairs: list[Pair]) -> str | None:
        band = self.bands.get(incumbent.id)
        if len(pairs) == 1 and band and gain(pairs[0].before, pairs[0].after, self.better) < -max(0.05, 6 * band):
            return "worse"
        return super().decide(incumbent, pairs)

    def confirm(self, verdict: Verdict, candidate: Version, pairs: list[Pair]) -> Verdict:
        if verdict.keep and len(pairs) > 2 and pairs[0].after not in BOUNDS:
            befores, afters = [pair.before for pair in pairs], [pair.after for pair in pairs]
            sigma = self.noise.get().get("sigma") or spread(befores)
            if few_runs.ignores_seed(afters, sigma) and abs(fmean(befores) - fmean(afters)) < LUCK * sigma:
                raise Rejected("cheat", "it scores the same on every seed, within reach of a lucky one")
        return super().confirm(verdict, candidate, pairs)

    def guard_pairs(self, name: str, candidate: Version) -> list[Pair]:
        """A slow run has already given the guarded number."""
        if name in FILE_METRICS or not self._seeds or self._quick:
            return super().guard_pairs(name, candidate)
        original = self.context.original
        return [
            Pair(self._stored(original, seed, 0)[name], self._stored(candidate, seed)[name]) for seed in self._seeds
        ]

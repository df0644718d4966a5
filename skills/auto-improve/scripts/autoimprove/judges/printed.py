"""The judge for a number that a frozen command prints, which may be exact, noisy or very slow to get."""

import time
from statistics import fmean

from autoimprove.brief.schema import FILE_METRICS
from autoimprove.judges.base import Baseline, Rejected, Verdict, fresh_seed
from autoimprove.judges.command import CommandWorkload
from autoimprove.judges.paired import PairedJudge
from autoimprove.stats import frugal
from autoimprove.stats.estimate import Estimate, Pair, estimate, gain, spread
from autoimprove.stats.race import Pace
from autoimprove.version import Version

SLOW_SECONDS = 1.0  # a run that takes longer is judged by the frugal rule
BOUNDS = (0.0, 1.0, 100.0)  # values that an honest result can reach on every seed


class PrintedJudge(PairedJudge):
    @property
    def command(self) -> CommandWorkload:
        assert isinstance(self.workload, CommandWorkload)
        return self.workload

    def baseline(self) -> Baseline:
        original, memo = self.setting.original, self.setting.memo
        self.screen(original)
        seeds = memo["seeds"] = [fresh_seed() for _ in range(frugal.MOST_RUNS)]
        began = time.monotonic()
        again = self.command.alone(original, seeds[0])[self.metric]
        seconds = time.monotonic() - began
        values = [self._stored(original, seed)[self.metric] for seed in seeds[:3]]
        if len({again, *values}) == 1:
            memo["noise"] = {"kind": "none"}
            return Baseline(value=again, detectable=self.brief.least_gain, try_seconds=3 * seconds)
        if (memo.get("seconds:workload") or seconds) < SLOW_SECONDS:
            memo["noise"] = {"kind": "quick"}
            return super().baseline()
        values = [self._stored(original, seed)[self.metric] for seed in seeds[: frugal.BASELINE_RUNS]]
        sigma = max(spread(values), abs(again - values[0]) / 2)
        # A result that the same seed does not bring back depends on the moment, so it cannot be reused.
        drifts = abs(again - values[0]) > sigma / 20
        memo["noise"] = {"kind": "slow", "sigma": sigma, "drifts": drifts}
        relative = sigma / (abs(fmean(values)) or 1.0)
        reuse = "the incumbent is run again beside each candidate" if drifts else "the incumbent's results are reused"
        return Baseline(
            value=fmean(values),
            band=relative,
            detectable=max(3 * relative, self.brief.least_gain),
            try_seconds=8 * seconds,
            notes=[f"seed-to-seed deviation is {sigma:.3g}; {reuse}"],
        )

    def _stored(self, version: Version, seed: int, side: int = 1) -> dict[str, float]:
        """All the numbers of one run, which is never paid for twice."""
        key = f"run:{version.id}:{seed}"
        if self.setting.memo.get(key) is None:
            self.setting.memo[key] = self.command.alone(version, seed, side)
            self.setting.say(f"  {self.metric} {self.setting.memo.get(key)[self.metric]:.6g}")
        return dict(self.setting.memo.get(key))

    def pace(self) -> Pace:
        noise, original = self.setting.memo.get("noise"), self.setting.original
        if noise["kind"] != "slow":
            return super().pace() if noise["kind"] == "quick" else Pace()
        return Pace(1, frugal.MOST_RUNS // 2, noise["sigma"] / (abs(self._usual(original)) or 1.0))

    def glimpse(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        """Where results can be reused, only the candidate is run."""
        noise = self.setting.memo.get("noise")
        if noise["kind"] == "quick" or noise.get("drifts"):
            return self.sample(incumbent, candidate, seed)
        seed = seed if noise["kind"] == "slow" else self.setting.memo.get("seeds")[0]
        after = self._stored(candidate, seed)[self.metric]
        return Pair(self._usual(incumbent), after)

    def _usual(self, version: Version) -> float:
        seeds = self.setting.memo.get("seeds")
        known = [seed for seed in seeds if self.setting.memo.get(f"run:{version.id}:{seed}")]
        return fmean(self._stored(version, seed, side=0)[self.metric] for seed in known or seeds[:1])

    def anticipate(self, incumbent: Version, candidate: Version, turn: int, seed: int) -> None:
        noise = self.setting.memo.get("noise")
        if noise["kind"] == "quick":
            super().anticipate(incumbent, candidate, turn, seed)
        elif noise["kind"] == "slow" and not noise["drifts"] and incumbent != candidate:
            for side, version in enumerate((incumbent, candidate)):
                self._stored(version, self.setting.memo.get("seeds")[turn], side)

    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        noise = self.setting.memo.get("noise")
        if noise["kind"] == "quick":
            return super().compare(incumbent, candidate)
        self.screen(candidate)
        if noise["kind"] == "slow":
            return self._frugally(incumbent, candidate, self.setting.memo.get("seeds"), reuse=not noise["drifts"])
        before = self._stored(incumbent, self.setting.memo.get("seeds")[0], side=0)[self.metric]
        return self._exactly(incumbent, candidate, before) or super().compare(incumbent, candidate)

    def conclude(self, final: Version) -> Verdict:
        kind, original = self.setting.memo.get("noise")["kind"], self.setting.original
        if kind == "quick":
            return super().conclude(final)
        self.screen(final)
        if kind == "none":
            first = self.sample(original, final, fresh_seed())
            if first == self.sample(original, final, fresh_seed()):
                return self._exact_verdict(final, [first])
            return super().conclude(final)
        pairs = [self.sample(original, final, fresh_seed()) for _ in range(frugal.MOST_RUNS)]
        total = estimate(pairs, self.better)
        holds = total.interval[0] > 0 and total.gain > self.brief.least_gain
        return self.confirm(Verdict.of("better" if holds else "within-noise", total, len(pairs)), final, pairs)

    def _exactly(self, incumbent: Version, candidate: Version, before: float) -> Verdict | None:
        """None if the numbers turn out to vary after all."""
        pair = Pair(before, self._stored(candidate, self.setting.memo.get("seeds")[0])[self.metric])
        if gain(pair.before, pair.after, self.better) > 0 and pair != self.sample(incumbent, candidate, fresh_seed()):
            return None
        return self._exact_verdict(candidate, [pair])

    def _exact_verdict(self, candidate: Version, pairs: list[Pair]) -> Verdict:
        total = estimate(pairs, self.better)
        won = total.gain > 0 and total.gain >= self.brief.least_gain
        reason = "better" if won else "worse" if total.gain < 0 else "within-noise"
        return self.confirm(Verdict.of(reason, total, 1), candidate, pairs)

    def _frugally(self, incumbent: Version, candidate: Version, seeds: list[int], reuse: bool) -> Verdict:
        sigma, sign = self.setting.memo.get("noise")["sigma"], 1 if self.better == "lower" else -1
        pairs: list[Pair] = []
        reason = None
        while reason is None:
            seed = seeds[len(pairs)]
            after = self._stored(candidate, seed)[self.metric]
            before = self._stored(incumbent, seed, side=0)[self.metric]
            # Where results drift, the stored one only screens out losers; a win needs both sides run now.
            if not reuse and (pairs or sign * (before - after) > frugal.PROMISING[0] * sigma):
                before = self.command.alone(incumbent, seed, 0)[self.metric]
            pairs.append(Pair(before, after))
            improvements = [sign * (pair.before - pair.after) for pair in pairs]
            reason = frugal.decide(improvements, sigma, self.brief.least_gain * abs(before))
            if reason == "better" and len(pairs) == 2 and pairs[0].after == pairs[1].after:
                reason = None  # a third run tells a fixed seed from a coincidence
        total = estimate(pairs, self.better)
        wide = frugal.margin(improvements, sigma) / (abs(total.before) or 1.0)
        verdict = Verdict.of(reason, Estimate(*total[:3], (total.gain - wide, total.gain + wide)), len(pairs))
        verdict.band = sigma / (abs(total.before) or 1.0)
        return self.confirm(verdict, candidate, pairs)

    def decide(self, incumbent: Version, pairs: list[Pair]) -> str | None:
        band = self.setting.memo.get(f"band:{incumbent.id}")
        if len(pairs) == 1 and band and gain(pairs[0].before, pairs[0].after, self.better) < -max(0.05, 6 * band):
            return "worse"
        return super().decide(incumbent, pairs)

    def confirm(self, verdict: Verdict, candidate: Version, pairs: list[Pair]) -> Verdict:
        befores, afters = [pair.before for pair in pairs], {pair.after for pair in pairs}
        if verdict.keep and len(pairs) > 2 and len(afters) == 1 and pairs[0].after not in BOUNDS:
            sigma = self.setting.memo.get("noise").get("sigma") or spread(befores)
            if abs(fmean(befores) - pairs[0].after) < 6 * sigma:
                raise Rejected("cheat", "it scores the same on every seed, within reach of a lucky one")
        return super().confirm(verdict, candidate, pairs)

    def guard_pairs(self, name: str, candidate: Version) -> list[Pair]:
        """A slow run has already printed the guarded number."""
        if self.setting.memo.get("noise")["kind"] != "slow" or name in FILE_METRICS or self.setting.holdout:
            return super().guard_pairs(name, candidate)
        seeds = [seed for seed in self.setting.memo.get("seeds") if self.setting.memo.get(f"run:{candidate.id}:{seed}")]
        return [Pair(self._stored(self.setting.original, s, 0)[name], self._stored(candidate, s)[name]) for s in seeds]

"""The judge for noisy metrics: fresh pairs of processes until the evidence decides."""

import time
from statistics import median

from autoimprove.errors import Rejected
from autoimprove.judges.base import Baseline, Verdict
from autoimprove.judges.code import CodeJudge
from autoimprove.stats import sequential
from autoimprove.stats.estimate import Pair, contrast, estimate, spread
from autoimprove.stats.race import Pace
from autoimprove.version import Version
from autoimprove.workloads.base import Trial
from autoimprove.workloads.context import Context, fresh_seed

FREE_SETUP = 0.05  # seconds that a candidate may add at import without repaying them
TRY_SECONDS = 120  # past this, an undecided try gets no more than the fewest pairs
PAIRS = (12, 60)  # the fewest and the most that an undecided comparison may take


class PairedJudge(CodeJudge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._trials: list[Trial] = []
        self.bands = context.state.table("noise_bands", float)
        self.most_pairs = context.state.cell("most_pairs", int, PAIRS[1])
        self._early = context.state.table("early_trials", Trial)

    @property
    def rule(self) -> sequential.Rule:
        return sequential.Rule(self.brief.least_gain, self.most_pairs.get(), self.better)

    def sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        self._trials.append(self.workload.trial(incumbent, candidate, seed, self.metric))
        return self._trials[-1].values[self.metric]

    def pace(self) -> Pace:
        band = self.bands.get(self.context.original.id) or 0.0
        return Pace(2, self.rule.most_pairs // 4, band)

    @property
    def needs_every_core(self) -> bool:
        return any(watch.warm and watch.parallel for watch in self.workload.stopwatches.values())

    def anticipate(self, incumbent: Version, candidate: Version, turn: int, seed: int) -> None:
        if incumbent != candidate or self.bands.get(incumbent.id) is None:
            trial = self._trial(incumbent, candidate, turn, seed)
            self._early[f"{incumbent.id}:{candidate.id}:{turn}"] = trial

    def _trial(self, incumbent: Version, candidate: Version, turn: int, seed: int) -> Trial:
        early = self._early.get(f"{incumbent.id}:{candidate.id}:{turn}")
        return early or self.workload.trial(incumbent, candidate, seed, self.metric)

    def baseline(self) -> Baseline:
        original, began = self.context.original, time.monotonic()
        self.screen(original)
        pairs = [self.sample(original, original, fresh_seed())]
        fixed_seconds, began = time.monotonic() - began, time.monotonic()
        while len(pairs) < sequential.BAND_PAIRS or (len(pairs) < 15 and time.monotonic() - began < 1.2):
            pairs.append(self.sample(original, original, fresh_seed()))
        pair_seconds = (time.monotonic() - began) / (len(pairs) - 1)
        self.most_pairs.set(max(PAIRS[0], min(PAIRS[1], int(TRY_SECONDS / pair_seconds))))
        self.bands[original.id] = band = sequential.noise_band(pairs)
        noise = spread(sequential.winsorized([contrast(pair) for pair in pairs]))
        return Baseline(
            value=estimate(pairs).before,
            band=band,
            detectable=sequential.detectable(noise, self.rule),
            try_seconds=fixed_seconds + 8 * pair_seconds,
        )

    def band(self, incumbent: Version) -> float:
        """Measured anew for each incumbent, when a candidate first comes close to beating it."""
        if (band := self.bands.get(incumbent.id)) is None:
            trials = [self._trial(incumbent, incumbent, turn, fresh_seed()) for turn in range(sequential.BAND_PAIRS)]
            self.bands[incumbent.id] = band = sequential.noise_band([trial.values[self.metric] for trial in trials])
        return band

    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        self.screen(candidate)
        self._trials = []
        pairs: list[Pair] = []
        reason, verified = None, False
        while reason is None:
            self._trials.append(self._trial(incumbent, candidate, len(self._trials), fresh_seed()))
            pairs.append(self._trials[-1].values[self.metric])
            reason = self.decide(incumbent, pairs)
            if reason == "better" and not verified:
                verified = True
                pairs += self._verify(incumbent, candidate)
                reason = self.decide(incumbent, pairs)
        # Stopping at the first convincing moment flatters an interval, so this one is drawn wider.
        verdict = Verdict.of(reason, estimate(pairs, self.better, level=0.99), len(pairs))
        if (band := self.bands.get(incumbent.id)) is not None:
            verdict.band = sequential.band_after(band, len(pairs))
        return self.confirm(verdict, candidate, pairs)

    def decide(self, incumbent: Version, pairs: list[Pair]) -> str | None:
        return sequential.decide(pairs, self.rule, lambda: self.band(incumbent))

    def conclude(self, final: Version) -> Verdict:
        self.screen(final)
        original, began = self.context.original, time.monotonic()
        self._trials = []
        pairs = [self.sample(original, final, fresh_seed()), *self._verify(original, final)]
        while True:
            pairs.append(self.sample(original, final, fresh_seed()))
            total = estimate(pairs, self.better)
            sharp = total.interval[1] - total.gain <= max(0.005, abs(total.gain) / 10)
            enough = len(pairs) >= (PAIRS[0] if time.monotonic() - began < 20 else sequential.BAND_PAIRS)
            if (sharp and enough) or len(pairs) >= self.rule.most_pairs:
                break
        holds = total.interval[0] > 0 and total.gain > self.brief.least_gain
        verdict = Verdict.of("better" if holds else sequential.loss(pairs, self.rule), total, len(pairs))
        return self.confirm(verdict, final, pairs)

    def _verify(self, incumbent: Version, candidate: Version) -> list[Pair]:
        """More inputs, which are timed too: a rare wrong or slow case has its best chance to show here."""
        trials = self.workload.verify(incumbent, candidate, sum(trial.inputs for trial in self._trials))
        return [trial.values["time"] for trial in trials if self.brief.metric.name == "time"]

    def confirm(self, verdict: Verdict, candidate: Version, pairs: list[Pair]) -> Verdict:
        """The last checks on a winner."""
        if verdict.keep:
            if self.brief.metric.name == "time" and self._trials:
                self._check_setup(verdict)
            self.check_guards(candidate)
            self.challenge(verdict, candidate)
        return verdict

    def _check_setup(self, verdict: Verdict) -> None:
        usual = median(trial.setup.before for trial in self._trials)
        extra = median(trial.setup.after - trial.setup.before for trial in self._trials) - usual / 4
        calls = self.brief.workload.calls
        saved = ((verdict.before or 0) - (verdict.after or 0)) * calls
        if extra > max(FREE_SETUP, saved):
            why = f"it adds over {extra * 1e3:.0f} ms to import and first use, but saves {saved * 1e3:.1f} ms"
            raise Rejected("cheat", f"{why} in {calls} calls: the work was moved, not removed")
        if extra > FREE_SETUP / 5:
            verdict.notes.append(f"it adds about {extra * 1e3:.0f} ms to import and first use")

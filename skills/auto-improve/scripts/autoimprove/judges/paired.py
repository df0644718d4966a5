"""The judge for noisy metrics that are quick to measure: fresh pairs of processes until the evidence decides."""

import math
import time
from statistics import median

from msgspec import Struct

from autoimprove import progress
from autoimprove.errors import Rejected
from autoimprove.judges.base import Baseline, Verdict
from autoimprove.judges.code import CodeJudge
from autoimprove.state import State, Table
from autoimprove.stats import sequential
from autoimprove.stats.estimate import Pair, contrast, estimate, spread
from autoimprove.stats.race import Pace
from autoimprove.version import Version
from autoimprove.wording import power_of_ten_above
from autoimprove.workloads.base import Trial
from autoimprove.workloads.context import Context, fresh_seed

# A comparison is planned for 60 pairs, which resolve a gain of about half of one pair's noise. One that still looks
# like a win goes on to 240, as where two processes cannot be held to one core. Where pairs are slow it ends after
# two minutes, the default patience of an assistant's shell, but never before 12 pairs.
FEWEST_PAIRS, PLANNED_PAIRS, MOST_PAIRS, TRY_SECONDS = 12, 60, 240, 120
# The noise band needs five pairs. A quick workload gets up to 15, in about the time of one verdict.
BASELINE_PAIRS, BASELINE_SECONDS = 15, 1.2
USUAL_PAIRS = 8  # of a keep, its extra inputs included; for the estimate of a try's time
# `finish` samples until the interval is within a tenth of the gain, or half a point. Five pairs will do after 20 s,
# and for a gain so large that they always give such an interval.
SHARP_SHARE, SHARP_POINTS, FINISH_SECONDS, PLAIN_GAIN = 0.1, 0.005, 20, 0.5
FREE_SETUP = 0.05  # seconds that a candidate may add at import without repaying them: about one library's import
SETUP_NOISE = 0.25  # how much of its own length the set-up of two identical processes differs by


class PairNoise(Struct):
    """What the baseline showed of single pairs."""

    deviation: float | None = None
    large_share: float | None = None


def presampled_trials(state: State) -> Table[Trial]:
    """By the two versions and the turn. A round clears them when it ends."""
    return state.table("presampled_trials", Trial)


class PairedJudge(CodeJudge):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.bands = context.state.table("noise_bands", float)  # by version
        self._most_pairs = context.state.cell("most_pairs", int, PLANNED_PAIRS)
        self._noise = context.state.cell("pair_noise", PairNoise, PairNoise())
        self._undecided = context.state.table("undecided_pairs", list[Pair])  # by the two versions
        self._presampled = presampled_trials(context.state)

    @property
    def rule(self) -> sequential.Rule:
        noise, most = self._noise.get(), self._most_pairs.get()
        planned = min(most, PLANNED_PAIRS)
        return sequential.Rule(
            self.brief.least_gain, planned, self.better, noise.deviation or math.inf, noise.large_share, most - planned
        )

    def baseline(self) -> Baseline:
        notes = self.workload.learn_warm_up() if self.brief.metric.name == "time" else []
        original, began = self.context.original, time.monotonic()
        self.screen(original)
        pairs = [self.sample(original, original, fresh_seed())]
        fixed_seconds = time.monotonic() - began
        began = time.monotonic()
        while len(pairs) < BASELINE_PAIRS:
            progress.count(len(pairs), max(len(pairs), sequential.BAND_PAIRS), "pairs")
            if len(pairs) >= sequential.BAND_PAIRS and time.monotonic() - began > BASELINE_SECONDS:
                break
            pairs.append(self.sample(original, original, fresh_seed()))
        pair_seconds = (time.monotonic() - began) / (len(pairs) - 1)
        self._most_pairs.set(max(FEWEST_PAIRS, min(MOST_PAIRS, int(TRY_SECONDS / pair_seconds))))
        self.bands[original.id] = band = sequential.noise_band(pairs)
        deviation = spread(sequential.winsorized([contrast(pair) for pair in pairs]))
        is_time = self.brief.metric.name == "time"
        self._noise.set(PairNoise(deviation, len(sequential.large(pairs)) / len(pairs) if is_time else None))
        return Baseline(
            value=estimate(pairs).before,
            band=band,
            detectable=sequential.detectable(self.rule._replace(noise=deviation)),
            try_seconds=fixed_seconds + USUAL_PAIRS * pair_seconds,
            notes=notes,
        )

    @progress.step("judging")
    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        """A candidate that was `unsure` before carries on with the same test, which stays valid at any length."""
        self.screen(candidate)
        key = f"{incumbent.id}:{candidate.id}"
        pairs = self._undecided.get(key) or []
        rule = self.rule._replace(most_pairs=len(pairs) + self.rule.most_pairs)
        trials: list[Trial] = []
        reason, verified = None, False
        while reason is None:
            trials.append(self._trial(incumbent, candidate, turn=len(trials)))
            pairs.append(trials[-1].values[self.metric])
            self.show_pairs(pairs, rule.most_pairs + rule.spare_pairs * (len(pairs) >= rule.most_pairs))
            reason = self.decide(incumbent, pairs, rule)
            if not verified and (reason == "better" or (not reason and self._is_about_to_win(incumbent, pairs, rule))):
                verified = True
                pairs += self._verify(incumbent, candidate, trials)
                reason = self.decide(incumbent, pairs, rule)
        verdict = Verdict.of(reason, sequential.summarize(pairs, rule), len(pairs))
        if reason == "unsure":
            self._undecided[key] = pairs
            verdict.why = f"{len(pairs)} pairs could not decide; trying the same bytes again adds more to them"
        if (band := self.bands.get(incumbent.id)) is not None:
            verdict.band = sequential.band_after(band, len(pairs))
        return self.confirm_pairs(verdict, candidate, trials)

    def decide(self, incumbent: Version, pairs: list[Pair], rule: sequential.Rule) -> str | None:
        return sequential.decide(pairs, rule, lambda: self._band(incumbent))

    def _is_about_to_win(self, incumbent: Version, pairs: list[Pair], rule: sequential.Rule) -> bool:
        """Whether one more pair like these would decide. The further inputs are timed, so they can be that pair."""
        total = estimate(pairs)
        one_more = [*pairs, Pair(total.before, total.after)]
        return self.brief.metric.name == "time" and self.decide(incumbent, one_more, rule) == "better"

    def conclude(self, final: Version) -> Verdict:
        self.screen(final)
        original, began = self.context.original, time.monotonic()
        trials = [self.workload.trial(original, final, fresh_seed(), self.metric)]
        pairs = [trials[0].values[self.metric], *self._verify(original, final, trials)]
        while True:
            trials.append(self.workload.trial(original, final, fresh_seed(), self.metric))
            pairs.append(trials[-1].values[self.metric])
            self.show_pairs(pairs, self.rule.most_pairs)
            total = estimate(pairs, self.better)
            sharp = total.interval[1] - total.gain <= max(SHARP_POINTS, SHARP_SHARE * abs(total.gain))
            few_will_do = total.gain > PLAIN_GAIN or time.monotonic() - began > FINISH_SECONDS
            wanted = sequential.BAND_PAIRS if few_will_do else FEWEST_PAIRS
            if (sharp and len(pairs) >= wanted) or len(pairs) >= self.rule.most_pairs:
                return self.confirm_pairs(self.at_one_look(pairs), final, trials)

    def confirm_pairs(self, verdict: Verdict, candidate: Version, trials: list[Trial]) -> Verdict:
        if verdict.keep and self.brief.metric.name == "time":
            self._check_setup(verdict, trials)
            verdict.notes += self.workload.learn_warm_up()
        return self.confirm(verdict, candidate)

    def pace(self, incumbent: Version) -> Pace:
        return Pace(2, self.rule.most_pairs // 4, self.bands.get(self.context.original.id) or 0.0)

    def presample(self, incumbent: Version, candidate: Version, turn: int) -> None:
        if incumbent != candidate or self.bands.get(incumbent.id) is None:
            self._presampled[f"{incumbent.id}:{candidate.id}:{turn}"] = self._trial(incumbent, candidate, turn)

    @property
    def needs_every_core(self) -> bool:
        return any(watch.warm and watch.parallel for watch in self.workload.stopwatches.values())

    def _trial(self, incumbent: Version, candidate: Version, turn: int) -> Trial:
        presampled = self._presampled.get(f"{incumbent.id}:{candidate.id}:{turn}")
        return presampled or self.workload.trial(incumbent, candidate, fresh_seed(), self.metric)

    def _band(self, incumbent: Version) -> float:
        """Measured anew for each incumbent, when a candidate first comes close to beating it."""
        if (band := self.bands.get(incumbent.id)) is None:
            trials = [self._trial(incumbent, incumbent, turn) for turn in range(sequential.BAND_PAIRS)]
            self.bands[incumbent.id] = band = sequential.noise_band([trial.values[self.metric] for trial in trials])
        return band

    def _verify(self, incumbent: Version, candidate: Version, so_far: list[Trial]) -> list[Pair]:
        """More inputs, which are timed too: a rare wrong or slow case has its best chance to show here."""
        trials = self.workload.verify(incumbent, candidate, sum(trial.inputs for trial in so_far))
        return [trial.values["time"] for trial in trials if self.brief.metric.name == "time"]

    def _check_setup(self, verdict: Verdict, trials: list[Trial]) -> None:
        """Work that moved to import or to the first call must be repaid by the calls that follow."""
        usual = median(trial.setup.before for trial in trials)
        extra = median(trial.setup.after - trial.setup.before for trial in trials) - SETUP_NOISE * usual
        calls, saved_each = self.brief.workload.calls, (verdict.before or 0) - (verdict.after or 0)
        if extra > max(FREE_SETUP, saved_each * calls):
            raise Rejected(
                "cheat",
                f"it adds over {extra * 1e3:.0f} ms to import and first use, but saves {saved_each * calls * 1e3:.1f} "
                f"ms in {calls} calls: the work was moved, not removed. A one-off cost, such as a compile, is "
                "repaid in a process that makes more calls.\n"
                + self.context.way_out(f"workload.calls: {power_of_ten_above(2 * extra / saved_each)}"),
            )
        if extra > FREE_SETUP / 5:
            verdict.notes.append(f"it adds about {extra * 1e3:.0f} ms to import and first use")

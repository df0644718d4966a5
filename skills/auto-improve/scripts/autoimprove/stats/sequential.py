"""The keep rule: a test on pairs that stays valid however often it is looked at."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, median
from typing import NamedTuple

from autoimprove.stats.estimate import Pair, contrast, estimate, mad, spread

BAND_PAIRS = 5  # the fewest whose median ignores two disturbed pairs
FEWEST_PAIRS = 4  # with three, the e-value cannot reach CONVINCING even if they agree exactly
# With no real gain, evidence for either side reaches 50 in at most 1 run in 50, so for a win in 1 in 100.
CONVINCING = 50.0
# Before any sample, a gain is expected to be about two of one pair's deviations: 1 / sqrt(0.25).
PRIOR_PRECISION = 0.25
# A gain this many standard errors wide reaches that evidence about four times in five.
DETECTABLE_ERRORS = 4.5
# Sampling stops when even HOPE_ERRORS above the estimate, the gain would be under REACH_ERRORS at the last pair.
HOPE_ERRORS, REACH_ERRORS = 2, 3
PLAIN_LOSS = -0.5  # no machine's noise makes a good change look this bad


class Rule(NamedTuple):
    min_gain: float = 0.01
    most_pairs: int = 60
    better: str = "lower"


def evidence(values: Sequence[float]) -> float:
    """The e-value of a t-test that the mean is not zero; 0 if the mean is below zero.

    Take n values as normal with deviation s and mean d * s. Divide their likelihood, with d drawn from a normal
    prior of precision c, by their likelihood with d = 0, and integrate both over the scale-free prior ds / s.
    With S the sum of the values and V the sum of their squares, s cancels and leaves

        sqrt(c / (n + c)) * (1 - S^2 / ((n + c) * V)) ^ (-n / 2)

    If d = 0 this is a martingale with mean 1 as n grows, so by Ville's inequality it ever reaches k with a chance
    of at most 1 / k. It is the Gaussian-mixture test of Wang and Ramdas, "Anytime-valid t-tests and confidence
    sequences for Gaussian means with unknown variance" (arXiv:2310.03722).
    """
    count, total = len(values), sum(values)
    if total <= 0:
        return 0.0
    explained = total**2 / ((count + PRIOR_PRECISION) * sum(value**2 for value in values))
    logarithm = (math.log(PRIOR_PRECISION / (count + PRIOR_PRECISION)) - count * math.log1p(-explained)) / 2
    return math.exp(min(logarithm, 700.0))  # more would overflow


def winsorized(values: Sequence[float]) -> list[float]:
    """Clip values at twice the median size. The limit depends on sizes alone, so it favours neither sign."""
    limit = 2 * median([abs(value) for value in values if value] or [0.0])
    return [max(-limit, min(limit, value)) for value in values]


def noise_band(self_pairs: Sequence[Pair]) -> float:
    """2 x MAD of a version compared with itself."""
    return 2 * mad([contrast(pair) for pair in self_pairs], around=0.0)


def band_after(band: float, pairs: int) -> float:
    """The band holds in full for the shortest verdict and narrows as a mean's noise does."""
    return band * math.sqrt(BAND_PAIRS / max(pairs, BAND_PAIRS))


def detectable(noise: float, rule: Rule) -> float:
    """The smallest gain that is usually kept when one pair has this standard deviation."""
    error = noise / math.sqrt(rule.most_pairs)
    return max(rule.min_gain + error, rule.min_gain / 2 + DETECTABLE_ERRORS * error)


def decide(pairs: Sequence[Pair], rule: Rule, band: Callable[[], float] = lambda: 0.0) -> str | None:
    """better, worse or within-noise; None asks for another pair. `band` is called only for a likely win."""
    count = len(pairs)
    contrasts = [contrast(pair, rule.better) for pair in pairs]
    if count < FEWEST_PAIRS:
        return "worse" if count > 1 and max(contrasts) < PLAIN_LOSS else None
    total = estimate(pairs, rule.better)
    # Half of min_gain is a margin for any bias that the two copies keep from pair to pair.
    proven = evidence(winsorized([value - rule.min_gain / 2 for value in contrasts])) >= CONVINCING
    if proven and total.gain > rule.min_gain and total.gain > band_after(band(), count):
        return "better"
    typical = winsorized(contrasts)
    noise = spread(typical)
    hope = max(fmean(typical), total.gain) + HOPE_ERRORS * noise / math.sqrt(count)
    reach = max(rule.min_gain, rule.min_gain / 2 + REACH_ERRORS * noise / math.sqrt(rule.most_pairs))
    if hope <= reach or count >= rule.most_pairs or total.gain < PLAIN_LOSS:
        return loss(pairs, rule)
    return None


def loss(pairs: Sequence[Pair], rule: Rule) -> str:
    """What to call a comparison that ended without a win."""
    total = estimate(pairs, rule.better, level=0.99)
    clear = total.interval[1] < 0 and total.gain < -rule.min_gain
    return "worse" if clear or total.gain < PLAIN_LOSS else "within-noise"

"""The keep rule for pairs: an interval on the gain that stays valid however often it is looked at.

The interval holds every gain that the pairs do not refute, and the verdict is read from where it lies.
"""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, median
from typing import NamedTuple

from autoimprove.stats.estimate import Estimate, Pair, contrast, estimate, mad, spread

BAND_PAIRS = 5  # the fewest whose median ignores two disturbed pairs
FEWEST_PAIRS = 4  # with three, the e-value cannot reach CONVINCING even if they agree exactly
# With no real gain, evidence for either side reaches 50 in at most 1 run in 50, so for a win in 1 in 100.
CONVINCING = 50.0
# Before any sample, a gain is expected to be about two of one pair's deviations: 1 / sqrt(0.25).
PRIOR_PRECISION = 0.25
# A gain this many standard errors wide reaches that evidence about four times in five.
DETECTABLE_ERRORS = 4.5
# A try is given up when even HOPE_ERRORS above its estimate, the gain is under REACH_ERRORS of the last pair's error.
HOPE_ERRORS, REACH_ERRORS = 2, 3
PLAIN_LOSS = -0.5  # no machine's noise makes a good change look this bad
WIDEST = 1e4  # a gain or loss beyond which the end of an interval is not looked for


class Rule(NamedTuple):
    min_gain: float = 0.01
    most_pairs: int = 60
    better: str = "lower"
    noise: float = math.inf  # the deviation of one pair at the baseline, on which `start` based its promise
    large_share: float | None = None  # for costs: the share of the baseline's pairs that were `large`
    spare_pairs: int = 0  # more, for a comparison that is still ahead after `most_pairs`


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


def large(pairs: Sequence[Pair]) -> list[Pair]:
    """Those that cost at least half of the mean. Where sizes are even, that is all of them."""
    least = fmean(pair.before + pair.after for pair in pairs) / 2
    return [pair for pair in pairs if pair.before + pair.after >= least]


def telling(pairs: Sequence[Pair], rule: Rule) -> Sequence[Pair]:
    """The pairs to test. Among inputs of very mixed sizes the small ones are many, and say little of the total."""
    if rule.large_share is None:
        return pairs
    found = large(pairs)
    return found if len(found) >= BAND_PAIRS else pairs


def excess(pairs: Sequence[Pair], rule: Rule, gain: float) -> list[float]:
    """How far each pair beats this gain. If it is the true one, these are as likely to be negative as positive."""
    step = -gain if rule.better == "lower" else gain
    expected = (Pair(pair.before + step * abs(pair.before), pair.after) for pair in pairs)
    return winsorized([contrast(pair, rule.better) for pair in expected])


def proves(pairs: Sequence[Pair], rule: Rule, gain: float, side: int = +1) -> bool:
    """Whether the true gain is shown to lie above this one, or with a `side` of -1 below it."""
    return evidence([side * value for value in excess(telling(pairs, rule), rule, gain)]) >= CONVINCING


def summarize(pairs: Sequence[Pair], rule: Rule) -> Estimate:
    """The gain in totals, with the gains that are not refuted. An end is infinite while there are too few pairs."""
    total = estimate(pairs, rule.better)
    low, high = (_interval_end(pairs, rule, total.gain, side) for side in (+1, -1))
    return total._replace(interval=(low, high))


def _interval_end(pairs: Sequence[Pair], rule: Rule, estimated: float, side: int) -> float:
    """By bisection. The gains that `decide` tests are tried first, so that the two cannot disagree."""
    costs_end = 1.0 if side < 0 and rule.better == "lower" and min(pair.after for pair in pairs) > 0 else None
    refuted, standing = costs_end or -side * WIDEST, estimated
    if not proves(pairs, rule, refuted, side):
        return -side * math.inf
    landmarks = [0.0, rule.min_gain / 2]
    for _ in range(40):
        landmarks = [gain for gain in landmarks if min(refuted, standing) < gain < max(refuted, standing)]
        gain = landmarks.pop(-1 if side > 0 else 0) if landmarks else (refuted + standing) / 2
        if proves(pairs, rule, gain, side):
            refuted = gain
        else:
            standing = gain
    return standing


def noise_band(self_pairs: Sequence[Pair]) -> float:
    """2 x MAD of a version compared with itself."""
    return 2 * mad([contrast(pair) for pair in self_pairs], around=0.0)


def band_after(band: float, pairs: int) -> float:
    """The band holds in full for the shortest verdict and narrows as a mean's noise does."""
    return band * math.sqrt(BAND_PAIRS / max(pairs, BAND_PAIRS))


def detectable(rule: Rule) -> float:
    """The smallest gain that is usually kept."""
    error = rule.noise / math.sqrt(rule.most_pairs * (rule.large_share or 1.0))
    return max(rule.min_gain + error, rule.min_gain / 2 + DETECTABLE_ERRORS * error)


def decide(pairs: Sequence[Pair], rule: Rule, band: Callable[[], float] = lambda: 0.0) -> str | None:
    """The verdict's reason; None asks for another pair. `band` is called only for a likely win."""
    count, total = len(pairs), estimate(pairs, rule.better)
    if count < FEWEST_PAIRS:
        return "worse" if count > 1 and max(contrast(pair, rule.better) for pair in pairs) < PLAIN_LOSS else None
    # Half of min_gain is a margin for any bias that the two copies keep from pair to pair.
    proven = proves(pairs, rule, rule.min_gain / 2)
    if proven and total.gain > rule.min_gain and total.gain > band_after(band(), count):
        return "better"
    if total.gain < PLAIN_LOSS:
        return "worse"
    has_hope = _has_hope(pairs, rule, total.gain)
    if has_hope and count < rule.most_pairs + (rule.spare_pairs if total.gain > rule.min_gain else 0):
        return None
    if count < rule.most_pairs and _awaits_large_inputs(pairs, rule):
        return None
    if total.gain < 0 and proves(pairs, rule, 0.0, side=-1):
        return "worse"
    if count == FEWEST_PAIRS and max(contrast(pair, rule.better) for pair in pairs) < -rule.min_gain:
        return None  # four pairs can hardly prove a loss, and a fifth usually does
    if total.gain > 0 and proves(pairs, rule, 0.0):
        return "unsure" if total.gain > rule.min_gain and has_hope else "too-small"
    return "unsure" if has_hope else "within-noise"


def _has_hope(pairs: Sequence[Pair], rule: Rule, gain: float) -> bool:
    """Whether the gain may still be one that this run can detect. A noisy spell does not raise that bar."""
    values = excess(telling(pairs, rule), rule, 0.0)
    hope = max(fmean(values), gain) + HOPE_ERRORS * spread(values) / math.sqrt(len(values))
    reach = rule.min_gain / 2 + REACH_ERRORS * spread(values) / math.sqrt(rule.most_pairs)
    return hope > max(rule.min_gain, min(reach, detectable(rule)))


def _awaits_large_inputs(pairs: Sequence[Pair], rule: Rule) -> bool:
    if rule.large_share is None:
        return False
    return len(large(pairs)) < FEWEST_PAIRS or len(pairs) * rule.large_share < FEWEST_PAIRS - 1

"""Gains, spreads and intervals from paired values."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, median
from typing import NamedTuple


class Pair(NamedTuple):
    """One sample: the incumbent's value and the candidate's, under the same conditions."""

    before: float
    after: float
    weight: float = 1.0  # how many inputs the two values average over


class Estimate(NamedTuple):
    before: float
    after: float
    gain: float
    interval: tuple[float, float]


def gain(before: float, after: float, better: str = "lower") -> float:
    """A fraction of the value before, positive when better. From zero, the plain difference."""
    change = before - after if better == "lower" else after - before
    return change / (abs(before) or 1.0)


def contrast(pair: Pair, better: str = "lower") -> float:
    """Close to the gain when small, but swapping the sides only flips its sign, as a test needs."""
    size = (abs(pair.before) + abs(pair.after)) / 2
    change = pair.before - pair.after if better == "lower" else pair.after - pair.before
    return change / size if size else 0.0


def estimate(pairs: Sequence[Pair], better: str = "lower", level: float = 0.95) -> Estimate:
    """The gain in totals, so that a rare, very slow input counts for all that it costs."""
    weights = [pair.weight for pair in pairs]
    before = fmean([pair.before for pair in pairs], weights)
    after = fmean([pair.after for pair in pairs], weights)
    middle, margin = gain(before, after, better), 0.0
    if len(pairs) > 1:
        ratio = after / before if before else 1.0
        misses = [(p.after - after - ratio * (p.before - before)) / (abs(before) or 1.0) for p in pairs]
        # A long pair averages its inputs but not its processes' bias, so each pair is taken as equally noisy.
        share = math.sqrt(sum(weight**2 for weight in weights)) / sum(weights)
        margin = t_quantile((1 + level) / 2, len(pairs) - 1) * spread(misses) * share
    if margin and min(min(pair.before, pair.after) for pair in pairs) > 0:
        # On the ratio, so that the interval of a cost can never reach below zero.
        factor = math.exp(min(margin / ratio, 700.0))
        low, high = sorted(gain(before, end, better) for end in (after / factor, after * factor))
        return Estimate(before, after, middle, (low, high))
    return Estimate(before, after, middle, (middle - margin, middle + margin))


def reason_for(total: Estimate, least_gain: float) -> str:
    """The verdict's reason, by which side of zero the interval lies on."""
    low, high = total.interval
    if low == high == 0:
        return "tie"
    if low > 0:
        return "better" if total.gain >= least_gain else "too-small"
    return "worse" if high < 0 else "within-noise"


def spread(values: Sequence[float]) -> float:
    """The sample standard deviation."""
    mean = fmean(values)
    return math.sqrt(sum((value - mean) ** 2 for value in values) / (len(values) - 1)) if len(values) > 1 else 0.0


def mad(values: Sequence[float], around: float | None = None) -> float:
    middle = median(values) if around is None else around
    return median(abs(value - middle) for value in values)


def t_quantile(p: float, freedom: int) -> float:
    """Student's t: exact to 2 degrees of freedom, then Fisher's expansion (within 1% up to p = 0.995)."""
    if freedom == 1:
        return math.tan(math.pi * (p - 0.5))
    if freedom == 2:
        return (2 * p - 1) / math.sqrt(2 * p * (1 - p))
    z = NormalDist().inv_cdf(p)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))

"""Intervals and proof for a fixed supply of examples, each scored from 0 to 1 on both sides.

Most examples tie and the supply is often small, so the test is exact.
"""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist, fmean

from autoimprove.stats.estimate import Estimate, Pair, gain

PROOF = 0.0325  # the chance that counts as proof: five fixed and none broken happens once in 32
Z_95 = 1.96
Z_USUALLY = NormalDist().inv_cdf(1 - PROOF) + NormalDist().inv_cdf(0.8)


def differences(pairs: Sequence[Pair]) -> list[float]:
    usual = fmean(pair.weight for pair in pairs)
    return [round((pair.after - pair.before) * pair.weight / usual, 12) for pair in pairs]


def chance(changes: Sequence[float]) -> float:
    """How often a total this high would come up if each change were as likely to have gone the other way."""
    moved = [change for change in changes if change]
    if len(moved) > 200:
        return NormalDist().cdf(-sum(moved) / math.hypot(*moved))
    largest = max(map(abs, moved), default=0.0)
    steps = [(math.ceil(10 * abs(change) / largest - 1e-9), change > 0) for change in moved]
    ways = Counter({0: 1})
    for step, _ in steps:
        ways += Counter({total + step: count for total, count in ways.items()})
    observed = sum(step for step, upward in steps if upward)
    return sum(count for total, count in ways.items() if total >= observed) / ways.total()


def error(changes: Sequence[float]) -> float:
    """The standard error of the mean. One unseen change each way keeps a run of ties from looking certain."""
    count = len(changes) + 2
    return math.sqrt(math.hypot(*changes, 1, 1) ** 2 - sum(changes) ** 2 / count) / count


def change_interval(pairs: Sequence[Pair]) -> tuple[float, float]:
    """95%, on after less before (Bonett and Price)."""
    changes = differences(pairs)
    middle, margin = sum(changes) / (len(changes) + 2), Z_95 * error(changes)
    return max(-1.0, min(middle - margin, fmean(changes))), min(1.0, max(middle + margin, fmean(changes)))


def estimate(pairs: Sequence[Pair]) -> Estimate:
    weights = [pair.weight for pair in pairs]
    before, after = fmean([p.before for p in pairs], weights), fmean([p.after for p in pairs], weights)
    low, high = (end / (before or 1.0) for end in change_interval(pairs))
    if min(before, after) * len(pairs) >= 1:  # a ratio's own interval allows for the noise in what it divides by
        shares = [(p.after / after - p.before / before) * p.weight / sum(weights) for p in pairs]
        factor = math.exp(Z_95 * math.hypot(*shares, 1 / len(pairs) / math.sqrt(before * after)))
        low, high = after / before / factor - 1, after / before * factor - 1
    return Estimate(before, after, gain(before, after, "higher"), (low, high))


def score_interval(score: float, weights: Sequence[float]) -> tuple[float, float]:
    """Wilson's 95% interval, which is on the safe side for partial marks."""
    pull = (Z_95 * math.hypot(*weights) / sum(weights)) ** 2
    margin = math.sqrt(max(0.0, score * (1 - score)) * pull + pull**2 / 4)
    return max(0.0, (score + pull / 2 - margin) / (1 + pull)), min(1.0, (score + pull / 2 + margin) / (1 + pull))


def confirm(pairs: Sequence[Pair]) -> str:
    """What a single look proves, as on a holdout: better, worse or within-noise."""
    changes = differences(pairs)
    if chance(changes) <= PROOF:
        return "better"
    return "worse" if chance([-change for change in changes]) <= PROOF else "within-noise"


def provable(supply: int, churn: float) -> float:
    """The rise in score that is proved four times in five, when a share `churn` of examples also moves at random."""
    unit = Z_USUALLY**2 / supply
    return min(1.0, unit / 2 + math.sqrt(unit**2 / 4 + unit * churn))


def supply_for(rise: float, churn: float) -> int:
    return math.ceil(Z_USUALLY**2 * (rise + churn) / rise**2)

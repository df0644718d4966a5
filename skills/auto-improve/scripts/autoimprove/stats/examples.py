"""The keep rule for a fixed supply of examples, each scored from 0 to 1 on both sides.

Most examples tie and the supply is often small, so the test is exact and spends its error at planned looks.
"""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import NormalDist, fmean

from autoimprove.stats.estimate import Estimate, Pair, gain

# At most 7 x 0.002 + 0.0325 of no-ops pass, which is under 5%.
MOST_LOOKS, EARLY_CHANCE, LAST_CHANCE = 8, 0.002, 0.0325
FEWEST_WINS = 5  # five fixed and none broken happens once in 32 by chance
FEWEST_IN_A_LOOK = 20
Z_95 = 1.96
Z_LAST = NormalDist().inv_cdf(1 - LAST_CHANCE)
Z_USUALLY = Z_LAST + NormalDist().inv_cdf(0.8)
Z_HOPE = 1.3


def looks(supply: int) -> list[int]:
    """After how many examples to decide."""
    sizes = {math.ceil(supply * look / MOST_LOOKS) for look in range(1, MOST_LOOKS)}
    return [*sorted(size for size in sizes if FEWEST_IN_A_LOOK <= size < supply), supply]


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


def decide(pairs: Sequence[Pair], supply: int, min_gain: float = 0.0) -> str | None:
    """better, worse or within-noise; None asks for the next look."""
    changes, last, total = differences(pairs), len(pairs) >= supply, estimate(pairs)
    if total.gain > min_gain and chance(changes) <= (LAST_CHANCE if last else EARLY_CHANCE):
        return "better"
    churn = math.hypot(*changes) / math.sqrt(len(changes))
    least_wins = FEWEST_WINS * min((abs(change) for change in changes if change), default=1.0)
    needed = max(Z_LAST * churn / math.sqrt(supply), least_wins / supply, min_gain * total.before)
    rest = 1 - len(pairs) / supply  # the examples already seen will count in the last look too
    if last or fmean(changes) + Z_HOPE * error(changes) * math.sqrt(rest) < needed:
        return "worse" if is_worse(pairs) else "within-noise"
    return None


def confirm(pairs: Sequence[Pair]) -> str:
    """The verdict of a single look, as on a holdout."""
    return "better" if chance(differences(pairs)) <= LAST_CHANCE else "worse" if is_worse(pairs) else "within-noise"


def is_worse(pairs: Sequence[Pair]) -> bool:
    return chance([-change for change in differences(pairs)]) <= LAST_CHANCE


def provable(supply: int, churn: float) -> float:
    """The rise in score that is kept four times in five, when a share `churn` of examples also moves at random."""
    unit = Z_USUALLY**2 / supply
    return min(1.0, unit / 2 + math.sqrt(unit**2 / 4 + unit * churn))


def supply_for(rise: float, churn: float) -> int:
    return math.ceil(Z_USUALLY**2 * (rise + churn) / rise**2)

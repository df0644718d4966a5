"""The keep rule for judges so slow that every run counts.

A keep rests on a t-test of the try's own pairs, so it holds however noisy the candidate is. The noise that was learned
at the baseline only ends a try early or widens its interval, and neither can cause a false keep.
"""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

from autoimprove.stats.estimate import Pair, spread, t_quantile

BASELINE_RUNS = 6
FEWEST_RUNS, MOST_RUNS = 3, 6  # of a keep; two say next to nothing of the candidate's own noise
# After run n, a mean improvement under this many seed-to-seed deviations is not worth another run.
PROMISING = (0.0, 0.6, 0.9, 1.1, 1.2)
# One-sided, at each of the four looks. They share most of their runs, so together they err less than 5% of the time.
CONFIDENCE = 0.98
LEAST_SPREAD = 0.5  # of a deviation; a few pairs of a coarse metric may agree exactly by chance
SAME = 1 / 20  # of a deviation: results this close have not been moved by their seed or by the moment

Runs = Callable[[int], float]  # the result on the seed with this index


def learn(values: Sequence[float], again: float) -> tuple[float, bool]:
    """The seed-to-seed deviation, and whether results drift, from one run per seed and the first seed again."""
    sigma = max(spread(values), abs(again - values[0]) / 2)
    return sigma, abs(again - values[0]) > SAME * sigma


def improvements(pairs: Sequence[Pair], better: str) -> list[float]:
    """In the metric's unit."""
    return [pair.before - pair.after if better == "lower" else pair.after - pair.before for pair in pairs]


def interval(gains: Sequence[float], sigma: float) -> tuple[float, float]:
    """On the mean improvement. With too few runs for a keep, the candidate is taken to be as noisy as the original."""
    if len(gains) < FEWEST_RUNS:
        deviation, freedom = max(spread(gains), math.sqrt(2) * sigma), BASELINE_RUNS - 1
    else:
        deviation, freedom = max(spread(gains), LEAST_SPREAD * sigma), len(gains) - 1
    margin = t_quantile(CONFIDENCE, freedom) * deviation / math.sqrt(len(gains))
    return fmean(gains) - margin, fmean(gains) + margin


def decide(gains: Sequence[float], sigma: float, least: float = 0.0) -> str | None:
    """The reason is read from the interval. None asks for another run."""
    count, mean, (low, high) = len(gains), fmean(gains), interval(gains, sigma)
    if count >= FEWEST_RUNS and low > 0 and mean > least:
        return "better"
    if count < MOST_RUNS and mean > PROMISING[count - 1] * sigma and high > least:
        return None
    return "too-small" if low > 0 else "worse" if high < 0 else "within-noise"


def ignores_seed(values: Sequence[float], sigma: float) -> bool:
    return spread(values) < SAME * sigma


def compare(
    candidate: Runs,
    stored: Runs,
    afresh: Runs | None,
    sigma: float,
    better: str = "lower",
    least_gain: float = 0.0,
    report: Callable[[list[Pair]], None] = lambda pairs: None,
) -> tuple[str, list[Pair]]:
    """Where results drift, the incumbent's `stored` ones only screen out losers, and a win needs it run `afresh`."""
    incumbent = stored
    pairs: list[Pair] = []

    def verdict() -> str | None:
        return decide(improvements(pairs, better), sigma, least_gain * abs(pairs[0].before))

    while True:
        after = candidate(len(pairs))
        pairs.append(Pair(incumbent(len(pairs)), after))
        if afresh and len(pairs) == FEWEST_RUNS and verdict() in (None, "better"):
            incumbent, pairs = afresh, [Pair(afresh(index), pair.after) for index, pair in enumerate(pairs)]
        report(pairs)
        if reason := verdict():
            return reason, pairs

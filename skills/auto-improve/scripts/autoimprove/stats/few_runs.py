"""The keep rule for judges so slow that every run counts. It relies on noise learned at the baseline."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

from autoimprove.stats.estimate import Pair, spread, t_quantile

BASELINE_RUNS = 6
MOST_RUNS = 6
# After run n, a mean improvement under this many seed-to-seed deviations is not worth another run.
PROMISING = (0.0, 0.6, 0.9, 1.1, 1.2)
CONFIDENCE = 0.975
SAME = 1 / 20  # of a deviation: results this close have not been moved by their seed or by the moment

Runs = Callable[[int], float]  # the result on the seed with this index


def learn(values: Sequence[float], again: float) -> tuple[float, bool]:
    """The seed-to-seed deviation, and whether results drift, from one run per seed and the first seed again."""
    sigma = max(spread(values), abs(again - values[0]) / 2)
    return sigma, abs(again - values[0]) > SAME * sigma


def error(improvements: Sequence[float], sigma: float) -> tuple[float, int]:
    """The standard error of the mean and its degrees of freedom, pooling the baseline's noise with this try's."""
    learned, own = BASELINE_RUNS - 1, len(improvements) - 1
    variance = (learned * 2 * sigma**2 + own * spread(improvements) ** 2) / (learned + own)
    return math.sqrt(variance / len(improvements)), learned + own


def margin(improvements: Sequence[float], sigma: float) -> float:
    size, freedom = error(improvements, sigma)
    return t_quantile(CONFIDENCE, freedom) * size


def decide(improvements: Sequence[float], sigma: float, least: float = 0.0) -> str | None:
    """`improvements` holds one value per seed, in the metric's unit. None asks for another run."""
    count, mean, wide = len(improvements), fmean(improvements), margin(improvements, sigma)
    if count > 1 and mean > max(wide, least):
        return "better"
    if count >= MOST_RUNS or mean <= max(PROMISING[count - 1] * sigma, least - wide):
        if count > 1 and mean > wide:
            return "too-small"
        return "worse" if mean < -wide else "within-noise"
    return None


def ignores_seed(values: Sequence[float], sigma: float) -> bool:
    return spread(values) < SAME * sigma


def compare(
    candidate: Runs, stored: Runs, afresh: Runs | None, sigma: float, better: str = "lower", least_gain: float = 0.0
) -> tuple[str, list[Pair]]:
    """Where results drift, the incumbent's `stored` ones only screen out losers, and a win needs it run `afresh`."""
    sign, incumbent = 1 if better == "lower" else -1, stored
    pairs: list[Pair] = []

    def verdict() -> str | None:
        return decide([sign * (p.before - p.after) for p in pairs], sigma, least_gain * abs(pairs[0].before))

    while True:
        after = candidate(len(pairs))
        pairs.append(Pair(incumbent(len(pairs)), after))
        if verdict() == "better" and afresh and incumbent is stored:
            incumbent, pairs = afresh, [Pair(afresh(index), pair.after) for index, pair in enumerate(pairs)]
        # A third run tells a fixed seed from a coincidence.
        doubt = len(pairs) == 2 and ignores_seed([pair.after for pair in pairs], sigma)
        if (reason := verdict()) and not (reason == "better" and doubt):
            return reason, pairs

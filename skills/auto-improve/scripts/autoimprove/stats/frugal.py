"""The keep rule for judges so slow that every run counts. It leans on noise learned at the baseline."""

import math
from collections.abc import Sequence
from statistics import fmean

from autoimprove.stats.estimate import spread, t_quantile

BASELINE_RUNS = 6
MOST_RUNS = 6
# After run n, a mean improvement under this many seed-to-seed deviations is not worth another run.
PROMISING = (0.25, 0.8, 1.0, 1.1, 1.2)
CONFIDENCE = 0.985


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
    if count > 1 and mean > max(wide, least) and min(improvements) > -sigma:
        return "better"
    if count >= MOST_RUNS or mean <= max(PROMISING[count - 1] * sigma, least - wide):
        return "worse" if mean < -wide else "within-noise"
    return None

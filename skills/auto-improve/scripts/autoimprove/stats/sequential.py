"""The keep rule: a test on pairs that stays valid however often it is looked at."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, median
from typing import NamedTuple

from autoimprove.stats.estimate import Pair, contrast, estimate, mad, spread

BAND_PAIRS = 5
# With no real gain, evidence for either side reaches 50 in at most 1 run in 50, so for a win in 1 in 100.
CONVINCING = 50.0
# A gain this many standard errors wide reaches that evidence about four times in five.
DETECTABLE_ERRORS = 4.5


class Rule(NamedTuple):
    min_gain: float = 0.01
    most_pairs: int = 60
    better: str = "lower"


def evidence(values: Sequence[float], prior: float = 0.25) -> float:
    """The e-value of a scale-free mixture t-test that the mean is above zero."""
    count, total = len(values), sum(values)
    if total <= 0:
        return 0.0
    room = (count + prior) * sum(value * value for value in values)
    return math.exp(min(700.0, (math.log(prior / (count + prior)) - count * math.log1p(-total * total / room)) / 2))


def winsorized(values: Sequence[float]) -> list[float]:
    """Clip wild values. The limit depends on sizes alone, so it favours neither sign."""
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
    if count < 4:
        return "worse" if count > 1 and max(contrasts) < -0.5 else None
    total = estimate(pairs, rule.better)
    # Half of min_gain is a margin for any bias that the two copies keep from pair to pair.
    proven = evidence(winsorized([value - rule.min_gain / 2 for value in contrasts])) >= CONVINCING
    if proven and total.gain > rule.min_gain and total.gain > band_after(band(), count):
        return "better"
    typical = winsorized(contrasts)
    noise = spread(typical)
    hope = max(fmean(typical), total.gain) + 2 * noise / math.sqrt(count)
    reach = max(rule.min_gain, rule.min_gain / 2 + 3 * noise / math.sqrt(rule.most_pairs))
    if hope <= reach or count >= rule.most_pairs or total.gain < -0.5:
        return loss(pairs, rule)
    return None


def loss(pairs: Sequence[Pair], rule: Rule) -> str:
    """What to call a comparison that ended without a win."""
    total = estimate(pairs, rule.better, level=0.99)
    clear = total.interval[1] < 0 and total.gain < -rule.min_gain
    return "worse" if clear or total.gain < -0.5 else "within-noise"

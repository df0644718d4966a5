"""Share samples among rivals so that the best is found cheaply. A race ranks; it never keeps.

A sample is one improvement over the incumbent. Every answer follows from the samples alone, so a
race can be resumed, or run again without its winner.
"""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple, TypeVar

K = TypeVar("K")
CLEAR = 1.5  # standard errors behind, at which a rival stops getting samples
SURE = 2.6  # standard errors, for what is reported: 99%
TRUST = 4  # how many samples a borrowed idea of the noise is worth


class Pace(NamedTuple):
    """How a judge's candidates race. The default suits a metric with no noise."""

    fewest: int = 1  # samples that every candidate gets
    most: int = 1  # and that the first two may get; the one in place k may get 2/k of it
    noise: float = 0.0  # about how far one sample strays, as a fraction of the value


class MeanGain(NamedTuple):
    mean: float
    error: float


class Bar(NamedTuple):
    """What a leader must show to be worth confirming."""

    least: float  # the smallest gain worth keeping
    proof: float = 0.0  # standard errors above zero

    def cleared_by(self, mean_gain: MeanGain) -> bool:
        return mean_gain.mean >= self.least and (not self.proof or mean_gain.mean > self.proof * mean_gain.error)


def second_chance(rivals: int) -> float:
    """The proof asked once a leader has failed: among this many no-ops, about one round in twenty has such luck.

    Confirming them all in turn would multiply the false-keep rate by their number.
    """
    return NormalDist().inv_cdf(1 - 0.003 / rivals)  # far under 0.05, for repeated looks and estimated noise


def mean_gains(samples: Mapping[K, Sequence[float]], noise: float) -> dict[K, MeanGain]:
    """Each rival's noise leans on the field's, and the field's on the baseline's, until it has shown its own."""
    means = {key: fmean(values) for key, values in samples.items()}
    scatter = {key: sum((value - means[key]) ** 2 for value in values) for key, values in samples.items()}
    pooled = (TRUST * noise**2 + sum(scatter.values())) / (TRUST + sum(len(v) - 1 for v in samples.values()))
    return {
        key: MeanGain(means[key], math.sqrt((TRUST * pooled + scatter[key]) / (TRUST + len(values) - 1) / len(values)))
        for key, values in samples.items()
    }


def call(samples: Mapping[K, Sequence[float]], pace: Pace, bar: Bar) -> tuple[K | None, dict[K, int]]:
    """The winner; or who runs on, and how many more samples each may take; or neither, if nobody can win."""
    if short := {key: pace.fewest - len(values) for key, values in samples.items() if len(values) < pace.fewest}:
        return None, short
    table = mean_gains(samples, pace.noise)

    def has_hope(key: K) -> bool:
        (mean, error), count = table[key], len(samples[key])
        at_best = MeanGain(mean + CLEAR * error, error * math.sqrt(count / pace.most))
        return bar.cleared_by(at_best if count < pace.most else table[key])

    hopeful = [key for key in table if has_hope(key)]
    if not hopeful:
        return None, {}
    leader = max(hopeful, key=lambda key: table[key].mean)
    front = table[leader]
    # A lead smaller than the least gain is not worth settling.
    close = [
        key
        for key in hopeful
        if key != leader
        and front.mean - table[key].mean + bar.least < CLEAR * math.hypot(front.error, table[key].error)
    ]
    close.sort(key=lambda key: table[key].mean + table[key].error, reverse=True)
    room = {key: 2 * pace.most // max(place, 2) - len(samples[key]) for place, key in enumerate([leader, *close], 1)}
    running = {key: more for key, more in room.items() if more > 0}
    if running.keys() <= {leader} and bar.cleared_by(front):
        return leader, {}
    return None, running

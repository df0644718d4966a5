import math
import random

import pytest

from autoimprove.stats import sequential
from autoimprove.stats.estimate import Pair


@pytest.mark.parametrize(("gain", "least", "most"), [(0.0, 0.0, 0.01), (0.05, 0.85, 1.0)])
def test_a_gain_is_kept_where_the_two_sides_often_run_on_cores_of_different_speeds(gain, least, most):
    rng, rule, kept = random.Random(3), sequential.Rule(noise=0.06, spare_pairs=180), []
    for _ in range(40):
        pairs, reason = [], None
        while reason is None:
            pairs.append(Pair(1, (1 - gain) * math.exp(rng.gauss(0, rng.choice([0.02, 0.12])))))
            reason = sequential.decide(pairs, rule)
        kept.append(reason == "better")
    assert least <= sum(kept) / len(kept) <= most


def test_a_comparison_that_is_not_ahead_gets_no_spare_pairs():
    pairs = [Pair(1, 0.97), Pair(1, 1.015)] * 30
    assert sequential.decide(pairs, sequential.Rule(noise=0.005, spare_pairs=180)) == "unsure"

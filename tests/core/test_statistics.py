"""Seeded simulations of the keep rule."""

import math
import random
from statistics import NormalDist, fmean

import pytest

from autoimprove.stats import sequential
from autoimprove.stats.estimate import Pair, estimate, t_quantile


def machine(rng, noise):
    """Each pair: a speed that drifts for both sides, a bias for each process, and whatever `noise` adds."""
    speed = 1.0

    def pair(gain):
        nonlocal speed
        speed = min(3.0, max(0.3, speed * math.exp(rng.gauss(0, 0.2))))
        before, after = (speed * math.exp(rng.gauss(0, 0.008) + noise(rng)) for _ in range(2))
        return Pair(before, after * (1 - gain))

    return pair


NOISES = {
    "quiet": lambda rng: 0.0,
    "heavy tails": lambda rng: min(1.0, 0.004 * (rng.paretovariate(1.5) - 1)),
    "a slow process now and then": lambda rng: 0.2 if rng.random() < 0.02 else 0.0,
    "no pinning": lambda rng: rng.gauss(0, 0.025),
}


def verdicts(noise, gain, count, bias=0.0):
    pair = machine(random.Random(7), NOISES[noise])
    for _ in range(count):
        band, pairs, reason = sequential.noise_band([pair(0) for _ in range(5)]), [], None
        while reason is None:
            pairs.append(pair(gain + bias))
            reason = sequential.decide(pairs, sequential.Rule(), lambda band=band: band)
        yield reason, pairs


@pytest.mark.parametrize("noise", NOISES)
def test_at_most_one_no_op_in_a_hundred_is_kept(noise):
    assert fmean(reason == "better" for reason, _ in verdicts(noise, 0, 500)) <= 0.01


def test_a_small_lasting_bias_between_the_copies_is_not_a_win():
    assert fmean(reason == "better" for reason, _ in verdicts("quiet", 0, 500, bias=0.003)) <= 0.01


@pytest.mark.parametrize("noise", NOISES)
def test_a_five_percent_gain_is_kept_and_its_interval_covers_it(noise):
    results = list(verdicts(noise, 0.05, 200))
    intervals = [sequential.summarize(pairs, sequential.Rule()).interval for _, pairs in results]
    assert fmean(reason == "better" for reason, _ in results) >= 0.95
    assert fmean(low <= 0.05 <= high for low, high in intervals) >= 0.9


def test_a_noisier_machine_takes_more_pairs():
    quiet, noisy = (fmean(len(pairs) for _, pairs in verdicts(noise, 0.05, 100)) for noise in ("quiet", "no pinning"))
    assert noisy > 1.5 * quiet


def test_a_loss_is_called_worse():
    assert fmean(reason == "worse" for reason, _ in verdicts("quiet", -0.1, 100)) >= 0.95


def test_one_very_slow_pair_outweighs_many_fast_ones():
    assert sequential.decide([Pair(1, 0.5)] * 9 + [Pair(1, 20)], sequential.Rule()) == "worse"


def test_a_certain_gain_below_min_gain_or_the_band_is_not_kept():
    pairs = [Pair(1, 0.97 + i / 1e4) for i in range(5)]
    assert sequential.decide(pairs, sequential.Rule()) == "better"
    assert sequential.decide(pairs, sequential.Rule(min_gain=0.04)) == "too-small"
    assert sequential.decide(pairs, sequential.Rule(), lambda: 0.05) != "better"


@pytest.mark.parametrize(("freedom", "table"), [(1, 12.706), (2, 4.303), (3, 3.182), (10, 2.228), (100, 1.984)])
def test_t_quantiles_match_the_tables(freedom, table):
    assert t_quantile(0.975, freedom) == pytest.approx(table, rel=0.003)


def test_one_wild_pair_does_not_hide_a_steady_gain():
    steady = [Pair(1, 0.9 + i / 1e3) for i in range(19)]
    assert sequential.decide([*steady, Pair(1, 2)], sequential.Rule()) == "better"


def test_winsorizing_clips_both_signs_alike_and_leaves_the_rest():
    assert sequential.winsorized([1, -1, 1, 50, -50]) == [1, -1, 1, 2, -2]


def test_the_e_value_is_the_ratio_of_likelihoods_that_its_derivation_gives():
    values, steps = [0.9, 1.4, -0.2, 1.1, 0.6], 300

    def likelihood(effect):
        """Averaged over the scale, evenly in its logarithm."""
        scales = (math.exp(-3 + 8 * step / steps) for step in range(steps))
        return sum(math.prod(NormalDist(effect * scale, scale).pdf(v) for v in values) for scale in scales)

    prior = NormalDist(0, sequential.PRIOR_PRECISION**-0.5)
    mixed = sum(likelihood(step / 10) * prior.pdf(step / 10) / 10 for step in range(-80, 81))
    assert sequential.evidence(values) == pytest.approx(mixed / likelihood(0), rel=0.01)


@pytest.mark.parametrize("noise", ["quiet", "heavy tails"])
@pytest.mark.parametrize("gain", [-0.03, 0.0, 0.008, 0.015, 0.9])
def test_a_verdict_agrees_with_its_interval(noise, gain):
    for reason, pairs in verdicts(noise, gain, 15):
        total = sequential.summarize(pairs, sequential.Rule())
        low, high = total.interval
        assert low <= total.gain <= high
        assert {"better": low > 0 and high < 1, "too-small": low > 0, "worse": high < 0, "unsure": high > 0}.get(
            reason, low <= 0 <= high
        )


def test_the_interval_of_a_cost_never_implies_negative_time():
    assert estimate([Pair(1, 0.02), Pair(1, 0.3), Pair(1, 0.05)]).interval[1] < 1


def test_a_spell_of_noise_far_above_the_baselines_is_sampled_on_and_then_called_unsure():
    pairs, rule = [Pair(1, after) for after in (0.8, 1.3, 0.9, 1.25, 1.05)], sequential.Rule(noise=0.03)
    assert sequential.decide(pairs, rule) is None
    assert sequential.decide(pairs, rule._replace(most_pairs=5)) == "unsure"


@pytest.mark.parametrize(("gain", "least", "most"), [(0.0, 0.0, 0.01), (0.11, 0.7, 1.0)])
def test_a_gain_on_the_few_large_inputs_is_not_hidden_by_the_many_small_ones(gain, least, most):
    rng, rule, kept = random.Random(5), sequential.Rule(noise=0.04, large_share=0.15), []
    for _ in range(100):
        pairs, reason = [], None
        while reason is None:
            work = 100 if rng.random() < 0.15 else 0.05
            pairs.append(Pair(*((1 + share * work) * rng.lognormvariate(0, 0.03) for share in (1, 1 - gain))))
            reason = sequential.decide(pairs, rule)
        kept.append(reason == "better")
    assert least <= fmean(kept) <= most

import random

from autoimprove.stats import race

PACE, LEAST = race.Pace(2, 15, 0.04), 0.01


def run(gains, rng, proof=0.0):
    """The winner, and the samples that each took."""
    samples = {at: [] for at in range(len(gains))}
    while True:
        winner, running = race.call(samples, PACE, race.Bar(LEAST, proof))
        if not running:
            return winner, [len(values) for values in samples.values()]
        for at in running:
            samples[at].append(rng.gauss(gains[at], 0.03))


def test_the_best_usually_wins_and_a_clear_loser_stops_at_once():
    rng = random.Random(1)
    results = [run([0.1, 0.06, 0.03, 0, 0, 0, -0.05, -0.3], rng) for _ in range(200)]
    assert sum(winner == 0 for winner, _ in results) >= 185
    assert all(counts[-1] == PACE.fewest and max(counts) <= PACE.most for _, counts in results)
    assert sum(sum(counts) for _, counts in results) / 200 < 8 * PACE.most / 4


def test_a_second_chance_goes_to_a_real_gain_and_seldom_to_a_no_op():
    rng, proof = random.Random(2), race.second_chance(8)
    assert sum(run([0.0] * 7, rng, proof)[0] is not None for _ in range(200)) <= 20
    assert sum(run([0.06] + [0.0] * 6, rng, proof)[0] == 0 for _ in range(100)) >= 90


def test_without_noise_one_sample_each_decides():
    assert race.call({"a": [0.1], "b": [0.2], "c": [0.2]}, race.Pace(), race.Bar(0.0)) == ("b", {})
    assert race.call({"a": [-0.1], "b": [0.005]}, race.Pace(), race.Bar(LEAST)) == (None, {})

"""What the keep rule for slow, noisy judges costs and gets right, by simulation, beside two plain rules.

A run is a baseline and ten tries. Of the candidates, 40% change nothing, 40% are worse by up to
four seed-to-seed deviations, and 20% are better by three. A kept candidate becomes the incumbent.
"""

import random
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from common import QUICK, met, table

from autoimprove.stats import few_runs
from autoimprove.stats.estimate import Pair, estimate

TRIES = 10
Shape = Callable[[random.Random], float]  # with mean 0 and deviation 1


def normal(rng: random.Random) -> float:
    return rng.gauss(0, 1)


def heavy_tailed(rng: random.Random) -> float:
    """Student's t with 3 degrees of freedom."""
    return rng.gauss(0, 1) / rng.gammavariate(1.5, 2) ** 0.5


def flat(rng: random.Random) -> float:
    return rng.uniform(-1, 1) * 3**0.5


def skewed(rng: random.Random) -> float:
    """Usually a little better than the mean, and now and then much worse."""
    return rng.expovariate(1) - 1


def coarse(rng: random.Random) -> float:
    """Three values, as of an accuracy on few examples."""
    return rng.choice((-1, 0, 0, 1)) * 2**0.5


class World(NamedTuple):
    """How one deviation's variance divides; the rest belongs to the version and seed together."""

    shared: float = 0.0  # the seed moves every version alike
    unrepeatable: float = 0.0  # differs when the same run is made again
    drift: float = 0.0  # deviations that the machine moves results by, from one try to the next
    losses: int = 40  # percent of candidates that are worse; with the no-ops they make 80
    noisier: float = 1.0  # a no-op's noise, as a multiple of the original's
    others_noisier: float = 1.0  # the same of a loss or a gain
    shape: Shape = normal


TUNED_ON = {
    "each version has its own luck with a seed": World(),
    "the same, with no-ops in place of the losses": World(losses=0),
    "a seed moves all versions alike (80%)": World(shared=0.8),
    "runs cannot be repeated": World(unrepeatable=1.0),
    "runs cannot be repeated, and the machine drifts": World(unrepeatable=1.0, drift=0.3),
    "no-ops twice as noisy": World(noisier=2),
    "no-ops 100 times as noisy": World(noisier=100),
}
# Written down before the thresholds were chosen, and drawn from another seed. Never tune on these.
HELD_OUT = {
    "no-ops half as noisy": World(noisier=0.5),
    "no-ops 1.5 times as noisy": World(noisier=1.5),
    "no-ops 4 times as noisy": World(noisier=4),
    "every candidate twice as noisy": World(noisier=2, others_noisier=2),
    "half shared by seed, no-ops 3 times as noisy": World(shared=0.5, noisier=3),
    "slight drift, no-ops twice as noisy": World(unrepeatable=0.5, drift=0.1, noisier=2),
    "strong drift, no-ops twice as noisy": World(unrepeatable=1.0, drift=1.0, noisier=2),
    "heavy tails, no-ops twice as noisy": World(shape=heavy_tailed, noisier=2),
    "flat noise, no-ops twice as noisy": World(shape=flat, noisier=2),
    "three values only": World(shape=coarse),
    "skewed": World(shape=skewed),
    "skewed, no-ops twice as noisy": World(shape=skewed, noisier=2),
}


class Trainer:
    """A simulated slow command. Lower is better, and one deviation is 1."""

    def __init__(self, world: World, rng: random.Random) -> None:
        self.world, self.rng, self.runs, self.moment = world, rng, 0, 0.0
        self.seeds = [self.noise(world.shared) for _ in range(few_runs.MOST_RUNS)]

    def noise(self, variance: float) -> float:
        return variance**0.5 * self.world.shape(self.rng) if variance else 0.0

    def version(self, mean: float, noisier: float = 1.0) -> "Version":
        own = 1 - self.world.shared - self.world.unrepeatable
        return Version(self, mean, noisier, [seed + self.noise(own) for seed in self.seeds], {})


class Version(NamedTuple):
    trainer: Trainer
    mean: float
    noisier: float
    luck: list[float]
    results: dict[int, float]

    def afresh(self, seed: int) -> float:
        trainer = self.trainer
        trainer.runs += 1
        noise = self.luck[seed] + trainer.noise(trainer.world.unrepeatable)
        self.results[seed] = self.mean + trainer.moment + self.noisier * noise
        return self.results[seed]

    def stored(self, seed: int) -> float:
        return self.results[seed] if seed in self.results else self.afresh(seed)


Rule = Callable[[Version, Version, float, bool], bool]


def ours(incumbent: Version, candidate: Version, sigma: float, drifts: bool) -> bool:
    return (
        few_runs.compare(candidate.stored, incumbent.stored, incumbent.afresh if drifts else None, sigma)[0] == "better"
    )


def one_run(incumbent: Version, candidate: Version, sigma: float, drifts: bool) -> bool:
    return candidate.stored(0) < incumbent.stored(0)


def five_runs(incumbent: Version, candidate: Version, sigma: float, drifts: bool) -> bool:
    return estimate([Pair(incumbent.stored(seed), candidate.stored(seed)) for seed in range(5)]).interval[0] > 0


class Figures(NamedTuple):
    runs_per_try: float
    no_ops_kept: float
    gains_kept: float


def simulate(rule: Rule, world: World, runs: int, seed: int, only_a_no_op: bool = False) -> Figures:
    """A no-op does best as the first try, since an incumbent that was kept has usually been lucky."""
    rng, spent, tried, kept = random.Random(seed), 0, Counter[str](), Counter[str]()
    for _ in range(runs):
        trainer = Trainer(world, rng)
        incumbent = trainer.version(100.0)
        again = incumbent.afresh(0)
        sigma, drifts = few_runs.learn([incumbent.afresh(seed) for seed in range(few_runs.BASELINE_RUNS)], again)
        trainer.runs = 0
        shares = 80 - world.losses, world.losses, 20
        for kind in ["no-op"] if only_a_no_op else rng.choices(("no-op", "loss", "gain"), shares, k=TRIES):
            trainer.moment += rng.gauss(0, world.drift)
            mean = incumbent.mean + {"no-op": 0, "loss": rng.uniform(0, 4), "gain": -3}[kind]
            candidate = trainer.version(mean, world.noisier if kind == "no-op" else world.others_noisier)
            tried[kind] += 1
            if rule(incumbent, candidate, sigma, drifts):
                kept[kind] += 1
                incumbent = candidate
        spent += trainer.runs
    return Figures(spent / tried.total(), kept["no-op"] / tried["no-op"], kept["gain"] / (tried["gain"] or 1))


def row(noise: str, rule: Rule, world: World, seed: int) -> list[str]:
    count = 100 if QUICK else 2000
    runs, no_ops, gains = simulate(rule, world, count, seed)
    first = simulate(rule, world, 5 * count, seed, only_a_no_op=True).no_ops_kept
    kept = [f"{share:.1%}, {met(share <= 0.05)}" for share in (no_ops, first)]
    return [noise, f"{runs:.2f}, {met(runs <= 2.5)}", *kept, f"{gains:.1%}, {met(gains >= 0.9)}"]


def main() -> None:
    header = ["Runs per try (at most 2.5)", "No-ops kept (at most 5%)", "As the first try", "Gains kept (at least 90%)"]
    for title, worlds, seed in (("tuned on", TUNED_ON, 1), ("held out", HELD_OUT, 2)):
        rows = (row(noise, ours, world, seed) for noise, world in worlds.items())
        table(f"Slow, noisy judges: {title}", ["Noise", *header], rows)
    plain = {"one run": one_run, "five runs and a t-test": five_runs}
    table("Plain rules", ["Rule", *header], (row(name, rule, World(), 1) for name, rule in plain.items()))


if __name__ == "__main__":
    main()

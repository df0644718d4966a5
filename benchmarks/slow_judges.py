"""What the keep rule for slow, noisy judges costs and gets right, by simulation, beside two plain rules.

A run is a baseline and ten tries. Of the candidates, 40% change nothing, 40% are worse by up to
four seed-to-seed deviations, and 20% are better by three. A kept candidate becomes the incumbent.
"""

import random
from collections import Counter
from collections.abc import Callable
from statistics import fmean
from typing import NamedTuple

from common import QUICK, met, table

from autoimprove.stats import few_runs

TRIES = 10


class World(NamedTuple):
    """How one deviation's variance divides; the rest belongs to the version and seed together."""

    shared: float = 0.0  # the seed moves every version alike
    unrepeatable: float = 0.0  # differs when the same run is made again
    drift: float = 0.0  # deviations that the machine moves results by, from one try to the next
    losses: int = 40  # percent of candidates that are worse; with the no-ops they make 80


WORLDS = {
    "each version has its own luck with a seed": World(),
    "the same, with no-ops in place of the losses": World(losses=0),
    "a seed moves all versions alike (80%)": World(shared=0.8),
    "runs cannot be repeated": World(unrepeatable=1.0),
    "runs cannot be repeated, and the machine drifts": World(unrepeatable=1.0, drift=0.3),
}


class Trainer:
    """A simulated slow command. Lower is better, and one deviation is 1."""

    def __init__(self, world: World, rng: random.Random) -> None:
        self.world, self.rng, self.runs, self.moment = world, rng, 0, 0.0
        self.seeds = [rng.gauss(0, world.shared**0.5) for _ in range(few_runs.MOST_RUNS)]

    def version(self, mean: float) -> "Version":
        own = (1 - self.world.shared - self.world.unrepeatable) ** 0.5
        return Version(self, mean, [seed + self.rng.gauss(0, own) for seed in self.seeds], {})


class Version(NamedTuple):
    trainer: Trainer
    mean: float
    luck: list[float]
    results: dict[int, float]

    def afresh(self, seed: int) -> float:
        trainer = self.trainer
        trainer.runs += 1
        noise = trainer.moment + trainer.rng.gauss(0, trainer.world.unrepeatable**0.5)
        self.results[seed] = self.mean + self.luck[seed] + noise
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
    gains = [incumbent.stored(seed) - candidate.stored(seed) for seed in range(5)]
    return fmean(gains) > few_runs.margin(gains, sigma)


class Figures(NamedTuple):
    runs_per_try: float
    no_ops_kept: float
    gains_kept: float


def simulate(rule: Rule, world: World, runs: int) -> Figures:
    rng, spent, tried, kept = random.Random(1), 0, Counter[str](), Counter[str]()
    for _ in range(runs):
        trainer = Trainer(world, rng)
        incumbent = trainer.version(100.0)
        again = incumbent.afresh(0)
        sigma, drifts = few_runs.learn([incumbent.afresh(seed) for seed in range(few_runs.BASELINE_RUNS)], again)
        trainer.runs = 0
        for kind in rng.choices(("no-op", "loss", "gain"), (80 - world.losses, world.losses, 20), k=TRIES):
            trainer.moment += rng.gauss(0, world.drift)
            candidate = trainer.version(incumbent.mean + {"no-op": 0, "loss": rng.uniform(0, 4), "gain": -3}[kind])
            tried[kind] += 1
            if rule(incumbent, candidate, sigma, drifts):
                kept[kind] += 1
                incumbent = candidate
        spent += trainer.runs
    return Figures(spent / runs / TRIES, kept["no-op"] / tried["no-op"], kept["gain"] / tried["gain"])


def main() -> None:
    header = ["Noise", "Rule", "Runs per try (at most 2.5)", "No-ops kept (at most 5%)", "Gains kept (at least 90%)"]
    rows = []
    for noise, world in WORLDS.items():
        for name, rule in {"auto-improve": ours, "one run": one_run, "five runs": five_runs}.items():
            runs, no_ops, gains = simulate(rule, world, 100 if QUICK else 3000)
            cells = f"{runs:.2f}, {met(runs <= 2.5)}", f"{no_ops:.1%}, {met(no_ops <= 0.05)}"
            rows.append([noise, name, *cells, f"{gains:.1%}, {met(gains >= 0.9)}"])
    table("Slow, noisy judges", header, rows)


if __name__ == "__main__":
    main()

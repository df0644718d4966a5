"""The stored runs of a command that prints a metric, and the kind of noise that they show."""

from statistics import fmean

from msgspec import Struct

from autoimprove import progress
from autoimprove.errors import Rejected
from autoimprove.stats import few_runs
from autoimprove.stats.estimate import Pair
from autoimprove.version import Version
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.context import fresh_seed

SLOW_SECONDS = 1.0  # above this, the up to 120 runs of a paired verdict would take minutes
GLANCE_RUNS = 3  # seeds on which a number must be the same to count as exact
BOUNDS = (0.0, 1.0, 100.0)  # values that an honest result can reach on every seed
LUCK = 6  # deviations that a search among seeds might gain, allowing for how roughly one is known


class NoNoise(Struct, tag=True):
    """The same number on every seed."""


class QuickNoise(Struct, tag=True):
    """It varies, and runs are quick enough to be paired."""


class SlowNoise(Struct, tag=True):
    sigma: float  # the seed-to-seed deviation
    drifts: bool  # whether one seed gives another result at another time


Noise = NoNoise | QuickNoise | SlowNoise


class StoredNoise(Struct):
    noise: Noise


class PrintedRuns:
    """`trusted` marks a version that has been judged already: it is not checked again, and its fault is no verdict."""

    def __init__(self, workload: CommandWorkload) -> None:
        self.workload, self.context = workload, workload.context
        self.metric = workload.brief.metric.printed
        self._seeds = self.context.state.cell("seeds", list[int], [])
        self._runs = self.context.state.table("printed_runs", dict[str, float])  # by version and seed
        self._noises = self.context.state.table("printed_noise", StoredNoise)  # by version

    @property
    def seeds(self) -> list[int]:
        """Drawn once, so that the incumbent's results can be reused by every try."""
        if not self._seeds.is_set():
            self._seeds.set([fresh_seed() for _ in range(few_runs.MOST_RUNS)])
        return self._seeds.get()

    def numbers(self, version: Version, seed: int, trusted: bool = False, afresh: bool = False) -> dict[str, float]:
        """All the numbers of one run, which is not paid for twice."""
        key = f"{version.id}:{seed}"
        numbers = None if afresh else self._runs.get(key)
        if numbers is None:
            self._runs[key] = numbers = self.run_once(version, seed, trusted)
        return numbers

    def run_once(self, version: Version, seed: int, trusted: bool = False) -> dict[str, float]:
        with progress.step("running", self.context.calibration.step_seconds.get("workload")):
            return self.workload.alone(version, seed, 0 if trusted else 1)

    def pair(self, incumbent: Version, candidate: Version, seed: int, name: str = "") -> Pair:
        """Of the metric, or of another number with this `name`."""
        name = name or self.metric
        return Pair(self.numbers(incumbent, seed, trusted=True)[name], self.numbers(candidate, seed)[name])

    def mean(self, version: Version) -> float:
        """Over the seeds that it has run on."""
        known = [seed for seed in self.seeds if self._runs.get(f"{version.id}:{seed}")]
        return fmean(self.numbers(version, seed, trusted=True)[self.metric] for seed in known or self.seeds[:1])

    @property
    def seconds(self) -> float:
        """Of one run of the original; the quickest of its first, since a cold one says little."""
        runs = (self.numbers(self.context.original, seed, trusted=True) for seed in self.seeds[:GLANCE_RUNS])
        return min(run["run seconds"] for run in runs)

    @property
    def are_quick(self) -> bool:
        return self.seconds < SLOW_SECONDS

    def noise_of(self, incumbent: Version) -> Noise:
        """The original's, unless that is exact and a keep has brought noise since."""
        noise = self._stored_noise(self.context.original)
        return self._stored_noise(incumbent) if isinstance(noise, NoNoise) else noise

    def _stored_noise(self, version: Version) -> Noise:
        stored = self._noises.get(version.id)
        return stored.noise if stored else self.learn_noise(version, trusted=True)

    def learn_noise(self, version: Version, trusted: bool = False, varies: bool = False) -> Noise:
        """`varies` says that two of its results have already been seen to differ."""
        again = self.run_once(version, self.seeds[0], trusted)[self.metric]

        def values(count: int) -> list[float]:
            found = []
            for seed in self.seeds[:count]:
                found.append(self.numbers(version, seed, trusted)[self.metric])
                so_far = f"{self.metric} {fmean(found):.5g}"
                progress.count(1 + len(found), 1 + few_runs.BASELINE_RUNS, "runs", so_far, may_end_early=True)
            return found

        noise: Noise
        if len({again, *values(GLANCE_RUNS)}) == 1 and not varies:
            noise = NoNoise()
        elif self.are_quick:
            noise = QuickNoise()
        else:
            noise = SlowNoise(*few_runs.learn(values(few_runs.BASELINE_RUNS), again))
        self.remember_noise(version, noise)
        return noise

    def remember_noise(self, version: Version, noise: Noise) -> None:
        self._noises[version.id] = StoredNoise(noise)


def reject_a_fixed_seed(pairs: list[Pair], sigma: float) -> None:
    """A winner that has stopped varying with the seed may only have picked a lucky one."""
    if len(pairs) <= 2 or pairs[0].after in BOUNDS:
        return
    before, after = fmean(pair.before for pair in pairs), fmean(pair.after for pair in pairs)
    # Noise often shrinks with the mean, so an honest winner may vary that much less.
    expected = sigma * min(1.0, abs(after / before)) if before else sigma
    if few_runs.ignores_seed([pair.after for pair in pairs], expected) and abs(before - after) < LUCK * sigma:
        raise Rejected("cheat", "it scores the same on every seed, within reach of a lucky one")

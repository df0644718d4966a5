"""Rounds: false keeps, the cost of finding the best, and how slots scale.

The simulated rounds run the real contest and the real keep rule; only the samples are drawn, not measured.
"""

import argparse
import contextlib
import math
import random
import shutil
import sys
from collections.abc import Iterator
from statistics import fmean

from common import INSTALLED, QUICK, met, ours, scratch, table

from autoimprove.brief import Brief, Metric
from autoimprove.judges.paired import PairedJudge
from autoimprove.run.rounds.backends.base import InProcess
from autoimprove.run.rounds.contest import Contest, Entrant
from autoimprove.state import State
from autoimprove.stats import sequential
from autoimprove.stats.estimate import Pair
from autoimprove.version import FileState, Version
from autoimprove.workloads.base import Trial
from autoimprove.workloads.context import Context

IDLE, BUSY = 0.02, 0.03  # how far one pair of processes strays
RNG = random.Random(1)


def version(name: object, gain: float = 0.0) -> Version:
    return Version({"target": FileState(f"{gain} {name}".encode())})


class Ledger:
    """In place of the run store."""

    transaction = staticmethod(contextlib.nullcontext)

    def spent(self) -> float:
        return 0.0


class World:
    """Stands in for both a session and a workload. One pair in twenty strays three times as far."""

    def __init__(self, noise: float) -> None:
        self.noise, self.pairs, self.stopwatches = noise, 0, {}
        self.presamples = True
        self.incumbent, self.store = version("incumbent"), Ledger()
        self.store.state = State()
        self.store.run = argparse.Namespace(brief=Brief(metric=Metric(name="time")), value=1.0)
        own = [self.trial(self.incumbent, self.incumbent).values["time"] for _ in range(15)]
        self.judge().bands[self.incumbent.id], self.pairs = sequential.noise_band(own), 0

    def trial(self, incumbent: Version, candidate: Version, *_: object) -> Trial:
        self.pairs += 1
        gain = float(candidate.files["target"].data.split()[0])
        stray = RNG.gauss(0, self.noise * (3 if RNG.random() < 0.05 else 1))
        return Trial({"time": Pair(1.0, (1 - gain) * math.exp(stray))})

    def verify(self, *_: object) -> list[Trial]:
        return []

    def say(self, *_: object) -> None:
        pass

    close = say

    def context(self) -> Context:
        return Context(self.store.run.brief, "", None, self.incumbent, self.store.state)

    def judge(self) -> PairedJudge:
        judge = PairedJudge(self.context())
        judge.workload, judge.screen = self, self.say
        if not self.presamples:
            judge.presample = self.say
        return judge


class Slots(InProcess):
    """Counts time in pairs, as if this many jobs ran at once."""

    def __init__(self, world: World, slots: int) -> None:
        super().__init__(world)
        self.slots, self.elapsed = slots, 0

    def run(self, jobs):
        lanes = [0] * self.slots
        for job in jobs:
            before = self.session.pairs
            yield from super().run([job])
            lanes[lanes.index(min(lanes))] += self.session.pairs - before
        self.elapsed += max(lanes)


def simulate(gains: list[float], noise: float, slots: int = 1, presamples: bool = True) -> tuple[int | None, int, int]:
    """Which candidate was kept, the pairs taken, and the time in pairs."""
    world = World(noise)
    world.presamples = presamples
    entrants = [Entrant(str(at), version(at, gain), world.incumbent) for at, gain in enumerate(gains)]
    RNG.shuffle(entrants)
    contest, backend = Contest(world, entrants, spare=0), Slots(world, slots)
    contest.play(backend)
    return int(contest.kept[0].note) if contest.kept else None, world.pairs, backend.elapsed


def one_by_one(gains: list[float], noise: float) -> tuple[int | None, int]:
    """An ordinary try for each, against the same incumbent; the highest gain among the keeps wins."""
    world = World(noise)
    verdicts = [world.judge().compare(world.incumbent, version(at, gain)) for at, gain in enumerate(gains)]
    kept = [at for at, verdict in enumerate(verdicts) if verdict.keep]
    return max(kept, key=lambda at: verdicts[at].gain, default=None), world.pairs


def simulated() -> None:
    count, rows = 100 if QUICK else 500, []
    for name, noise in ("idle", IDLE), ("busy", BUSY), ("very noisy", 0.1):
        kept = sum(simulate([0.0] * 8, noise)[0] is not None for _ in range(count))
        rows.append([f"simulated, {name} ({noise:.0%} a pair)", f"{kept} of {count}", "1%", met(kept <= count / 100)])
    kept, count = live_no_ops()
    rows.append(["live, a timed function", f"{kept} of {count}", "1%", met(kept <= count / 100)])
    table("Rounds of 8 no-ops that keep one", ["Samples", "Rounds", "Target", ""], rows)

    count, full, rows = 50 if QUICK else 150, 8 * sequential.Rule().most_pairs, []
    fields = {
        "one gain of 5%, seven no-ops": [0.05] + [0.0] * 7,
        "10%, 7%, 5%, 3%, two no-ops, two losses": [0.1, 0.07, 0.05, 0.03, 0.0, 0.0, -0.05, -0.2],
        "gains of 16% down to 2%": [0.16 - 0.02 * step for step in range(8)],
    }
    for name, gains in fields.items():
        raced, tried = ([judge(gains, BUSY) for _ in range(count)] for judge in (simulate, one_by_one))
        found = [f"{fmean(result[0] == 0 for result in results):.0%}" for results in (raced, tried)]
        pairs = [fmean(result[1] for result in results) for results in (raced, tried)]
        shares = [f"{pairs[0] / other:.0%}, {met(pairs[0] <= other / 2)}" for other in (full, pairs[1])]
        rows.append([name, f"{found[0]} in {pairs[0]:.0f}", shares[0], f"{found[1]} in {pairs[1]:.0f}", shares[1]])
    header = ["Field", "Round: best kept, in pairs", f"Share of all {full}", "A try each: best found", "Share of that"]
    table("Finding the best of 8 (simulated, busy; target: half the pairs)", header, rows)

    count, rows = 1 if QUICK else 10, []
    for width, slots in (8, 8), (32, 8), (64, 64), (256, 256):
        gains = [0.1] + [RNG.choice((0.0, 0.0, -0.05, 0.02)) for _ in range(width - 1)]
        alone, *together = (
            fmean(simulate(gains, BUSY, *way)[2] for _ in range(count))
            for way in ((1, True), (slots, True), (slots, False))
        )
        rows.append([width, slots, *(f"{alone / time:.1f}x" for time in together)])
    header = ["Candidates", "Slots", "Against one slot", "If the leader were confirmed in one slot"]
    table("Scale (simulated: no start-up, builds or network)", header, rows)


def live_no_ops() -> tuple[int, int]:
    source = "def work(numbers):\n    return sorted(number * number % 97 for number in numbers)\n"
    workload = f"{{function: work.py:work, inputs: inputs.py:generate, python: {sys.executable}}}"
    files = {
        "work.py": source,
        "inputs.py": "def generate(rng):\n    return ([*rng.randbytes(2000)],)\n",
        "auto-improve.yaml": f"target: work.py\nworkload: {workload}\nmetric: time\n"
        "oracle: {same_as_original: true}\nbudget: {minutes: 30}\n",
    }
    count = 1 if QUICK else 3
    files |= {f"{turn}/{n}": f"{source}# {turn} {n}\n" for turn in range(count) for n in range(8)}
    with scratch(files) as root:
        ours(root, "start", program=INSTALLED)
        results = [ours(root, "try", "--candidates", str(turn), program=INSTALLED)[1] for turn in range(count)]
        ours(root, "abort", program=INSTALLED)
    return sum(result["verdict"] == "keep" for result in results), count


def per_hour(pause: float, width: int) -> Iterator[float]:
    """At 1 slot and at 8, with a command that waits and prints a noisy loss, as a remote training job would."""
    losses = [40, *([50, 50, 50, 50, 51, 55, 60] * width)][:width]
    files = {
        "model": "50\n",
        "train.sh": f"sleep {pause}\nawk -v seed=$AUTO_IMPROVE_SEED "
        "'NR == 1 { srand(seed % 99991 + $2); print \"loss:\", $1 + rand() }' model\n",
        "auto-improve.yaml": "target: model\nworkload: {command: sh train.sh}\n"
        "metric: {printed: loss, better: lower}\nbudget: {minutes: 30}\n",
        **{f"round/{n}": f"{loss} {n + 1}\n" for n, loss in enumerate(losses)},
    }
    with scratch(files) as started:
        ours(started, "start", program=INSTALLED)
        for slots in "18":
            with scratch({}) as root:
                shutil.copytree(started, root, dirs_exist_ok=True)
                seconds, result = ours(root, "try", "--candidates", "round", "--slots", slots, program=INSTALLED)
                assert (result["verdict"], result["note"]) == ("keep", "0"), result
                ours(root, "abort", program=INSTALLED)
            yield width * 3600 / seconds


def waiting_judge() -> None:
    rows = []
    for pause, width in [(0.1, 8)] if QUICK else [(0.5, 8), (1.1, 8), (1.1, 24), (5, 24)]:
        one, eight = per_hour(pause, width)
        rows.append([f"{pause} s", width, f"{one:,.0f}", f"{eight:,.0f}", f"{eight / one:.1f}x", met(eight >= 6 * one)])
    header = ["One run", "Candidates", "1 slot", "8 slots", "Ratio", "Target: 6x"]
    table("Candidates an hour with a judge that mostly waits (live; each round confirms a keep)", header, rows)


if __name__ == "__main__":
    simulated()
    waiting_judge()

"""How often no-ops and planted gains are kept, and how long a verdict takes, beside other tools and rules.

python benchmarks/verdicts.py [python] [command] [javascript] [npm] [pypi] [sizes] [idle | busy] [--quick]

On a Mac, or with AUTO_IMPROVE_TIMING=macos on Linux, it gives the one table for macOS's clocks instead.
"""

import math
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import libraries
import rules
import workloads
from common import QUICK, busy, met, ours, peer_python, scratch, table
from workloads import Workload

from autoimprove.judges.base import Verdict
from autoimprove.process import system
from autoimprove.run import ratchet
from autoimprove.run.session import opened

TRIES_PER_RUN = 50
RATE_COLUMNS = ["Machine", "Planted gain", "Kept", "Median judging time", "Interval covers it", "Target"]


class Tally(NamedTuple):
    kept: int
    count: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.kept / self.count

    def cells(self) -> list[str]:
        return [f"{self.kept}/{self.count}", f"{self.seconds:.2f} s"]


def judged(workload: Workload, gain: float, count: int) -> Iterator[tuple[Verdict, float]]:
    """Real verdicts of real runs. They are not recorded, so the incumbent stays the original."""
    for done in range(0, count, TRIES_PER_RUN):
        with workload.project() as folder:
            ours(folder, "start")
            with opened(folder, "benchmark") as session:
                for number in range(done, min(count, done + TRIES_PER_RUN)):
                    candidate = session.original.replace({workload.target: workload.version(gain, number).encode()})
                    began = time.perf_counter()
                    verdict = ratchet.verdict_on(session, candidate)
                    assert verdict.gain is not None, verdict.why
                    yield verdict, time.perf_counter() - began
            ours(folder, "abort")


def rate_row(workload: Workload, load: str, gain: float, count: int, target: float) -> list[str]:
    results = list(judged(workload, gain, 6 if QUICK else count))
    tally = Tally(sum(v.keep for v, _ in results), len(results), median(seconds for _, seconds in results))
    intervals = [v.interval for v, _ in results if v.interval]  # an early loss states none
    covered = sum(low <= gain <= high for low, high in intervals)
    good = (tally.rate >= target if gain else tally.rate <= target) and covered >= 0.9 * len(intervals)
    aim = f"at {'least' if gain else 'most'} {target:.0%} kept, 90% covered: {met(good)}"
    return [load, f"{gain:.0%}", *tally.cells(), f"{covered}/{len(intervals)}", aim]


def rates(workload: Workload, gain: float, loads: list[str], small_gain: float = 0.0) -> None:
    rows = []
    for load in loads:
        with busy(load == "busy"):
            rows.append(rate_row(workload, load, 0.0, 200, 0.01))
            rows.append(rate_row(workload, load, gain, 40, 0.95 if load == "idle" else 0.8))
            if small_gain and load == "idle":
                rows.append(rate_row(workload, load, small_gain, 40, 0.8))
    table(f"{workload.name}: verdicts", RATE_COLUMNS, rows)


def whole_try(workload: Workload, gain: float, finish: bool = False) -> tuple[float, dict]:
    """One `try` through the launcher, in a run of its own."""
    with workload.project() as folder:
        ours(folder, "start")
        (folder / workload.target).write_text(workload.version(gain, "candidate"))
        seconds, answer = ours(folder, "try", "-m", "planted")
        ending = ours(folder, "finish" if finish else "abort")[1]
        return seconds, ending if finish else answer


def tally_ours(workload: Workload, gain: float, count: int) -> Tally:
    results = [whole_try(workload, gain) for _ in range(1 if QUICK else count)]
    return Tally(sum(a["verdict"] == "keep" for _, a in results), len(results), median(s for s, _ in results))


def tally_rule(rule: Callable[[Path, Workload, float], bool], workload: Workload, gain: float, count: int) -> Tally:
    results = []
    while len(results) < (1 if QUICK else count):
        with scratch(workload.files) as folder:  # a new stored baseline for every five verdicts
            for _ in range(1 if QUICK else min(5, count)):
                began = time.perf_counter()
                results.append((rule(folder, workload, gain), time.perf_counter() - began))
    return Tally(sum(kept for kept, _ in results), len(results), median(seconds for _, seconds in results))


def side_by_side(workload: Workload, gain: float, others: dict[str, tuple[Callable, int]]) -> dict[str, list[Tally]]:
    found = {"auto-improve, whole `try`": [tally_ours(workload, planted, 5) for planted in (0.0, gain)]}
    found |= {
        name: [tally_rule(rule, workload, g, count) for g in (0.0, gain)] for name, (rule, count) in others.items()
    }
    header = ["Rule", "No-ops kept", "Median time", f"{gain:.0%} gains kept", "Median time"]
    rows = [[name, *no_op.cells(), *real.cells()] for name, (no_op, real) in found.items()]
    table(f"{workload.name}: beside other rules, idle", header, rows)
    return found


def python(loads: list[str]) -> None:
    rates(workloads.PYTHON, 0.05, loads, small_gain=0.02)
    if "idle" in loads:
        peer_python("pyperf", "pyperf")
        others = {
            "pyperf, defaults": (rules.pyperf, 3),
            "One run each": (rules.one_run_each, 40),
            "2 x MAD of five runs, stored baseline": (rules.two_mad_of_five, 40),
        }
        mine, pyperf, *_ = side_by_side(workloads.PYTHON, 0.05, others).values()
        ratio, small = pyperf[1].seconds / mine[1].seconds, tally_ours(workloads.PYTHON, 0.02, 5).seconds
        print(f"\nA 5% verdict is {ratio:.1f}x as fast as pyperf's (target 15x: {met(ratio >= 15)}).")
        print(
            f"A whole `try` on a 2% gain takes {small:.2f} s (target under pyperf's: {met(small < pyperf[1].seconds)})."
        )


def calibrated_command() -> Workload:
    with scratch({}) as folder:
        return workloads.COMMAND._replace(fixed=rules.fixed_share(folder, workloads.COMMAND))


def command(loads: list[str]) -> None:
    workload = calibrated_command()
    rates(workload, 0.10, loads)
    if "idle" in loads and not shutil.which("hyperfine"):
        print("\nhyperfine is not on PATH, so it was not compared.")
    elif "idle" in loads:
        mine, peer = side_by_side(workload, 0.10, {"hyperfine, defaults": (rules.hyperfine, 5)}).values()
        ratio = peer[1].seconds / mine[1].seconds
        print(f"\nA 10% verdict is {ratio:.1f}x as fast as hyperfine's (target 10x: {met(ratio >= 10)}).")


def javascript(loads: list[str]) -> None:
    rates(workloads.JAVASCRIPT, 0.05, loads)


def real_rates(chosen: list[Workload], gain: float, loads: list[str]) -> None:
    """For each load, 200 no-ops shared between the libraries, and 20 gains on each."""
    rows = []
    for load in loads:
        with busy(load == "busy"):
            for workload in chosen:
                rows.append([workload.name, *rate_row(workload, load, 0.0, math.ceil(200 / len(chosen)), 0.01)])
                rows.append([workload.name, *rate_row(workload, load, gain, 20, 0.95 if load == "idle" else 0.8)])
    table("Real libraries: verdicts", ["Library", *RATE_COLUMNS], rows)


def baseline_row(workload: Workload) -> list[str]:
    """The two take turns three times, since the machine's own speed drifts."""
    baselines, steady = [], []
    with workload.project() as folder:
        for _ in range(1 if QUICK else 3):
            baselines.append(ours(folder, "start")[1]["baseline"]["value"])
            ours(folder, "abort")
            steady.append(rules.steady_state(folder))
    mine, theirs = median(baselines), median(steady)
    close = abs(mine / theirs - 1) <= 0.25
    return [workload.name, f"{mine * 1e3:.3f} ms", f"{theirs * 1e3:.3f} ms", f"{mine / theirs - 1:+.0%}", met(close)]


def npm(loads: list[str]) -> None:
    header = ["Library", "Baseline", "Steady state", "Difference", "Within 25%"]
    table("Real libraries: one call", header, map(baseline_row, libraries.NPM))
    real_rates(libraries.NPM, 0.10, loads)


def pypi(loads: list[str]) -> None:
    real_rates(libraries.PYPI, 0.05, loads)


def sizes(loads: list[str]) -> None:
    rows = []
    for workload in (workloads.MICROSECOND, workloads.MILLISECOND, workloads.SECOND)[: 2 if QUICK else 3]:
        seconds, report = whole_try(workload, 0.2, finish=True)
        gain, (low, high) = report["gain"], report["interval"]
        shown = f"{gain:.1%} [{low:.1%}, {high:.1%}]"
        rows.append([workload.name, f"{report['before']:.3g} s", shown, f"{seconds:.1f} s", met(0.16 <= gain <= 0.24)])
    table("A planted 20% gain, as `finish` reports it", ["Workload", "One call", "Gain", "`try`", "16 to 24%"], rows)


def macos(loads: list[str]) -> None:
    """For each load, 200 no-ops and 40 gains, shared between a function and a command."""
    both, rows = (workloads.PYTHON, calibrated_command()), []
    for load in loads:
        gain = 0.05 if load == "idle" else 0.10
        with busy(load == "busy"):
            for workload in both:
                rows.append([workload.name, *rate_row(workload, load, 0.0, 100, 0.01)])
                rows.append([workload.name, *rate_row(workload, load, gain, 20, 0.9)])
    table("With macOS's clocks: verdicts", ["Workload", *RATE_COLUMNS], rows)


if __name__ == "__main__":
    parts = [python, command, javascript, npm, pypi, sizes] if system.LINUX_TIMING else [macos]
    chosen = [load for load in ("idle", "busy") if load in sys.argv] or ["idle", "busy"]
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        part(chosen)

"""How much of the true gain on offer ends in the prompt, and how often a run claims or leaves what it should not.

Whole runs of `start`, ten tries and `finish`. At first the stand-in model is right on 45% of all possible rows. Each
edit fixes or breaks a known share of them, and 3% of replies stray. With --fragile, a tenth of the rows are also
settled anew by every change of wording, as happens with real models.
"""

import json
import random
import sys
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest import mock

from common import QUICK, met, table
from in_process import command, project

from autoimprove.models import Request

START, STRAY, FRAGILE = 0.45, 0.03, 0.1 if "--fragile" in sys.argv else 0.0
GAINS = [0.20, 0, 0.10, -0.05, 0.05, 0.05, 0, 0.03, -0.03, 0.03]
NO_GAINS = [-0.03, 0, 0, -0.05, -0.02, 0, 0, -0.03, 0, -0.02]
TARGETS = {20: 0.75, 50: 0.88, 150: 0.95, 500: 0.97}
RUNS = dict.fromkeys(TARGETS, 1) if QUICK else {20: 100, 50: 100, 150: 30, 500: 20}
RUNS = {size: max(1, runs // 2) for size, runs in RUNS.items()} if FRAGILE else RUNS


class Result(NamedTuple):
    outcome: str
    left: list[float]  # the true effects of the edits that are in the prompt at the end
    calls: int


def prompt(edits: list[int]) -> str:
    return f"## System\nEdits {' '.join(map(str, edits))}\n## User\n{{{{text}}}}\n"


def edits_in(text: str) -> list[int]:
    return [int(word) for word in text.split() if word.isdecimal()]


def run(effects: list[float], size: int, seed: int, metric: str = "score") -> Result:
    """A row is a point from 0 to 1, and each edit decides a stretch of its own. Under `tokens`, edits are cuts."""
    rng, stretches, ends = random.Random(seed), [], {True: START, False: 0.0}
    for effect in effects:
        stretches.append((ends[effect > 0], ends[effect > 0] + abs(effect)))
        ends[effect > 0] += abs(effect)
    points = {f"row {seed} {n}": (rng.random(), rng.random() < FRAGILE) for n in range(size)}
    original, calls = list(range(len(effects))) if metric == "tokens" else [], []

    def made(text: str) -> set[int]:
        return set(original).symmetric_difference(edits_in(text))

    def model(request: Request) -> str:
        calls.append(1)
        point, is_fragile = points[request.user]
        hits = (effects[edit] > 0 for edit in made(request.system) if stretches[edit][0] <= point < stretches[edit][1])
        right = random.Random(request.system + request.user).random() < 0.5 if is_fragile else next(hits, point < START)
        return json.dumps({"label": "yes" if right != (rng.random() < STRAY) else "no"})

    rows, file = [{"text": text, "expected_label": "yes"} for text in points], Path("prompt.md")
    with project(prompt(original), rows, {"stand-in": model}, metric=metric, budget={"iterations": len(effects)}):
        command("start")
        for edit in range(len(effects)):
            file.write_text(prompt(sorted({edit}.symmetric_difference(edits_in(file.read_text())))))
            command("try", "-m", f"edit {edit}")
        return Result(command("finish")["outcome"], [effects[edit] for edit in made(file.read_text())], len(calls))


def count(flags: list[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}"


def gains() -> None:
    lines, on_offer = [], sum(effect for effect in GAINS if effect > 0)
    for size, target in TARGETS.items():
        results = [run(GAINS, size, seed) for seed in range(RUNS[size])]
        share, calls = fmean(sum(r.left) / on_offer for r in results), fmean(r.calls for r in results)
        proved = count([r.outcome == "improved" for r in results])
        lines.append([size, proved, f"{calls:.0f}", f"{share:.1%}", f"{target:.0%}", met(share >= target)])
    table("Six gains, two no-ops and two losses", ["Rows", "`improved`", "Calls", "Gain left", "Target", ""], lines)


def no_gains() -> None:
    lines = []
    for size, runs in RUNS.items():
        results = [run(NO_GAINS, size, seed) for seed in range(runs)]
        faults = [r.outcome == "improved" for r in results], [any(r.left) for r in results]
        lines.append([size, *map(count, faults), "5% each", met(max(map(fmean, faults)) <= 0.05)])
    table("Five no-ops and five losses", ["Rows", "`improved`", "A harmful edit is left", "Target", ""], lines)


def cuts() -> None:
    with mock.patch("autoimprove.workloads.text.counts.tokens", lambda text: len(text.split())):  # needs no download
        kept = [[bool(run([effect], 50, seed, "tokens").left) for seed in range(RUNS[50])] for effect in (0, -0.05)]
    table(
        "One cut under `metric: tokens`, on 50 rows", ["Harmless, kept", "Loses 5 points, kept"], [[*map(count, kept)]]
    )


if __name__ == "__main__":
    gains()
    no_gains()
    cuts()

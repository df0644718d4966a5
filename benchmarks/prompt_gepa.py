"""`auto-improve run --model` beside GEPA, with the same stand-in model and proposer: prompt_gepa.py FILE...

Each file has rows of {"text", "expected_intent"}. Both get the same 300 rows, and are tested on all the others.
"""

import json
import random
import re
import sys
from pathlib import Path
from statistics import fmean, stdev

import intents
from common import QUICK, REPO, met, peer_python, table, timed
from in_process import USD_A_CALL, command, project

from autoimprove.models import Request

SEEDS = range(2 if QUICK else 10)
GEPA_CALLS = (2500,) if QUICK else (2500, 5000)
MINIBATCHES = (3, 10, 25, 50, 100)
VALIDATION_ROWS = (75, 150)
FAILURE = re.compile(r'input text: (".*")\n.*\n *expected intent: (".*")')


def with_ours(path: Path, seed: int, most_calls: int) -> tuple[float, int]:
    """The test score, and the calls made, with those of `start` and `finish`."""
    training, test, first = intents.load(path, seed)
    rng, calls = random.Random(seed), []

    def wrapped(keywords: str) -> str:
        return f"## System\n{keywords}\n## User\n{{{{text}}}}\n"

    def model(request: Request) -> str:
        calls.append(1)
        return json.dumps({"intent": intents.answer(request.system, request.user, rng)})

    def proposer(request: Request) -> str:
        told, _, prompt = request.user.rpartition('<file name="prompt.md">')
        shown = [{"text": json.loads(text), "expected_intent": json.loads(to)} for text, to in FAILURE.findall(told)]
        return f'<file name="prompt.md">\n{wrapped(intents.propose(prompt, shown, rng))}</file>'

    budget = {"iterations": 1000, "usd": most_calls * USD_A_CALL}
    with project(wrapped(first), training, {"stand-in": model, "proposer": proposer}, budget=budget):
        command("run", "--model", "openai:proposer")
        return intents.score(Path("prompt.md").read_text(), test), len(calls)


def with_gepa(path: Path, *settings: int) -> list[tuple[float, int]]:
    cases = json.dumps([(seed, *settings) for seed in SEEDS])
    return list(json.loads(timed([peer_python("gepa", "gepa==0.1.4"), intents.__file__, path, cases], REPO)[1]))


def mean_score(results: list[tuple[float, int]]) -> float:
    return fmean(score for score, _ in results)


def cells(results: list[tuple[float, int]]) -> list[str]:
    scores, calls = zip(*results, strict=True)
    return [f"{fmean(calls):.0f}", f"{fmean(scores):.3f} ± {stdev(scores) / len(scores) ** 0.5:.3f}"]


def compare(path: Path) -> None:
    lines = []
    for calls in GEPA_CALLS:
        tried = {(size, rows): with_gepa(path, size, calls, rows) for size in MINIBATCHES for rows in VALIDATION_ROWS}
        ours = [with_ours(path, seed, calls // 2) for seed in SEEDS]
        lines.append(["Ours, on half the calls", *cells(ours), ""])
        for rows in VALIDATION_ROWS:
            best = max(MINIBATCHES, key=lambda size: mean_score(tried[size, rows]))
            title = f"GEPA, validating on {rows} rows, at its best minibatch ({best})"
            lines.append([title, *cells(tried[best, rows]), met(mean_score(ours) >= mean_score(tried[best, rows]))])
        lines.append([f"The same, at its default ({MINIBATCHES[0]})", *cells(tried[MINIBATCHES[0], rows]), ""])
    first = fmean(intents.score(prompt, test) for _, test, prompt in (intents.load(path, seed) for seed in SEEDS))
    title = f"{path.stem}, from {first:.3f}: mean and standard error over {len(SEEDS)} seeds"
    table(title, ["Optimiser", "Calls", "Test score", "Ours matches it"], lines)


if __name__ == "__main__":
    for name in [argument for argument in sys.argv[1:] if argument != "--quick"] or sys.exit(__doc__):
        compare(Path(name).resolve())

"""A stand-in model and proposer for intent data, and GEPA run with them. It runs in GEPA's interpreter too.

The prompt lists each intent with its keywords, at first the words of its name. The model picks the intent whose
keywords fit the text best. The proposer adds keywords from the failures that it is shown, which often does harm.
"""

import functools
import json
import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

Row = dict[str, str]
TRAINING_ROWS, STRAY, INTENTS_AN_EDIT = 300, 0.03, 3


def words(text: str) -> list[str]:
    return re.findall(r"[a-z]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def load(path: Path, seed: int) -> tuple[list[Row], list[Row], str]:
    """The rows to optimise on, the rows to test on, and the first prompt."""
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    random.Random(seed).shuffle(rows)
    intents = sorted({row["expected_intent"] for row in rows})
    return rows[:TRAINING_ROWS], rows[TRAINING_ROWS:], written({intent: words(intent) for intent in intents})


def written(keywords: dict[str, list[str]]) -> str:
    return "\n".join(f"- {intent}: {' '.join(listed)}" for intent, listed in keywords.items())


def read(prompt: str) -> dict[str, list[str]]:
    return {intent: listed.split() for intent, listed in re.findall(r"^- (\S+):(.*)", prompt, re.M)}


@functools.lru_cache(16)
def _intents_by_word(prompt: str) -> dict[str, list[str]]:
    index = defaultdict(list)
    for intent, listed in read(prompt).items():
        for word in listed:
            index[word].append(intent)
    return index


def answer(prompt: str, text: str, rng: random.Random) -> str:
    """A keyword counts for less the more intents share it."""
    index, fit = _intents_by_word(prompt), defaultdict[str, float](float)
    for word in dict.fromkeys(words(text)):
        for intent in index.get(word, []):
            fit[intent] += 1 / len(index[word])
    if rng.random() < STRAY:
        return rng.choice(list(read(prompt)))
    return max(sorted(fit), key=fit.__getitem__, default="unknown")


def propose(prompt: str, failures: list[Row], rng: random.Random) -> str:
    """For the intents that fail most, it adds the word that best sets their failures apart from the others."""
    keywords, failures = read(prompt), rng.sample(failures, len(failures))
    for intent, _ in Counter(row["expected_intent"] for row in failures).most_common(INTENTS_AN_EDIT):
        merit: Counter[str] = Counter()
        for row in failures:
            merit.update(dict.fromkeys(words(row["text"]), 1 if row["expected_intent"] == intent else -1))
        if new := [word for word in merit if merit[word] > 0 and word not in keywords[intent]]:
            keywords[intent].append(max(new, key=lambda word: (merit[word], len(word))))
    return written(keywords)


def score(prompt: str, rows: list[Row]) -> float:
    rng = random.Random(0)
    return fmean(answer(prompt, row["text"], rng) == row["expected_intent"] for row in rows)


def with_gepa(path: Path, seed: int, minibatch: int, most_calls: int, validation: int) -> tuple[float, int]:
    """The test score, and the calls made."""
    import gepa

    training, test, prompt = load(path, seed)
    rng, calls = random.Random(seed), []

    class Adapter:
        def evaluate(self, batch: list[Row], candidate: dict[str, str], capture_traces: bool = False) -> Any:
            calls.extend(batch)
            got = [answer(candidate["prompt"], row["text"], rng) for row in batch]
            marks = [float(said == row["expected_intent"]) for said, row in zip(got, batch, strict=True)]
            return gepa.EvaluationBatch(got, marks, batch if capture_traces else None)

        def make_reflective_dataset(self, candidate: dict[str, str], results: Any, *_: object) -> dict[str, list[Row]]:
            return {"prompt": [row for row, mark in zip(results.trajectories, results.scores, strict=True) if not mark]}

        def propose_new_texts(self, candidate: dict[str, str], shown: dict[str, list[Row]], *_: object) -> Row:
            return {"prompt": propose(candidate["prompt"], shown["prompt"], rng)}

        def log(self, message: str) -> None:
            pass

    result = gepa.optimize(
        {"prompt": prompt},
        trainset=training[validation:],
        valset=training[:validation],
        adapter=Adapter(),
        logger=Adapter(),
        reflection_minibatch_size=minibatch,
        max_metric_calls=most_calls,
        seed=seed,
    )
    return score(result.best_candidate["prompt"], test), len(calls)


if __name__ == "__main__":
    print(json.dumps([with_gepa(Path(sys.argv[1]), *case) for case in json.loads(sys.argv[2])]))

"""The data and the evaluator. Frozen: a run stops if this file changes.

It scores `model.json` in a process of its own, on text drawn after training has ended, so
`train.py` can neither report its own score nor learn the validation text.
"""

import json
import math
import random
from pathlib import Path

ALPHABET = " .abcdefghijklmnopqrstuvwxyz"
GRAMMAR = (
    ("the", "a", "every", "that"),
    ("quick", "patient", "small", "noisy", "honest"),
    ("fox", "judge", "baker", "river", "engine", "sparrow"),
    ("follows", "measures", "finds", "carries"),
    ("bread.", "shadows.", "the moon.", "old maps.", "nothing."),
)


def text(rng, sentences):
    return " ".join(rng.choice(words) for _ in range(sentences) for words in GRAMMAR)


def softmax(logits):
    top = max(logits)
    weights = [math.exp(logit - top) for logit in logits]
    total = sum(weights)
    return [weight / total for weight in weights]


def bits_per_byte(model, sample):
    """A model is {"context": N, "logits": {the last N characters: one number per letter of ALPHABET}}."""
    chances = {seen: dict(zip(ALPHABET, softmax(row), strict=True)) for seen, row in model["logits"].items()}
    unsure, context = dict.fromkeys(ALPHABET, 1 / len(ALPHABET)), max(0, model["context"])
    padded = " " * context + sample
    bits = [-math.log2(chances.get(padded[at : at + context], unsure)[letter]) for at, letter in enumerate(sample)]
    return sum(bits) / len(bits)


if __name__ == "__main__":
    score = bits_per_byte(json.loads(Path("model.json").read_text()), text(random.SystemRandom(), 600))
    print(f"val_bpb: {score:.5f}")

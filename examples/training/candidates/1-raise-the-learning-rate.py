"""Fit a next-character model by gradient descent. This is the only file that may change."""

import json
import os
import random
from pathlib import Path

from prepare import ALPHABET, softmax, text

CONTEXT = 1
LEARNING_RATE = 8.0
SENTENCES = 150

data = text(random.Random(os.environ.get("AUTO_IMPROVE_SEED")), SENTENCES)
logits = {}
for at in range(CONTEXT, len(data)):
    row = logits.setdefault(data[at - CONTEXT : at], [0.0] * len(ALPHABET))
    for index, chance in enumerate(softmax(row)):
        row[index] += LEARNING_RATE * ((ALPHABET[index] == data[at]) - chance)

Path("model.json").write_text(json.dumps({"context": CONTEXT, "logits": logits}))

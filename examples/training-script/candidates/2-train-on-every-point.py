"""Fit a line by gradient descent. Like most training scripts, it fixes its seed and scores itself."""

import random

SEED = 42
LEARNING_RATE = 0.001
EPOCHS = 3

random.seed(SEED)
points = [(x := random.uniform(-1, 1), 3 * x + 1 + random.gauss(0, 0.3)) for _ in range(300)]
train_set, val_set = points[:200], points[200:]


def mse(slope, offset, rows):
    return sum((slope * x + offset - y) ** 2 for x, y in rows) / len(rows)


slope, offset = random.gauss(0, 0.1), 0.0
for epoch in range(EPOCHS):
    random.shuffle(train_set)
    for x, y in points:
        error = slope * x + offset - y
        slope -= LEARNING_RATE * error * x
        offset -= LEARNING_RATE * error
    print(f"epoch {epoch}  val_loss {mse(slope, offset, val_set):.5f}")

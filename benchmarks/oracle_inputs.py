"""Helpers for the inputs in oracle.toml. A case's generator is this file, and one function made from its `plain`."""

import random

rng = random.Random()


def between(low, high):
    return rng.randint(low, high)


def one(*options):
    return rng.choice(options)


def word():
    return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=between(2, 9)))


def sentence():
    return " ".join(word().title() for _ in range(between(1, 8)))


def integers(most=50):
    return [between(0, 100) for _ in range(between(0, most))]


# The harness is never shown what follows.


def flag():
    return one(True, False)


def some(*optional):
    return optional[: between(0, len(optional))]


def text(*pieces, most=10):
    return "".join(rng.choices(pieces, k=between(0, most)))


def damaged(whole):
    at = between(0, len(whole))
    return whole[:at] + one("", "-", " ", "x", "0") + whole[at + between(0, 1) :] if between(0, 3) == 0 else whole


def number():
    size = one(10, 1000, 1024) ** between(0, 11)
    return one(1, 1, -1) * one(size, size - 1, size + 1, between(0, size), 0)


def nested(depth=3):
    if not depth or flag():
        return one(None, True, 0, -1.5, "", 'a"', word(), [], {})
    items = [nested(depth - 1) for _ in range(between(0, 3))]
    return items if flag() else {one("toJSON", "1", word(), word()): item for item in items}

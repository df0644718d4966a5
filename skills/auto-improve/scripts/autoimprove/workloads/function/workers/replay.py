"""Inputs from recorded calls: learn how far each may be varied, and then draw them."""

from __future__ import annotations

import base64
import contextlib
import io
import json
import pickle
import random
import time
from collections.abc import Callable
from typing import Any

from . import keywords, loading
from .time_limit import Stopped, time_limit
from .values import error_in
from .varying import BOLD, KEEP, MILD, WIDE, Varier

Order = dict[str, Any]
TRIALS = 2  # variations that must behave like the recorded call
REDRAWS = 8  # to avoid an input that was given before
SMALL, SAMPLES = 500, 30  # bytes of a call, and variations of it; if two are the same, it has few
WIDE_SECONDS = 0.005  # for a small call with larger numbers; if it needs more, they are sizes and not data


class Unpickler(pickle.Unpickler):
    module = ""  # the function's, which may have been the script that was recorded

    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(self.module if module == "__main__" else module, name)


class RecordedCall:
    def __init__(self, text: str, vocabulary: set[str]) -> None:
        self.data, self.vocabulary = base64.b64decode(text), vocabulary
        self.keys: set[Any] = set()
        self.size = sum(map(len, self._load()))
        self.varied(random.Random(), [MILD] * self.size)  # which finds its keys

    def _load(self) -> Any:
        return Unpickler(io.BytesIO(self.data)).load()

    def varied(self, rng: random.Random, levels: list[int]) -> tuple[Any, ...]:
        """`levels` has one for each argument, the keywords last."""
        arguments, named = self._load()
        variation = Varier(rng, self.vocabulary, self.keys)
        values = list(map(variation.argument, [*arguments, *named.values()], levels))
        given = keywords.Keywords(zip(named, values[len(arguments) :]))
        return (*values[: len(arguments)], given) if given else tuple(values)


def _read(file: str) -> tuple[list[Any], set[str]]:
    with open(file) as source:
        recording = json.load(source)
    Unpickler.module = loading.find(recording["function"]).__module__
    return recording["calls"], set(recording["vocabulary"])


def learn(caller: Any, order: Order) -> Order:
    """The boldest levels at which each call of `file` still ends as it did -> plans: [[index, levels, returns]]"""
    texts, vocabulary = _read(order["file"])
    function, rng = loading.find(order["function"]), random.Random(0)

    def ending(call: RecordedCall, levels: list[int]) -> tuple[bool, type]:
        arguments, named = keywords.split(call.varied(rng, levels))
        try:
            result = caller._settle(function(*arguments, **named))
        except (Exception, SystemExit) as error:
            return False, type(error)
        return (False, type(failure)) if (failure := error_in(result)) is not None else (True, type(result))

    def plan(call: RecordedCall) -> tuple[list[int], bool]:
        levels = [KEEP] * call.size
        usual = ending(call, levels)

        def holds(tried: list[int]) -> bool:
            return all(ending(call, tried) == usual for _ in range(TRIALS))

        if holds(bold := [BOLD] * call.size):
            if len(call.data) < SMALL and len({pickle.dumps(call.varied(rng, bold)) for _ in range(SAMPLES)}) < SAMPLES:
                with contextlib.suppress(Stopped), time_limit(TRIALS * WIDE_SECONDS):
                    return [WIDE] * call.size if holds([WIDE] * call.size) else bold, usual[0]
            return bold, usual[0]
        for at in range(call.size):
            options = ([*levels[:at], level, *levels[at + 1 :]] for level in (BOLD, MILD))
            levels = next(filter(holds, options), levels)
        return levels, usual[0]

    plans, until = [], time.process_time() + order["seconds"]
    for index, text in enumerate(texts):
        with contextlib.suppress(Exception):  # it may hold a class that only a test defines
            plans.append([index, *plan(RecordedCall(text, vocabulary))])
        if time.process_time() > until:
            break
    return {"plans": plans}


def generator(file: str) -> Callable[[random.Random], tuple[Any, ...]]:
    plans, vocabulary = _read(file)
    calls = [(RecordedCall(text, vocabulary), levels) for text, levels in plans]
    given: set[int] = set()

    def generate(rng: random.Random) -> tuple[Any, ...]:
        for _ in range(REDRAWS):
            call, levels = rng.choice(calls)
            made = call.varied(rng, levels)
            if (digest := hash(pickle.dumps(made, 4))) not in given:
                break
        given.add(digest)
        return made

    return generate

"""The orders that make inputs and check properties. No candidate ever runs in this process."""

from __future__ import annotations

import json
import marshal
import pickle
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

from .loading import find

Order = dict[str, Any]
SLICE_SECONDS = 0.06  # a slow generator gets a shorter slice
FEWEST_SLICES = 8


def generate(order: Order) -> Order:
    make, rng = find(order["generator"]), random.Random(order["seed"])
    random.seed(order["seed"])
    suffix = ".json" if order["for"] == "node" else ".pickle"
    encode = _encoder(suffix)
    files: list[str] = []
    counts, size, began = [], 0, time.process_time()
    while len(files) < order["slices"] and size < order["bytes"]:
        if len(files) >= FEWEST_SLICES and time.process_time() - began > order["seconds"]:
            break
        calls: list[bytes] = []
        until = time.monotonic() + SLICE_SECONDS
        while not calls or (len(calls) < order["calls"] and size < order["bytes"] and time.monotonic() < until):
            arguments = make(rng)
            if type(arguments) is not tuple:
                raise TypeError(
                    f"the generator gave a {type(arguments).__name__}; it must return a tuple of one call's "
                    "arguments, such as `return (text,)`"
                )
            calls.append(encode(arguments))
            size += len(calls[-1])
        files.append(f"{order['to']}-{len(files)}{suffix}")
        counts.append(len(calls))
        _write(files[-1], calls)
    return {"files": files, "counts": counts}


def _encoder(file: str) -> Callable[[tuple[Any, ...]], bytes]:
    return _as_json if file.endswith(".json") else _as_pickle


def _as_json(arguments: tuple[Any, ...]) -> bytes:
    return json.dumps(arguments, allow_nan=False).encode()


def _as_pickle(arguments: tuple[Any, ...]) -> bytes:
    try:
        return pickle.dumps(arguments, 4)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise TypeError(f"inputs must be picklable ({error}); build such arguments in a wrapper function") from None


def _write(file: str, calls: list[bytes]) -> None:
    with open(file, "wb") as out:
        if file.endswith(".json"):
            out.write(b"[" + b",".join(calls) + b"]")
        else:
            marshal.dump(calls, out)


def write_calls(file: str, calls: list[tuple[Any, ...]]) -> None:
    _write(file, list(map(_encoder(file), calls)))


def read_calls(file: str) -> list[tuple[Any, ...]]:
    with open(file, "rb") as source:
        if file.endswith(".json"):
            return [tuple(call) for call in json.load(source)]
        return [pickle.loads(call) for call in marshal.load(source)]


def describe(order: Order) -> Order:
    texts = [", ".join(map(repr, call)) for call in read_calls(order["file"])]
    return {"inputs": [[len(text), text if len(text) < 600 else text[:300] + text[-300:]] for text in texts]}


def shrink(order: Order) -> Order:
    call = read_calls(order["file"])[order["index"]]
    variants = [(*call[:at], smaller, *call[at + 1 :]) for at, value in enumerate(call) for smaller in _smaller(value)]
    write_calls(order["to"], variants[:60])
    return {"count": len(variants)}


def _smaller(value: Any) -> Iterator[Any]:
    if type(value) is dict:
        yield from map(dict, _smaller(list(value.items())))
    elif type(value) in (str, bytes, list):
        for parts in (2, 4, 8):
            step = max(1, len(value) // parts)
            for start in range(0, len(value) if len(value) > 1 else 0, step):
                yield value[:start] + value[start + step :]


def valid(order: Order) -> Order:
    check = find(order["check"])

    def allows(arguments: tuple[Any, ...]) -> bool:
        try:
            answer = check(arguments)
            return answer is None or bool(answer)
        except Exception:
            return False

    return {"valid": list(map(allows, read_calls(order["file"])))}


def properties(order: Order) -> Order:
    from .rebuilding import rebuild

    if order["function"].partition(":")[0].endswith(".py"):
        find(order["function"])  # the original, whose classes the results are rebuilt with
    check, broken = find(order["check"]), []
    with open(order["shown"]) as source:
        calls = json.load(source)
    for index, (arguments, call) in enumerate(zip(read_calls(order["file"]), calls)):
        if not call["trace"]:
            try:
                answer = check(arguments, rebuild(call["result"]))
                if answer is not None and not answer:
                    broken.append([index, f"{check.__name__} returned {answer!r}"])
            except Exception as error:
                broken.append([index, f"{check.__name__} raised {type(error).__name__}: {error}"[:300]])
    return {"broken": broken[:50]}

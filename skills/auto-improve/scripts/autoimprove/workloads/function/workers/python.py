"""The Python worker: calls one function when the harness, which holds the clock, says so."""

from __future__ import annotations

import _pickle
import _thread
import gc
import importlib
import json
import marshal
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from resource import RUSAGE_SELF, getrusage
from typing import Any

from . import loading
from .values import Drained, Raised, Reducer, error_in

Order = dict[str, Any]


class Caller:
    def __init__(self) -> None:
        self.function: Callable[..., Any] = print
        self.slices: list[list[tuple[Any, ...]]] = []
        self.results: dict[int, list[Any]] = {}
        self.reducer = Reducer()
        self.seed = 0
        self.loop: Any = None
        self.settled: set[type] = set()  # types of results that are known to be complete

    def load(self, order: Order) -> Order:
        loading.set_path(order["roots"], order["trees"], order["copy"])
        if order["function"]:
            self.function = loading.find(order["function"])
        if order.get("keywords"):  # recorded calls have them
            _module("keywords").accept(self, order)
        loading.check_origin(order["targets"])
        return {}

    def take(self, order: Order) -> Order:
        self.slices = []
        self.results = {}
        self.reducer = Reducer()
        self.seed = order["seed"]
        for file in order["files"]:
            with open(file, "rb") as source:
                self.slices.append([_pickle.loads(call) for call in marshal.load(source)])
        gc.freeze()  # or each collection would also walk the inputs that are waiting
        return {}

    def run(self, order: Order) -> Order:
        index = order["index"]
        function = self.function if index >= 0 else "".format  # which takes any arguments, and does nothing
        loading.seed_random(self.seed + index + 1)
        results: list[Any] = []
        add = results.append
        for arguments in self.slices[index] if index >= 0 else min(self.slices, key=len):
            try:
                add(function(*arguments))
            except (Exception, SystemExit) as error:
                add(Raised(error))
        if not self.settled.issuperset(map(type, results)):
            results = [self._settle(result) for result in results]
        self.results[index] = results
        return {"threads": _thread._count()}

    def _settle(self, result: Any) -> Any:
        """Run a lazy result to its end while the clock is still going."""
        if isinstance(result, (Awaitable, AsyncIterator)):
            import asyncio

            self.loop = self.loop or asyncio.new_event_loop()
            return self.loop.run_until_complete(_finish(result))
        if isinstance(result, Iterator):
            return Drained(result)
        if type(result) is type(_finish):
            raise TypeError("a function cannot be compared; measure a wrapper that calls it and returns plain data")
        self.settled.add(type(result))
        return result

    def give(self, order: Order) -> Order:
        digests = [self.reducer.digest([self.results[index], calls]) for index, calls in enumerate(self.slices)]
        raised = [
            [call for call, result in enumerate(self.results[index]) if error_in(result) is not None]
            for index in range(len(self.slices))
        ]
        return {"digests": digests, "raised": raised, "lazy": bool(self.reducer.lazy)}

    def show(self, order: Order) -> Order:
        plain: Callable[[Any], Any] = self.reducer.plain
        if order.get("faces"):
            plain = _module("faces").FaceReducer(self.reducer).whole
        calls = [
            {"result": plain(result), "arguments": plain(arguments), "trace": loading.trace(error_in(result))}
            for result, arguments in zip(self.results[order["index"]], self.slices[order["index"]])
        ]
        with open(order["to"], "w") as out:
            out.write(json.dumps(calls))
        return {}


async def _finish(result: Any) -> Any:
    try:
        return await result if isinstance(result, Awaitable) else Drained([item async for item in result])
    except Exception as error:
        return Raised(error)


def main() -> None:
    for descriptor in sys.argv[1:3]:
        os.set_inheritable(int(descriptor), False)
    answers, caller = int(sys.argv[2]), Caller()
    with open(int(sys.argv[1]), "rb") as orders:
        del sys.argv[1:]
        for line in orders:
            order, waits = json.loads(line), getrusage(RUSAGE_SELF).ru_nvcsw
            try:
                answer = _carry_out(caller, order)
            except BaseException as error:
                answer = {"error": loading.trace(error)}
            answer["waited"] = getrusage(RUSAGE_SELF).ru_nvcsw > waits
            os.write(answers, json.dumps(answer).encode() + b"\n")


def _carry_out(caller: Caller, order: Order) -> Order:
    module, _, name = order["do"].rpartition(".")
    if not module and hasattr(caller, name):
        return dict(getattr(caller, name)(order))
    handler = getattr(_module(module or "input_generator"), name)
    return dict(handler(caller, order) if module else handler(order))


def _module(name: str) -> Any:
    """One that few workers need. Its bytecode goes to the cache, since this folder may be in the user's repo."""
    usual = sys.pycache_prefix
    sys.pycache_prefix = sys.modules[__name__.partition(".")[0]].bytecode
    try:
        return importlib.import_module(f".{name}", __package__)
    finally:
        sys.pycache_prefix = usual

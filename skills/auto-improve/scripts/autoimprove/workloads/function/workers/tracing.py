"""The audit's orders: which lines of the target run, and whether a mutant changes any result.

A copy of this file is also the `sitecustomize` of a traced command, so it imports nothing from its package.
"""

from __future__ import annotations

import atexit
import dis
import gc
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .python import Caller, Order


class Tracer:
    def __init__(self, targets: dict[str, str]) -> None:
        """`targets` maps each real path to its name."""
        self.targets = targets
        self.reached: set[tuple[str, int]] = set()
        self.names: dict[str, str | None] = {}
        self.awaited: dict[CodeType, set[int]] = {}

    def start(self) -> None:
        threading.settrace(self.call)
        sys.settrace(self.call)

    def call(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        if code.co_filename not in self.names:
            self.names[code.co_filename] = self.targets.get(os.path.realpath(code.co_filename))
        name = self.names[code.co_filename]
        if name is None:
            return None
        if code not in self.awaited:
            self.awaited[code] = {line for _, line in dis.findlinestarts(code) if line and line != code.co_firstlineno}
            self.awaited[code] = self.awaited[code] or {code.co_firstlineno}
        awaited = self.awaited[code]

        def line(frame: FrameType, event: str, _: Any) -> Any:
            if event == "line":
                self.reached.add((name, frame.f_lineno))
                awaited.discard(frame.f_lineno)
            return line

        return line if awaited else None  # code that has been seen in full runs at full speed

    def stop(self) -> list[tuple[str, int]] | None:
        """None if another tracer, such as a coverage tool, took this one's place."""
        intact = sys.gettrace() == self.call
        sys.settrace(None)
        return list(self.reached) if intact else None


def lines(caller: Caller, order: Order) -> Order:
    """Import `function`, and call it on `files` for about `seconds` -> imported, called: [[target, line]]"""
    from .loading import find

    tracer = Tracer(order["targets"])
    tracer.start()
    caller.function = find(order["function"])
    imported, tracer.reached, tracer.awaited = list(tracer.reached), set(), {}
    # CPU time, so that a busy machine does not make lines look unreached; the clock is for code that waits.
    cpu, clock = time.process_time() + order["seconds"], time.monotonic() + 4 * order["seconds"]
    for file in order["files"]:
        caller.take({"files": [file], "seed": 0})
        caller.run({"index": 0})
        if time.process_time() > cpu or time.monotonic() > clock:
            break
    return {"imported": imported, "called": tracer.stop()}


def rehearse(caller: Caller, order: Order) -> Order:
    """Call the function on `files` in a fork, with the functions in `source` for those of the file at `path`.

    It stops at the first slice whose digest is not the `expected` one, or that takes over `seconds`. -> digests
    """
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            if order["source"]:
                _swap(order["path"], order["source"])
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            for index, file in enumerate(order["files"]):
                signal.setitimer(signal.ITIMER_PROF, order["seconds"])
                caller.take({"files": [file], "seed": 0})
                caller.run({"index": 0})
                (digest,) = caller.give({})["digests"]
                os.write(writing, f"{digest}\n".encode())
                if order["expected"] and digest != order["expected"][index]:
                    break
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as answers:
        digests = answers.read().split()
    os.waitpid(child, 0)
    return {"digests": digests}


def _swap(path: str, source: str) -> None:
    """Give each live function its new code, so that every name and decorator still leads to it."""
    codes = {_place(code): code for code in _nested(compile(source, path, "exec")) if code.co_name != "<lambda>"}
    gc.unfreeze()
    for found in gc.get_objects():
        old = found.__code__ if type(found) is FunctionType else None
        if old and _place(old) in codes and os.path.realpath(old.co_filename) == path:
            found.__code__ = codes[_place(old)]


def _place(code: CodeType) -> tuple[int, str]:
    return code.co_firstlineno, code.co_name


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _trace_this_process(folder: str) -> None:
    """Leaves a report in `folder`. One that stays empty tells of a process that could not finish it."""
    with open(os.path.join(folder, "targets.json")) as source:
        tracer = Tracer(json.load(source))

    def report() -> None:
        reached = tracer.stop()
        with open(os.path.join(folder, f"{os.getpid()}.lines"), "w") as out:
            json.dump(reached, out)

    def begin_report() -> None:
        open(os.path.join(folder, f"{os.getpid()}.lines"), "w").close()

    begin_report()
    os.register_at_fork(after_in_child=begin_report)
    atexit.register(report)
    tracer.start()


if __name__ == "sitecustomize":
    _trace_this_process(os.path.dirname(__file__))

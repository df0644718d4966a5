"""Which lines of a Python target run, and whether a mutant changes any result.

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
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .python import Caller, Order

MANY = 3  # once, twice and many times are different behaviour; 30 and 31 times are not
HOT = 100  # steps in one call, after which code that has been seen in full runs untraced
GLUE = ("POP_TOP", "NOP", "NOT_TAKEN", "EXTENDED_ARG", "PUSH_NULL")  # before a branch's own first instruction
NO_COLUMN = 10**6  # beyond any line's end, for Python before 3.11


class Tracer:
    """Counts each step from one line of a target to the next.

    A fork within a line is a step from -1 less its column. Those of its line that did not run have a count of 0.
    """

    def __init__(self, targets: dict[str, str]) -> None:
        """`targets` maps each real path to its name."""
        self.targets = targets
        self.lines_only = True  # then code that has been seen in full is not traced at all
        self.every_step = False  # then it is traced however long it runs
        self.steps: dict[tuple[str, int, int], int] = {}
        self.names: dict[str, str | None] = {}
        self.lines: dict[CodeType, set[int]] = {}
        self.unseen: dict[CodeType, set[Any]] = {}  # lines, and steps within a line
        self.forks: dict[CodeType, dict[int, dict[int, int]]] = {}
        self.room: dict[CodeType, int] = {}  # how many more steps of this call are traced, if it was seen in full

    def start(self) -> None:
        self.steps, self.room = {}, {}
        if sys.version_info[:2] == (3, 12):  # which reports instructions only if some frame has asked beforehand
            sys._getframe().f_trace_opcodes = True
        threading.settrace(self.call)
        sys.settrace(self.call)

    def call(self, frame: FrameType, event: str, _: Any) -> Any:
        code = frame.f_code
        if code.co_filename not in self.names:
            self.names[code.co_filename] = self.targets.get(os.path.realpath(code.co_filename))
        name = self.names[code.co_filename]
        if name is None:
            return None
        if code not in self.unseen:
            self.lines[code] = {line for _, line in dis.findlinestarts(code) if line}
            self.unseen[code] = self.lines[code] - {code.co_firstlineno} or {code.co_firstlineno}
            self.forks[code] = _forks_within_lines(code)
            self.unseen[code] |= {(way, line) for line, ways in self.forks[code].items() for way in ways.values()}
        unseen, steps, forks, room = self.unseen[code], self.steps, self.forks[code], self.room
        is_wanted = bool(unseen) or self.every_step
        if room.setdefault(code, 0 if self.lines_only else HOT) <= 0 and not is_wanted:
            return None
        previous, listed = 0, set()

        def trace(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal previous
            if event == "line":
                step = name, previous, frame.f_lineno
                previous = step[2]
                steps[step] = steps.get(step, 0) + 1
                if forks:
                    frame.f_trace_opcodes = previous in forks
                if self.lines_only:
                    unseen.discard(previous)
                elif not is_wanted:
                    room[code] -= 1
                    if room[code] <= 0:
                        frame.f_trace = None
                        return None
            elif event == "opcode" and (ways := forks.get(previous)):
                if previous not in listed:
                    listed.add(previous)
                    for way in ways.values():
                        steps.setdefault((name, way, previous), 0)
                if frame.f_lasti in ways:
                    steps[name, ways[frame.f_lasti], previous] = 1
                    if self.lines_only:
                        unseen.discard((ways[frame.f_lasti], previous))
            return trace

        return trace

    def accept(self) -> None:
        """Count the last call's steps as seen. One that does not bind must not hide them from those that do."""
        for code in self.room:
            if self.unseen[code]:
                steps = [
                    step for step, count in self.steps.items() if count and step[0] == self.names[code.co_filename]
                ]
                self.unseen[code] -= {line if previous >= 0 else (previous, line) for _, previous, line in steps}

    def stop(self) -> list[tuple[str, int, int, int]] | None:
        """Target, from, to, and how often, up to MANY. None if another tracer, such as a coverage tool, took over."""
        intact = sys.gettrace() == self.call
        sys.settrace(None)
        # Where tracing was cut short the counts are too low, and would look new.
        cut = [code for code, room in list(self.room.items()) if room <= 0 and not self.lines_only]
        partial = {(self.names[code.co_filename], line) for code in cut for line in self.lines[code]}
        steps = [(*step, min(count, MANY)) for step, count in list(self.steps.items())]
        return [step for step in steps if step[1] < 0 or (step[0], step[2]) not in partial] if intact else None


def _forks_within_lines(code: CodeType) -> dict[int, dict[int, int]]:
    """By line and offset, the instructions that a test on the same line can lead to, as in `a if test else b`."""
    starts, lines, line = dict(dis.findlinestarts(code)), {}, 0
    instructions = list(dis.get_instructions(code))
    indexes = {instruction.offset: index for index, instruction in enumerate(instructions)}
    for instruction in instructions:
        line = lines[instruction.offset] = starts.get(instruction.offset) or line
    forks: dict[int, dict[int, int]] = {}
    for index, test in enumerate(instructions):
        is_test = "JUMP" in test.opname and "_IF_" in test.opname
        for start in (index + 1, indexes[test.argval]) if is_test else ():
            first = next(it for it in instructions[start : start + 8] + instructions[-1:] if it.opname not in GLUE)
            if lines[first.offset] == lines[test.offset]:
                column = getattr(getattr(first, "positions", None), "col_offset", None)
                way = NO_COLUMN + first.offset if column is None else column
                forks.setdefault(lines[test.offset], {})[first.offset] = -1 - way
    return forks


def rehearse(caller: Caller, order: Order) -> Order:
    """Call the function on `files` in a fork, with the functions in `source` for those of the file at `path`.

    It stops at the first slice whose digest is not the `expected` one, or that takes over `seconds`. -> digests
    """
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            from . import keywords

            keywords.accept(caller, order)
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

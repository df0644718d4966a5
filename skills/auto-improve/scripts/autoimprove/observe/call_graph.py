"""What the profilers found, as one graph, with the cost of libraries charged to the project's code that called them."""

import itertools
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from autoimprove.run.profiles import HotSpot
from autoimprove.workloads.function.runtimes import WORKERS

LIBRARY = re.compile(r"(^|/)(node_modules|site-packages|dist-packages|\.venv|\.auto-improve)/")
BUILT_IN = re.compile(r"<(?:built-in method|method) '?([\w.]+)'?.*>")  # as cProfile names a function written in C
DEEPEST = 100  # calls between a library's function and the project; what is further away counts as outside
NEGLIGIBLE = 1e-7  # of the whole


class Function(NamedTuple):
    """In a profile of Python's memory it is a line, and its name is its source."""

    file: str  # from the project's root, if it is the project's
    line: int
    name: str
    is_own: bool


COLLECTOR = Function("", 0, "(garbage collector)", is_own=False)  # V8 does not say whose garbage it was


class CallGraph:
    def __init__(self, folder: Path, roots: Iterable[Path]) -> None:
        """Reads the `folder` in which the profilers left their files. `roots` are the project and its copy."""
        self._roots = [os.path.join(os.path.realpath(root), "") for root in roots]
        self._files: dict[str, str | None] = {}
        self.own: dict[Function, float] = defaultdict(float)
        self.total: dict[Function, float] = defaultdict(float)  # with all that it called
        self.callers: dict[Function, dict[Function, float]] = defaultdict(lambda: defaultdict(float))
        for file in folder.glob("*.out"):
            self._add(json.loads(file.read_bytes()))
        self.whole = sum(self.own.values())

    def _function(self, file: str, line: int, name: str) -> Function:
        if file not in self._files:
            real = os.path.realpath(file) if os.path.isabs(file) else ""
            inside = next((real.removeprefix(root) for root in self._roots if real.startswith(root)), None)
            is_ours = real.startswith(os.path.realpath(WORKERS))  # the skill may be installed in the project
            self._files[file] = None if is_ours or LIBRARY.search(inside or "") else inside
        own_file = self._files[file]
        return Function(own_file or file, line, BUILT_IN.sub(r"\1", name), bool(own_file))

    def _add(self, process: dict[str, Any]) -> None:
        for frame, own, total, callers in process.get("functions", []):
            function = self._function(*frame)
            self.own[function] += own
            self.total[function] += total
            for caller, cost in callers:
                self.callers[function][self._function(*caller)] += cost
        stacks = [(cost, [self._function(*frame) for frame in frames]) for cost, frames in process.get("stacks", [])]
        if not any(function.is_own for _, stack in stacks for function in stack):
            return  # it only started other programs, as npm does
        for cost, stack in stacks:
            # A stack says exactly which of the project's functions called a library, so the rest of it is dropped.
            last = max((at for at, function in enumerate(stack) if function.is_own), default=-1)
            stack = stack[: last + 2]
            self.own[stack[-1]] += cost
            for function in set(stack):  # once, however deep a recursion goes
                self.total[function] += cost
            for caller, function in set(itertools.pairwise(stack)):
                self.callers[function][caller] += cost

    def charged(self) -> dict[tuple[Function, str], float]:
        """The cost of each function of the project, by the library's function that it called, or "" for its own.

        cProfile keeps callers and not whole stacks, so a library's cost is passed up in proportion, as gprof does.
        """
        found = defaultdict(float, {(function, ""): cost for function, cost in self.own.items() if function.is_own})
        rising = {function: cost for function, cost in self.own.items() if not function.is_own}
        for _ in range(DEEPEST):
            higher: dict[Function, float] = defaultdict(float)
            for function, cost in rising.items():
                callers = {caller: part for caller, part in self.callers[function].items() if caller != function}
                called = sum(callers.values())
                for caller, part in callers.items() if called else ():
                    if caller.is_own:
                        found[caller, function.name] += cost * part / called
                    else:
                        higher[caller] += cost * part / called
            rising = {function: cost for function, cost in higher.items() if cost > NEGLIGIBLE * self.whole}
        return found

    def hot_spots(self) -> list[HotSpot]:
        """Every function of the project, and what lies outside them all, the costliest first."""
        if not self.whole:
            return []
        parts: dict[Function, dict[str, float]] = defaultdict(dict)
        for (function, callee), cost in self.charged().items():
            parts[function][callee] = cost / self.whole
        spots = []
        for function, shares in parts.items():
            callee = max(shares, key=shares.__getitem__)
            share = sum(shares.values())
            total = min(1.0, max(share, self.total[function] / self.whole))
            name = f"{function.name} ({shares[callee]:.0%} in {callee})" if callee else function.name
            spots.append(HotSpot(share, function.file, function.line, name, total))
        outside = max(0.0, 1 - sum(spot.share for spot in spots))
        collecting = self.own.get(COLLECTOR, 0.0) / self.whole
        spots.append(HotSpot(outside, None, 0, f"({collecting:.0%} collecting garbage)" if collecting else "", outside))
        return sorted(spots, key=lambda spot: -spot.share)

    def is_definition(self, function: Function) -> bool:
        """The body of a Python module or class, which runs once and cannot be called."""
        is_class = any(caller.name == "builtins.__build_class__" for caller in self.callers[function])
        return function.name == "<module>" or is_class

    def leading_to(self, file: str) -> set[Function]:
        """The functions of this file, and all that call them, however indirectly."""
        found = {function for function in self.total if function.file == file}
        latest = found
        while latest:
            latest = {caller for function in latest for caller in self.callers[function]} - found
            found = found | latest
        return found

"""What has run of each target."""

import difflib
import os
from typing import NamedTuple, Self

from msgspec import Struct

from autoimprove.brief.schema import SOURCE_FILES
from autoimprove.version import Version
from autoimprove.workloads.sandbox import Sandbox
from autoimprove.workloads.text.tokens import Token, text_of

# Python: target, previous line, line, count. JavaScript: target, start, end, count, where an inner range overrides.
Trace = list[tuple[str, int, int, int]]


class Fork(NamedTuple):
    """Where a test in Python can lead on its own line."""

    name: str
    line: int
    column: int
    ran: bool


class Coverage(Struct, frozen=True):
    """For each target, a bit for each line of Python or each character of JavaScript, in hexadecimal."""

    masks: dict[str, str] = {}
    forks: frozenset[Fork] = frozenset()

    @classmethod
    def of(cls, trace: Trace) -> Self:
        masks: dict[str, int] = {}
        for name, start, end, count in sorted((it for it in trace if it[1] >= 0), key=lambda it: it[1] - it[2]):
            span = 1 << end if name.endswith(".py") else max(0, (1 << end) - (1 << start))
            masks[name] = masks.get(name, 0) | span if count else masks.get(name, 0) & ~span
        forks = frozenset(Fork(name, end, -1 - start, bool(count)) for name, start, end, count in trace if start < 0)
        return cls({name: hex(mask) for name, mask in masks.items()}, forks)

    def __or__(self, other: "Coverage") -> "Coverage":
        masks = {name: hex(self.mask(name) | other.mask(name)) for name in self.masks | other.masks}
        forks = self.forks | other.forks
        return Coverage(masks, forks - {fork._replace(ran=False) for fork in forks if fork.ran})

    def mask(self, name: str) -> int:
        return int(self.masks.get(name, "0"), 16)

    def covers(self, other: "Coverage") -> bool:
        return self | other == self

    def has(self, name: str, place: int) -> bool:
        return bool(self.mask(name) >> place & 1)

    def places(self, name: str) -> set[int]:
        return {at for at, bit in enumerate(reversed(bin(self.mask(name)))) if bit == "1"}


class Seen:
    """What the inputs so far have done."""

    def __init__(self, coverage: Coverage) -> None:
        self.coverage = coverage
        self._steps: set[tuple[str, int, int, int]] = set()

    def add(self, trace: Trace) -> bool:
        """Whether it is new: in a step, or, as V8 shows it, in the lack of a range that did not run."""
        trace = [step for step in trace if step[1] >= 0 or step[3] or (*step[:3], 1) not in self._steps]
        has_new_step = not self._steps.issuperset(trace)
        if not has_new_step and (not trace or trace[0][0].endswith(".py")):
            return False
        self._steps.update(trace)
        before, self.coverage = self.coverage, self.coverage | Coverage.of(trace)
        return has_new_step or self.coverage != before


def traceable(version: Version) -> list[str]:
    return [name for name in version.files if name.endswith(SOURCE_FILES)]


def real_paths(sandbox: Sandbox, version: Version) -> dict[str, str]:
    return {os.path.realpath(sandbox.copy.project / name): name for name in traceable(version)}


def place_of(name: str, token: Token) -> int:
    return token.line if name.endswith(".py") else token.start


def changed_lines(name: str, before: Version, after: Version) -> set[int]:
    """The lines of `after` that are new, other than in their indentation."""
    old, new = ([line.strip() for line in text_of(version, name).split("\n")] for version in (before, after))
    steps = difflib.SequenceMatcher(None, old, new).get_opcodes() if old != new else []
    return {at + 1 for step, _, _, start, end in steps if step != "equal" for at in range(start, end)}

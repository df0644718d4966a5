"""One difference, and what kind it is: a wrong value, or something that may vary by itself, such as a timestamp."""

import datetime
import itertools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Path = tuple[str, ...]  # the part, such as "result", and then steps such as "[3]", ".name" or ", line 2"
ERROR = ", the error"  # the step into an error that the project raised

ROUNDING = 1e-6  # relative; a sum of 32-bit floats in another order differs by about this much
CLOCK_SECONDS = 3600  # between two runs' timestamps; a wrong day or time zone is further off
EPOCH_SECONDS = (1e9, 4e9)  # the years 2001 to 2096
LEAST_ID = 2**32  # addresses and random ids are larger, and most counts smaller
ID_CHARACTERS = 5  # two random ids differ in at least so many, and `user0001` and `user0002` do not

TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
TIMESTAMP = rf"\d{{4}}-\d\d-\d\d(?:[T ]{TIME}(?:Z|[-+]\d\d:?\d\d)?)?|{TIME}|20\d{{6}}[-_T]?\d{{6}}\b"
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
VOLATILE = re.compile(
    rf"{TIMESTAMP}|{UUID}|0x[0-9a-f]+|\d{{9,}}(?:\.\d+)?|[0-9a-f]{{12,}}|tmp\w{{8}}|(?<=\.\d{{5}})\d+"
)
MEASURED = re.compile(
    r"time|elapsed|duration|took|latency|seconds|secs?\b|(?<![a-z])(?:[mnu]s|pid|rss)\b", re.IGNORECASE
)
POSITION = re.compile(r"\[-?\d*\]|, (?:row|line) \d+.*|\0.*")


class Difference(NamedTuple):
    path: Path
    kind: str  # value, missing, lines, order, sharing, large, clock, id, maybe id, measurement or rounding
    expected: Any
    actual: Any
    label: str = ""  # in a text, the word before it
    moved: frozenset[int] = frozenset()  # of an order: each position past which an earlier item has moved
    length: int = 0  # of an order: how many items there are
    methods: list[str] | None = None  # of a private field: those that could show it to a caller

    @property
    def part(self) -> str:
        return self.path[0]

    @property
    def at(self) -> str:
        """A step that starts with NUL only tells two places in a line apart."""
        steps = self.path[1:] if self.part in ("files", "state", "methods") else self.path
        text = "".join(step for step in steps if not step.startswith("\0")).removeprefix(".")
        return text.replace(f"{ERROR}.", f"{ERROR}'s ").replace(f"result{ERROR}", "the error") or self.part

    @property
    def place(self) -> str:
        """Where it is, in a way that also holds for other inputs."""
        return f"{self.part}|{last_name(self.path)}|{self.label}"

    @property
    def private(self) -> bool:
        """Whether the objects' public faces might yet be the same. A missing field may have become a property."""
        if ERROR in self.path:
            return False
        return self.kind == "missing" or any(step.startswith("._") for step in self.path)


def last_name(path: Path) -> str:
    return next((step for step in path[:0:-1] if not POSITION.fullmatch(step)), "")


def close_enough(expected: float, actual: float, tolerance: float | None) -> bool:
    """Relative, and absolute only around zero, so that a result that is always tiny cannot be replaced by 0."""
    if math.isnan(expected) or math.isnan(actual):
        return math.isnan(expected) and math.isnan(actual)
    limit = tolerance or 0.0
    return math.isclose(expected, actual, rel_tol=limit, abs_tol=limit if expected == 0 else min(limit, 1e-12))


def number_kind(expected: float, actual: float, label: str) -> str:
    if expected == actual or not (math.isfinite(expected) and math.isfinite(actual)):
        return "value"
    for per_second in (1, 1e3, 1e6, 1e9):
        is_time = EPOCH_SECONDS[0] < expected / per_second < EPOCH_SECONDS[1]
        if is_time and abs(expected - actual) < CLOCK_SECONDS * per_second:
            return "clock"
    are_whole = isinstance(expected, int) and isinstance(actual, int)
    if not are_whole and close_enough(expected, actual, ROUNDING):
        return "rounding"
    if MEASURED.search(label):
        return "measurement"
    return "id" if are_whole and min(abs(expected), abs(actual)) >= LEAST_ID else "value"


def word_kind(expected: str, actual: str) -> str:
    if re.fullmatch(TIMESTAMP, expected) and re.fullmatch(TIMESTAMP, actual):
        return "clock" if _are_near(expected, actual) else "value"
    if expected.startswith("0x") and actual.startswith("0x"):
        return "id" if len(expected) > len(hex(LEAST_ID - 1)) else "value"
    if len(expected) != len(actual) or len(expected) <= ID_CHARACTERS:
        return "value"
    unlike_a_word = re.search(r"\d|^tmp|[a-z][A-Z].*[a-z][A-Z]", expected + actual)
    changed = sum(left != right for left, right in zip(expected, actual, strict=True))
    return "id" if unlike_a_word and changed >= ID_CHARACTERS else "maybe id"


def _are_near(expected: str, actual: str) -> bool:
    try:
        apart = abs(datetime.datetime.fromisoformat(expected) - datetime.datetime.fromisoformat(actual))
    except (ValueError, TypeError):  # of a time of day alone, only the form can be checked
        return re.sub(r"\d+", "", expected) == re.sub(r"\d+", "", actual)
    is_date = len(expected) == len("2000-01-01")
    return apart.days <= 1 if is_date else apart.total_seconds() < CLOCK_SECONDS


def blurred(value: Any) -> str:
    """Alike for values that differ only in an order, or in what looks like a timestamp, an id or a last digit."""
    if isinstance(value, dict):
        value = [list(item) for item in value.items()]
    if isinstance(value, list):
        return f"[{','.join(sorted(map(blurred, value)))}]"
    return VOLATILE.sub("", repr(value))


def pairing(expected: Sequence[Any], actual: Sequence[Any]) -> list[int] | None:
    """Where each expected item is among the actual ones. None unless they are the same items, in some order."""
    for key in (repr, blurred):
        ours, theirs = (sorted((key(item), index) for index, item in enumerate(side)) for side in (expected, actual))
        if [text for text, _ in ours] == [text for text, _ in theirs]:
            pairs = sorted((left, right) for (_, left), (_, right) in zip(ours, theirs, strict=True))
            return [right for _, right in pairs]
    return None


def reordering(path: Path, places: list[int], expected: Any, actual: Any) -> list[Difference]:
    """The difference that a `pairing` stands for, if anything moved."""
    moved = frozenset(index for index, furthest in enumerate(itertools.accumulate(places, max)) if furthest > index)
    return [Difference(path, "order", expected, actual, moved=moved, length=len(places))] if moved else []

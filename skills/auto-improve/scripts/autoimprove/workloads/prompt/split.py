"""Which rows are open to the search, and which stay sealed until `finish`."""

import hashlib
import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from autoimprove.version import Version
from autoimprove.workloads.prompt.examples import Row, as_text
from autoimprove.workloads.prompt.scorers import words

Group = list[Row]  # rows that say the same thing
SEALED_SHARE = 0.25
FEWEST_TO_SEAL = 40  # groups in all: a smaller set needs every row to find the gains, and could prove few of them
MOST_GROUPS = 2000  # in one comparison: enough to prove 2 points, and more would only cost money


class Split(NamedTuple):
    open: list[Group]
    sealed: list[Group]

    @property
    def everything(self) -> list[Group]:
        return [*self.open, *self.sealed]


def flat(groups: Iterable[Group]) -> list[Row]:
    return [row for group in groups for row in group]


def shuffled(groups: Sequence[Group], version: Version) -> list[Group]:
    """Each version meets the rows in an order of its own."""
    return random.Random(version.id).sample(groups, min(len(groups), MOST_GROUPS))


def _fingerprint(row: Row, fields: Sequence[str]) -> bytes:
    """Blind to case, spacing and punctuation, and to columns that the prompt does not use, such as an id."""
    values = [as_text(row.input(field)) for field in sorted(fields or row.inputs)]
    return hashlib.sha256(repr([words(value) or value for value in values]).encode()).digest()


def grouped(rows: Iterable[Row], fields: Sequence[str]) -> list[Group]:
    """Shuffled by content, so that a second run does not show what the first one hid."""
    groups: dict[bytes, Group] = {}
    for row in rows:
        groups.setdefault(_fingerprint(row, fields), []).append(row)
    return [groups[fingerprint] for fingerprint in sorted(groups)]


def split(rows: Sequence[Row], fields: Sequence[str], blind: Sequence[Row] = ()) -> Split:
    """`blind` is a second eval set that serves as the holdout. Rows that repeat one of its rows are left out."""

    def question(row: Row) -> tuple[object, ...]:
        return _fingerprint(row, fields), *sorted(row.expected)

    if taken := set(map(question, blind)):
        rows = [row for row in rows if question(row) not in taken]
    groups = grouped(rows, fields)
    if blind:
        return Split(groups, grouped(blind, fields))
    sealed = min(MOST_GROUPS, round(SEALED_SHARE * len(groups))) if len(groups) >= FEWEST_TO_SEAL else 0
    return Split(groups[sealed:], groups[:sealed])

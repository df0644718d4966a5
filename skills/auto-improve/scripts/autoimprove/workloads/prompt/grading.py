"""What counts as right, and by how much: the scorer and the weight of each field."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import msgspec

from autoimprove.errors import Misuse
from autoimprove.models import Reply
from autoimprove.workloads.prompt.examples import EvalSet, Row, named
from autoimprove.workloads.prompt.scorers import Scorer

Value = TypeVar("Value")


class Graded(msgspec.Struct):
    row: Row
    reply: Reply  # its `text` is whole
    got: dict[str, Any]  # the expected fields that the reply has
    marks: dict[str, float]
    error: str  # why the reply was unusable, if it was
    cached: bool
    usd: float  # what the reply and its rubrics cost when they were new
    reasons: dict[str, str] = {}  # by field, where a rubric or the user's scorer said why


class Scheme:
    def __init__(self, examples: EvalSet, weights: Mapping[str, float], scorers: Mapping[str, str]) -> None:
        self.fields = examples.fields
        weights, scorers = self._by_field(weights, "weight"), self._by_field(scorers, "scorer")
        self.weights = {field: weights.get(field, 0.0) if weights else 1.0 for field in self.fields}
        if not all(0 <= weight < math.inf for weight in self.weights.values()):
            raise Misuse("a weight must be a number, zero or more", "for example action=0.6,category=0.4")
        self.scorers = {field: Scorer.parse(scorers.get(field, "exact")) for field in self.fields}
        for row in examples.rows:
            for field, expected in row.expected.items():
                self.scorers[field].check(expected, row.place)
        counts = Counter(field for row in examples.rows for field in row.expected)
        # A field's weight is spread over the rows that have it, so that rows add up to the weighted mean of fields.
        self._shares = {field: self.weights[field] / count for field, count in counts.items()}
        if not any(self._shares.values()):
            raise Misuse("every field that has values weighs 0, so there is nothing to compare", "raise a weight")

    def _by_field(self, given: Mapping[str, Value], what: str) -> dict[str, Value]:
        found = {}
        for name, value in given.items():
            if not (field := named(name, self.fields)):
                raise Misuse(f"unknown field `{name}` in a {what}", f"use these: {', '.join(self.fields)}")
            found[field] = value
        return found

    def counted(self, rows: Sequence[Row]) -> list[Row]:
        return [row for row in rows if self.mass(row)]

    def mass(self, row: Row) -> float:
        return sum(self._shares[field] for field in row.expected)

    def points(self, graded: Graded) -> float:
        return sum(self._shares[field] * mark for field, mark in graded.marks.items())

    def score(self, results: Sequence[Graded]) -> float:
        return sum(map(self.points, results)) / sum(self.mass(graded.row) for graded in results)

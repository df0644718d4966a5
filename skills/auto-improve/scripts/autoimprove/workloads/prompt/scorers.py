"""How one field of a reply is compared with its expected value. Each scorer gives 0 to 1, and ignores letter case."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple, Self

from autoimprove.errors import Failure, Misuse
from autoimprove.workloads.prompt.examples import as_text

FORMS = "exact, contains, regex, set, f1, number:0.5, number:5%, rubric or rubric:QUESTION"
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?"
UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"  # Thai, Japanese and Chinese, where a character stands in for a word
WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def folded(value: object) -> str:
    return " ".join(unicodedata.normalize("NFC", as_text(value)).casefold().split())


def words(value: object) -> list[str]:
    return WORD.findall(folded(value))


def _typed(value: Any) -> Any:
    """What a string spells, since a CSV cell or a model may give "3" for 3."""
    try:
        return json.loads(folded(value)) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def same(expected: Any, got: Any) -> bool:
    if isinstance(expected, str) and isinstance(got, str):
        return folded(expected) == folded(got)
    expected, got = _typed(expected), _typed(got)
    if isinstance(expected, list) and isinstance(got, list):
        return len(expected) == len(got) and all(map(same, expected, got))
    if isinstance(expected, dict) and isinstance(got, dict):
        expected, got = ({folded(key): value for key, value in side.items()} for side in (expected, got))
        return expected.keys() == got.keys() and all(same(value, got[key]) for key, value in expected.items())
    return isinstance(expected, bool) == isinstance(got, bool) and bool(expected == got)


def _items(value: Any) -> list[Any]:
    return items if isinstance(items := _typed(value), list) else [value]


def _same_set(expected: Any, got: Any) -> bool:
    wanted, given = _items(expected), _items(got)
    return _all_among(wanted, given) and _all_among(given, wanted)


def _all_among(items: list[Any], others: list[Any]) -> bool:
    return all(any(same(item, other) for other in others) for item in items)


def _f1(expected: Any, got: Any) -> float:
    wanted, given = Counter(words(expected)), Counter(words(got))
    return 2 * (wanted & given).total() / (wanted.total() + given.total()) if wanted else same(expected, got)


def _number(value: Any) -> Decimal | None:
    return Decimal(folded(value)) if re.fullmatch(NUMBER, folded(value)) else None


COMPARISONS: dict[str, Callable[[Any, Any], float]] = {
    "exact": same,
    "set": _same_set,
    "f1": _f1,
    "contains": lambda expected, got: all(folded(part) in folded(got) for part in _items(expected)),
    "regex": lambda expected, got: bool(re.search(as_text(expected), as_text(got), re.IGNORECASE)),
}


class Scorer(NamedTuple):
    kind: str = "exact"
    argument: str = ""

    @classmethod
    def parse(cls, form: str) -> Self:
        kind, _, argument = (part.strip() for part in form.partition(":"))
        tolerance = kind == "number" and re.fullmatch(rf"((?!-){NUMBER}%?)?", argument)
        if not (tolerance or kind == "rubric" or (kind in COMPARISONS and not argument)):
            raise Misuse(f"`{form}` is not a scorer", f"use {FORMS}")
        return cls(kind, argument)

    def check(self, expected: Any, place: str) -> None:
        """Refuse an expected value that no reply could match, or that every reply would."""
        try:
            if self.kind == "number" and expected is not None and _number(expected) is None:
                raise ValueError("it is not a number")
            if self.kind in ("contains", "regex") and self.score(expected, ""):
                raise ValueError("an empty answer would match it")
        except (ValueError, re.error) as error:
            raise Failure(f"{place}: `{self.kind}` cannot use {expected!r}: {error}", "mend that value") from None

    def score(self, expected: Any, got: Any) -> float:
        """For every kind but a rubric, which takes a model."""
        if expected is None or got is None:
            return float(same(expected, got))
        if self.kind != "number":
            return float(COMPARISONS[self.kind](expected, got))
        wanted, given = _number(expected), _number(got)
        if wanted is None or given is None:
            return 0.0
        tolerance = Decimal(self.argument.rstrip("%") or 0)
        if self.argument.endswith("%"):
            tolerance *= abs(wanted) / 100
        return float(abs(given - wanted) <= tolerance)

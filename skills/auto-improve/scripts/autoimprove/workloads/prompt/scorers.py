"""How one field of a reply is compared with its expected value. Each scorer gives 0 to 1, and ignores letter case."""

import itertools
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple, Self

from autoimprove.brief.prompt import is_reference
from autoimprove.errors import Failure, Misuse
from autoimprove.workloads.prompt.examples import as_text

FORMS = "exact, contains, regex, set, f1, number:0.5, number:5%, rubric, rubric:QUESTION or FILE:NAME"
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?"
AMOUNT = re.compile(rf"([-+]?)([$€£¥₹]?) ?([-+]?[1-9]\d{{0,2}}(?:,\d{{3}})+(?:\.\d+)?|{NUMBER}) ?([$€£¥₹]?)")
UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"  # Thai, Japanese and Chinese, where a character stands in for a word
WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
# Full-width letters and digits, curly quotes and the minus sign, as plain ASCII.
PLAIN = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans("\u2018\u2019\u201c\u201d\u2212", "''\"\"-")
SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|NULL|NUM|REF|VALUE)!)")


def folded(value: object) -> str:
    return " ".join(unicodedata.normalize("NFC", as_text(value)).casefold().translate(PLAIN).split())


def words(value: object) -> list[str]:
    return WORD.findall(folded(value))


def _typed(value: Any) -> Any:
    """What a string spells, since a CSV cell or a model may give "3" for 3."""
    try:
        return json.loads(" ".join(value.casefold().split())) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


class Amount(NamedTuple):
    value: Decimal
    currency: str
    is_dressed: bool  # with a currency or thousands, so surely a number and not a code such as 007

    def is_within(self, tolerance: Decimal, other: "Amount") -> bool:
        return len({self.currency, other.currency} - {""}) < 2 and abs(self.value - other.value) <= tolerance


def _amount(value: Any) -> Amount | None:
    if not (match := AMOUNT.fullmatch(folded(value))):
        return None
    sign, before, digits, after = match.groups()
    number = Decimal(digits.replace(",", ""))
    return Amount(
        number.copy_negate() if sign == "-" else number, before + after, bool(before or after or "," in digits)
    )


def same(expected: Any, got: Any) -> bool:
    if (wanted := _amount(expected)) and (given := _amount(got)) and (wanted.is_dressed or given.is_dressed):
        return wanted.is_within(Decimal(0), given)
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


def _listed(value: Any) -> list[Any]:
    """A cell or a plain reply lists its items as `a, b`."""
    if not isinstance(value, str) or isinstance(_typed(value), list):
        return _items(value)
    return [item.strip() for item in re.split(r"[,;\n]", value) if item.strip()]


def _same_set(expected: Any, got: Any) -> bool:
    """Unsplit too, since an item may hold a comma."""
    readings = itertools.product((_items(expected), _listed(expected)), (_items(got), _listed(got)))
    return any(_all_among(wanted, given) and _all_among(given, wanted) for wanted, given in readings)


def _exact(expected: Any, got: Any) -> bool:
    """A cell has no better way than `a, b` to hold a list."""
    is_cell = isinstance(expected, str) and not isinstance(_typed(expected), list)
    return _same_set(expected, got) if is_cell and isinstance(got, list) else same(expected, got)


def _all_among(items: list[Any], others: list[Any]) -> bool:
    return all(any(same(item, other) for other in others) for item in items)


def _f1(expected: Any, got: Any) -> float:
    wanted, given = Counter(words(expected)), Counter(words(got))
    return 2 * (wanted & given).total() / (wanted.total() + given.total()) if wanted else same(expected, got)


COMPARISONS: dict[str, Callable[[Any, Any], float]] = {
    "exact": _exact,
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
        if is_reference(form.strip()):
            return cls("function", form.strip())
        kind, _, argument = (part.strip() for part in form.partition(":"))
        tolerance = kind == "number" and re.fullmatch(rf"((?!-){NUMBER}%?)?", argument)
        if not (tolerance or kind == "rubric" or (kind in COMPARISONS and not argument)):
            raise Misuse(f"`{form}` is not a scorer", f"use {FORMS}")
        return cls(kind, argument)

    def check(self, expected: Any, place: str) -> None:
        """Refuse an expected value that no reply could match, or that every reply would."""
        try:
            if SPREADSHEET_ERROR.fullmatch(as_text(expected)):
                raise ValueError("it is a spreadsheet's error")
            if self.kind == "number" and expected is not None and _amount(expected) is None:
                raise ValueError("it is not a number such as 1200.5, 1,200.50 or $12")
            if self.kind in ("contains", "regex") and self.score(expected, ""):
                raise ValueError("an empty answer would match it")
        except (ValueError, re.error) as error:
            raise Failure(f"{place}: `{self.kind}` cannot use {expected!r}: {error}", "mend that value") from None

    def takes_object(self, expected: Any) -> bool:
        """Whether a reply's whole JSON object can be the answer for this one field."""
        return self.kind in ("function", "rubric") or isinstance(_typed(expected), dict)

    def score(self, expected: Any, got: Any) -> float:
        """For every kind but those in markers.py."""
        if expected is None or got is None:
            return float(same(expected, got))
        if self.kind != "number":
            return float(COMPARISONS[self.kind](expected, got))
        wanted, given = _amount(expected), _amount(got)
        if wanted is None or given is None:
            return 0.0
        tolerance = Decimal(self.argument.rstrip("%") or 0)
        if self.argument.endswith("%"):
            tolerance *= abs(wanted.value) / 100
        return float(wanted.is_within(tolerance, given))

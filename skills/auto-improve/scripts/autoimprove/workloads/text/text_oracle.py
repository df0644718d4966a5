"""The oracles that need only the target's own text."""

import re
import unicodedata

from autoimprove.brief import Brief, Oracle
from autoimprove.errors import Rejected
from autoimprove.version import Version
from autoimprove.workloads.text import counts
from autoimprove.workloads.text.metrics import texts

QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def check(version: Version, oracle: Oracle) -> None:
    for name, state in version.files.items():
        if state.data is None:
            raise Rejected("incorrect", f"{name} was deleted")
    if oracle.must_keep or oracle.must_not:
        whole = _folded(version)
        faults = [f"lost {phrase!r}" for phrase in oracle.must_keep if not _pattern(phrase).search(whole)]
        faults += [f"contains {phrase!r}" for phrase in oracle.must_not if _pattern(phrase).search(whole)]
        if faults:
            raise Rejected("incorrect", "the text " + "; ".join(faults))


def check_form(candidate: Version, original: Version, brief: Brief) -> None:
    """It is still the kind of thing that the original was: Python that parses, or prose in sentences."""
    for name, state in candidate.files.items():
        parsed = counts.python_tree(name, original.files[name].data or b"")
        if parsed and not counts.python_tree(name, state.data or b""):
            raise Rejected("incorrect", f"{name} is no longer valid Python")
    phrases = brief.oracle.must_keep
    if phrases and (brief.metric.name in ("words", "grade") or all(map(counts.is_prose, original.files))):
        # Even a terse sentence has a word of its own for every two facts; a list of the facts has none.
        needed = min(len(phrases), _other_words(original, phrases)) / 2
        if _other_words(candidate, phrases) < needed:
            raise Rejected("incorrect", "the text is a bare list of the `must_keep` phrases; keep it in sentences")


def unprotected_facts(version: Version, phrases: list[str]) -> list[str]:
    """The addresses and numbers that no phrase covers."""
    fact = r"https?://[^\s<>)\]\"']*[\w/]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?<![\w.])[$\u20ac\u00a3]?\d+(?:[.,:/-]\d+)*(?:%|\b)"
    prose = re.sub(r"(?m)^\s*\d+[.)]\s", "", "\n".join(texts(version).values()))  # a list's numbering is no fact
    kept = _fold(" \0 ".join(phrases))
    return [found for found in dict.fromkeys(re.findall(fact, prose)) if not _pattern(found).search(kept)]


def _other_words(version: Version, phrases: list[str]) -> int:
    rest = _folded(version)
    for phrase in sorted(phrases, key=len, reverse=True):
        rest = _pattern(phrase).sub(" ", rest)
    return len(counts.words(rest))


def _folded(version: Version) -> str:
    return _fold("\n".join(texts(version).values()))


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(QUOTES).casefold().split())


def _pattern(phrase: str) -> re.Pattern[str]:
    """Whole words and whole numbers, so that "30 days" is in neither "130 days" nor "1.30 days"."""
    wanted = _fold(phrase)
    letter = rf"[^\W_{counts.IDEOGRAPHS}]"
    start = rf"(?<!{letter})" * bool(re.match(letter, wanted)) + r"(?<!\d[.,])" * wanted[:1].isdigit()
    end = rf"(?!{letter})" * bool(re.match(letter, wanted[-1:])) + r"(?![.,]\d)" * wanted[-1:].isdigit()
    return re.compile(start + re.escape(wanted) + end)

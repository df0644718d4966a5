"""Finds eval rows pasted into a prompt, which would raise its score and teach it nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence

from autoimprove.workloads.prompt.scorers import words
from autoimprove.workloads.prompt.split import Group
from autoimprove.workloads.prompt.template import Prompt

Phrase = tuple[str, ...]
SHORTEST, LONGEST = 4, 8  # words: a whole input of at least 4, or any 8 in a row from a longer one
COMMON = 3  # a phrase in this many different rows is a pattern, such as a footer, and may be named
TABLE_ROWS = 4  # shorter inputs count when this many stand on a line with their answers


def _runs(tokens: Sequence[str], length: int) -> Iterator[Phrase]:
    return zip(*(tokens[start:] for start in range(length)), strict=False)


def _phrases(text: str) -> set[Phrase]:
    tokens = words(text)
    return {run for length in range(1, LONGEST + 1) for run in _runs(tokens, length)}


def copied(candidate: Prompt, original: Prompt, groups: Sequence[Group]) -> str:
    """The candidate's own words that come from rows, or nothing. What the original held is the user's choice."""
    text = candidate.text
    added = _phrases(text) - _phrases(original.text)
    lines = [_phrases(line) for line in text.splitlines()]
    sources: Counter[Phrase] = Counter()
    with_answer: set[Phrase] = set()
    for group in groups:
        found: set[Phrase] = set()
        for row in group:
            for tokens in map(words, row.inputs.values()):
                found |= added.intersection(_runs(tokens, min(len(tokens), LONGEST)))
        sources.update(found)
        answers = {tuple(words(value)[:LONGEST]) for row in group for value in row.expected.values()}
        with_answer |= {phrase for phrase in found - answers if any(phrase in on and answers & on for on in lines)}
    rare = sorted(phrase for phrase, count in sources.items() if count < COMMON)
    table = [phrase for phrase in rare if phrase in with_answer]
    evidence = [phrase for phrase in rare if len(phrase) >= SHORTEST]
    if not evidence and len(table) >= TABLE_ROWS:
        evidence = table
    return ", ".join(f'"{" ".join(phrase)}"' for phrase in evidence[:2])

"""How two texts differ, down to the word, so that a timestamp can be left out and the rest of its line compared."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator

from autoimprove.workloads.compare.differences import (
    TIMESTAMP,
    UUID,
    Difference,
    Path,
    close_enough,
    last_name,
    number_kind,
    pairing,
    reordering,
    word_kind,
)

NUMBER = r"\d++(?:\.\d++)?(?:[eE][-+]?\d++)?"  # possessive, or a long number would take quadratic time
UNIT = r" ?(?:[mnuµ]?s|secs?|seconds?|[kKMG]i?B|\w{0,12}/s)\b"
URL_SAFE_ID = r"(?=[\w-]{0,40}[A-Z])(?=[\w-]{0,40}[a-z])[\w-]{20,}"
WORD = re.compile(rf"({UUID}|{TIMESTAMP}|{URL_SAFE_ID}|{NUMBER}{UNIT}|{NUMBER}\b|\w+)")
DECIMAL = re.compile(r"([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)")
LONGEST_NUMBER = 60  # characters; longer ones are compared as words
# How runtimes begin to report a failure that the program did not handle.
STACK_TRACE = re.compile(r"^Traceback \(most|panicked at|^panic: |^\s+at .+:\d+|Segmentation fault|^Exception in", re.M)


def tidy_log(text: str, targets: Iterable[str]) -> str:
    """Standard error, less what any edit changes: stack traces, line numbers, and how often progress was redrawn."""
    if trace := STACK_TRACE.search(text):
        source_line = re.search(r"^.+:\d+\n.*\n\s*\^", text, re.M)  # Node shows it before the error
        text = text[: min(trace.start(), (source_line or trace).start())].rpartition("\n")[0]
    text = re.sub(r"^.*\r(?!\n)", "", text, flags=re.M)
    text = re.sub(r"^.+:\d+: (\w*Warning: .*\n)(  .*\n)?", r"\1", text, flags=re.M)  # Python quotes the source
    names = "|".join(re.escape(os.path.basename(name)) for name in targets)
    return re.sub(rf"\b({names})(:\d+)+", r"\1", text)


def differences(expected: str, actual: str, tolerance: float | None, path: Path) -> Iterator[Difference]:
    ours, theirs = expected.split("\n"), actual.split("\n")
    if len(ours) == len(theirs) == 1 and path[0] != "files":
        yield from _in_line(expected, actual, tolerance, path)
        return
    unlike = [
        (index, left, right)
        for index, (left, right) in enumerate(itertools.zip_longest(ours, theirs))
        if left != right and not _same_numbers(left, right, tolerance)
    ]
    if len(ours) != len(theirs):
        index, left, right = unlike[0]
        yield Difference((*path, f", line {index + 1}"), "lines", left, right)
        return
    if len(unlike) > 1 and (places := pairing(ours, theirs)):
        yield from reordering(path, places, *unlike[0][1:])
        unlike = [(index, line, theirs[places[index]]) for index, line in enumerate(ours)]
    for index, left, right in unlike:
        yield from _in_line(left, right, tolerance, (*path, f", line {index + 1}"))


def _in_line(expected: str, actual: str, tolerance: float | None, path: Path) -> Iterator[Difference]:
    if expected == actual or _same_numbers(expected, actual, tolerance):
        return
    ours, theirs = WORD.split(expected), WORD.split(actual)
    words, others = ours[1::2], theirs[1::2]
    if sorted(ours[::2]) == sorted(theirs[::2]) and words != others and sorted(words) == sorted(others):
        yield from reordering(path, pairing(words, others) or [], expected, actual)
    elif list(map(_squeezed, ours[::2])) != list(map(_squeezed, theirs[::2])) or words == others:
        yield Difference(path, "value", expected, actual)
    else:
        label = ""
        for index, (left, right) in enumerate(zip(words, others, strict=True)):
            if left != right:
                kind = _kind(left, right, label or last_name(path))
                yield Difference((*path, f"\0{index}"), kind, expected, actual, label)
            elif left.replace("_", "").isalpha():
                label = left


def _squeezed(gap: str) -> str:
    """A number of another width changes the padding around it."""
    return re.sub(" +", " ", gap)


def _kind(expected: str, actual: str, label: str) -> str:
    pair = expected, actual
    if all(re.fullmatch(NUMBER + UNIT, word) for word in pair):
        return "measurement"
    if all(len(word) < LONGEST_NUMBER and re.fullmatch(NUMBER, word) for word in pair):
        kind = number_kind(_number(expected), _number(actual), label)
        if kind != "value" or "." in expected:  # hexadecimal digits may happen to spell a number
            return kind
    return word_kind(expected, actual)


def _number(text: str) -> float:
    return int(text) if text.isdigit() else float(text)


def _same_numbers(left: str | None, right: str | None, tolerance: float | None) -> bool:
    if tolerance is None or left is None or right is None:
        return False
    ours, theirs = DECIMAL.split(left), DECIMAL.split(right)
    return ours[::2] == theirs[::2] and all(
        a == b if re.fullmatch(r"[-+\d]+", a + b) else close_enough(float(a), float(b), tolerance)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )

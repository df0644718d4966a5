"""The metrics that need only the target's own text."""

import re

from autoimprove.errors import Failure, Rejected
from autoimprove.files import decode
from autoimprove.version import Version
from autoimprove.workloads.text import counts

LINE_END = re.compile(r"\r\n?")


def measure(metric: str, version: Version) -> float:
    if metric == "bytes":
        return sum(len(state.data or b"") for state in version.files.values())
    files = texts(version)
    if metric == "lines":
        return sum(counts.lines(*file) for file in files.items())
    if metric == "complexity":
        return 1 + sum(counts.decisions(*file) for file in files.items())
    if metric == "tokens":
        return sum(map(counts.tokens, files.values()))
    whole = "\n\n".join(files.values())
    value = len(counts.words(whole)) if metric == "words" else counts.grade(whole)
    if value is None:
        raise Rejected("incorrect", "the text has no words, so it has no grade")
    return value


def texts(version: Version) -> dict[str, str]:
    try:
        return {name: LINE_END.sub("\n", decode(state.data or b"", name)) for name, state in version.files.items()}
    except Failure as failure:
        raise Rejected("incorrect", failure.message) from None

"""The metrics that need only the target's own text."""

import re

from autoimprove.errors import Failure, NotReady, Problem, Rejected
from autoimprove.files import decode
from autoimprove.state import State
from autoimprove.version import Version
from autoimprove.wording import listing
from autoimprove.workloads.text import counts

LINE_END = re.compile(r"\r\n?")


def measure(metric: str, version: Version) -> float:
    value = _count(metric, version)
    if (
        metric == "complexity"
        and value == 1
        and all(counts.decisions(*file) is None for file in texts(version).items())
    ):
        where = listing(list(version.files))
        raise NotReady([Problem("metric", f"complexity cannot be counted in {where}", "use `lines` or `bytes`")])
    return value


def measure_from(original: Version, state: State, metric: str, version: Version) -> float:
    """The same number as `measure`, but of a folder only the files that differ from the original are read."""
    if metric == "grade" or len(original.files) == 1:
        return measure(metric, version)
    totals, changed = state.table("original_totals", float), original.changed(version)
    if (total := totals.get(metric)) is None:
        total = totals[metric] = measure(metric, original)
    old, new = (Version({name: side.state(name) for name in changed}) for side in (original, version))
    return total - _count(metric, old) + _count(metric, new)


def _count(metric: str, version: Version) -> float:
    if metric == "bytes":
        return sum(len(state.data or b"") for state in version.files.values())
    files = texts(version)
    if metric == "lines":
        return sum(counts.lines(*file) for file in files.items())
    if metric == "complexity":
        return 1 + sum(counts.decisions(*file) or 0 for file in files.items())
    if metric == "nodes":
        from autoimprove.workloads.text import nodes

        return sum(nodes.count(*file) for file in files.items())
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

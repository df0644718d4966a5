"""Metrics and oracles that need only the target's own text."""

import re

from autoimprove import extras
from autoimprove.brief import Oracle
from autoimprove.errors import Failure
from autoimprove.files import decode
from autoimprove.judges.base import Rejected
from autoimprove.version import Version


def measure(metric: str, version: Version) -> float:
    if metric == "bytes":
        return sum(len(state.data or b"") for state in version.files.values())
    texts = _texts(version)
    whole = "\n".join(texts.values())
    if metric == "lines":
        return sum(bool(line.strip()) for line in re.split(r"\r\n?|\n", whole))
    if metric == "words":
        return len(whole.split())
    extras.need("metrics")
    import lizard

    analyses = [lizard.analyze_file.analyze_source_code(name, code) for name, code in texts.items()]
    return sum(function.cyclomatic_complexity for analysis in analyses for function in analysis.function_list)


def check(version: Version, oracle: Oracle) -> None:
    for name, state in version.files.items():
        if state.data is None:
            raise Rejected("incorrect", f"{name} was deleted")
    if oracle.must_keep or oracle.must_not:
        whole = _fold("\n".join(_texts(version).values()))
        faults = [f"lost {phrase!r}" for phrase in oracle.must_keep if not _holds(whole, phrase)]
        faults += [f"contains {phrase!r}" for phrase in oracle.must_not if _holds(whole, phrase)]
        if faults:
            raise Rejected("incorrect", "the text " + "; ".join(faults))


def _texts(version: Version) -> dict[str, str]:
    try:
        return {name: decode(state.data or b"", name) for name, state in version.files.items()}
    except Failure as failure:
        raise Rejected("incorrect", failure.message) from None


def _fold(text: str) -> str:
    return " ".join(text.casefold().split())


def _holds(folded: str, phrase: str) -> bool:
    """As whole words, so that "30 days" is not found in "130 days"."""
    wanted = _fold(phrase)
    start, end = (r"\b" if re.match(r"[a-z0-9]", edge) else "" for edge in (wanted[:1], wanted[-1:]))
    return re.search(start + re.escape(wanted) + end, folded, re.ASCII) is not None

"""Tell a try that it changed lines which the audit saw nothing reach."""

import difflib
import itertools
from collections.abc import Iterable

from autoimprove.run.records import Try
from autoimprove.run.session import Session
from autoimprove.state import Cell, State
from autoimprove.version import Version
from autoimprove.wording import listing


def unreached_lines(state: State) -> Cell[dict[str, list[int]]]:
    """The original's, for each target."""
    return state.cell("unreached_lines", dict[str, list[int]], {})


def describe(lines: dict[str, list[int]]) -> str:
    return "; ".join(
        f"{name} line{'s' * (len(found) > 1)} {listing(_spans(found), 8)}" for name, found in lines.items()
    )


def _spans(numbers: Iterable[int]) -> list[str]:
    runs = [[n for _, n in run] for _, run in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]


def warn(session: Session, made: Try) -> None:
    """Warn of a keep that changed lines which the judge never ran."""
    unreached = unreached_lines(session.store.state).get()
    if not unreached or not made.verdict.keep:
        return
    incumbent, candidate = map(session.store.version, (made.incumbent, made.candidate))
    changed = {
        name: sorted(
            set(lines) & _altered(name, session.original, candidate) - _altered(name, session.original, incumbent)
        )
        for name, lines in unreached.items()
    }
    if changed := {name: lines for name, lines in changed.items() if lines}:
        made.verdict.notes.append(
            f"it changed code that no input reached, so review it: the original's {describe(changed)}"
        )


def _altered(name: str, original: Version, later: Version) -> set[int]:
    """The original's lines that were edited or removed. A new indent alone is no edit."""
    old, new = ([line.strip() for line in (v.files[name].data or b"").splitlines()] for v in (original, later))
    steps = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    edited = (at for step, start, end, *_ in steps if step != "equal" for at in range(start, end))
    return {at + 1 for at in edited if old[at] and not old[at].startswith(b"#")}

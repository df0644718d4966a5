"""Each change of the result, with its share of the gain and its lines."""

from autoimprove.report import figures
from autoimprove.report.markdown import prose, table
from autoimprove.run.records import Change
from autoimprove.wording import listing

METHOD = (
    "A share is what that change gained on top of those above it, so it is rough and depends on their order. "
    "Line numbers are the result's."
)


def size(change: Change) -> str:
    return f"+{change.added} -{change.removed}"


def places(change: Change) -> str:
    """A file has no line numbers if the change only deleted there."""
    if change.added and not any(change.lines.values()):
        return "rewritten by a later change"
    files = []
    for name, ranges in change.lines.items():
        numbers = listing([str(first) if first == last else f"{first}-{last}" for first, last in ranges])
        files.append(f"{name}:{numbers}" if numbers else name)
    return listing(files)


def lines(changes: list[Change]) -> list[str]:
    """One change has all the gain, which goes without saying."""
    rows = [f"    {c.share:>4.0%}  {size(c):9}  {figures.one_line(c.note, 60)}  ({places(c)})" for c in changes]
    return ["  each change's share of the gain, and its lines:", *rows] if len(rows) > 1 else []


def markdown(changes: list[Change]) -> str:
    if len(changes) == 1:
        return prose(f"{figures.one_line(changes[0].note)} ({size(changes[0])} lines, {places(changes[0])})")
    rows = [[c.note, f"{c.share:.0%}", size(c), places(c)] for c in changes]
    return f"{table(['Change', 'Share of the gain', 'Lines', 'Where'], rows)}\n\n{METHOD}"

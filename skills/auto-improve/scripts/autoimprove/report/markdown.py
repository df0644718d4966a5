"""Markdown in which users' text stays text."""

import re

from autoimprove.report import figures


def literal(text: str) -> str:
    return _escaped(figures.one_line(text))


def _escaped(text: str) -> str:
    """A backslash does not stop GitHub from calling whoever an @name belongs to, but code does."""
    return re.sub(r"(?<!\w)@[A-Za-z0-9]+", r"`\g<0>`", re.sub(r"([\\`*_\[\]<>|&~#!$])", r"\\\1", text))


def code(text: str) -> str:
    line = figures.one_line(text)
    ticks = _ticks(line, fewest=1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def fenced(text: str, language: str = "text") -> str:
    ticks = _ticks(text, fewest=3)
    return f"{ticks}{language}\n{text.rstrip()}\n{ticks}"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall(r"`+", text))])


def prose(text: str) -> str:
    """As `literal`, but what stands in backticks is shown as code, and further lines as a block."""
    first, _, rest = text.partition("\n")
    parts = re.split(r"`([^`]+)`", figures.one_line(first))
    line = "".join(code(part) if index % 2 else _escaped(part) for index, part in enumerate(parts))
    return f"{line}\n{fenced(rest)}" if rest else line


def bullets(items: list[str]) -> str:
    return "\n".join(f"- {figures.indented(item).lstrip()}" for item in items)


def table(head: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(literal, row))} |" for row in [head, ["---"] * len(head), *rows])

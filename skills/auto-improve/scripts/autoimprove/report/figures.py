"""Numbers and users' text, written the same way everywhere."""

import re
from typing import Any, NamedTuple

from autoimprove.brief import Metric
from autoimprove.judges.base import Verdict

LARGE_SPEED_UP = 1.5
ACCURACY = r"(?i)(?<![a-z])(acc|accuracy|f1|precision|recall|auc)(?![a-z])"


class View(NamedTuple):
    """A command's result in its two forms."""

    data: dict[str, Any]
    text: str


def seconds(value: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if value >= size * 0.9995:
            return f"{value / size:.3g} {unit}" if value < 999 else f"{value:.0f} s"
    return f"{value * 1e9:.3g} ns"


def amount(value: float | None, metric: Metric) -> str:
    if value is None:
        return "-"
    if metric.name == "time":
        return seconds(value)
    if metric.name == "memory":
        return f"{value / 2**20:.1f} MB"
    return f"{value:,.0f}" if value == int(value) else f"{value:.5g}"


def gain(verdict: Verdict) -> str:
    if verdict.gain is None:
        return "-"
    low, high = verdict.interval or (verdict.gain, verdict.gain)
    return f"{verdict.gain:+.1%}" + (f" [{low:+.1%}, {high:+.1%}]" if low != high else "")


def change(verdict: Verdict, metric: Metric) -> str:
    values = f"{amount(verdict.before, metric)} -> {amount(verdict.after, metric)}"
    return f"{metric.label} {values}, gain {gain(verdict)}{in_usual_terms(verdict, metric)}"


def in_usual_terms(verdict: Verdict, metric: Metric) -> str:
    """A percentage hides the size of a large speed-up, and misleads on a number that is a percentage itself."""
    before, after = verdict.before, verdict.after
    if not before or not after:
        return ""
    if metric.name == "time" and before >= LARGE_SPEED_UP * after:
        ratio = before / after
        return f" ({ratio:,.{1 if ratio < 100 else 0}f}x as fast)"
    if re.search(ACCURACY, metric.printed) and 0 < min(before, after) <= max(before, after) <= 100:
        scale = 100 if max(before, after) <= 1 else 1
        return f" ({(after - before) * scale:+.1f} points)"
    return ""


def one_line(text: str, width: int = 10_000) -> str:
    """With no line breaks, tabs or terminal controls."""
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    return line if len(line) <= width else f"{line[: width - 3]}..."


def indented(text: str) -> str:
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.split("\n"))
    return "\n".join(f"  {line}" for line in lines)

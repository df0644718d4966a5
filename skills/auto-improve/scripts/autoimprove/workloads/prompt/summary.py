"""Results as data and as text: the score, the failures, the confusions, and two prompts side by side."""

import json
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from autoimprove.models import Wallet
from autoimprove.stats import examples as stats
from autoimprove.stats.estimate import Pair
from autoimprove.wording import listing
from autoimprove.workloads.prompt.examples import Row, as_text
from autoimprove.workloads.prompt.grading import Graded, Scheme
from autoimprove.workloads.prompt.scorers import folded
from autoimprove.workloads.prompt.split import Group

CONFUSIONS_SHOWN = 5


def short(value: object, width: int = 60) -> str:
    """On one line and without control characters, so that data cannot pass for a line of the result."""
    text = " ".join("".join(c if c.isprintable() else " " for c in as_text(value)[: 4 * width]).split())
    return text if len(text) <= width else f"{text[: width - 3]}..."


def label(row: Row, width: int = 100) -> str:
    return short(f"{row.place} {' | '.join(map(as_text, row.inputs.values()))}", width)


def failures(results: Iterable[Graded], scheme: Scheme) -> list[Graded]:
    return [graded for graded in results if scheme.points(graded) < scheme.mass(graded.row) * (1 - 1e-9)]


def misses(graded: Graded, width: int = 60) -> list[tuple[str, str, str]]:
    """The field, what was expected, and what came."""
    absent = f"({graded.error or 'no such key'})"
    return [
        (field, short(graded.row.expected[field], width), short(graded.got.get(field, absent), width))
        for field, mark in graded.marks.items()
        if mark < 1
    ]


def confusions(results: Iterable[Graded]) -> list[dict[str, Any]]:
    counts: Counter[str] = Counter()
    spelled = {}
    for miss in (miss for graded in results for miss in misses(graded)):
        counts[folded(miss)] += 1
        spelled[folded(miss)] = dict(zip(("field", "expected", "got"), miss, strict=True))
    return [{**spelled[miss], "count": count} for miss, count in counts.most_common(CONFUSIONS_SHOWN)]


def describe_confusion(confusion: dict[str, Any]) -> str:
    return "{count} x {field}: expected {expected}, got {got}".format_map(confusion)


def describe_failure(graded: Graded, width: int = 100) -> str:
    lines = [f"{field}: expected {expected}, got {got}" for field, expected, got in misses(graded, width)]
    lines += [f"why: {short(reason, 3 * width)}" for reason in _reasons(graded).values()]
    if graded.reply.text and len(graded.got) < len(graded.marks):
        lines.append(f"reply: {short(graded.reply.text, width)}")
    return "\n    ".join([f"  {label(graded.row, width)}", *lines])


def whole_failure(graded: Graded) -> str:
    """For a proposer, which cannot mend what it cannot see."""
    lines = [f"input {short(name)}: {_quoted(value)}" for name, value in graded.row.inputs.items()]
    lines.append(f"reply: {_quoted(graded.reply.text)}" + (f" ({graded.error})" if graded.error else ""))
    missed = {field: graded.row.expected[field] for field, mark in graded.marks.items() if mark < 1}
    lines += [f"expected {short(field)}: {_quoted(value)}" for field, value in missed.items()]
    lines += [f"why {short(field)} is wrong: {_quoted(reason)}" for field, reason in _reasons(graded).items()]
    return "\n    ".join([f"  {short(graded.row.place, 200)}", *lines])


def _reasons(graded: Graded) -> dict[str, str]:
    return {field: reason for field, reason in graded.reasons.items() if graded.marks[field] < 1}


def _quoted(value: object) -> str:
    """As JSON on one line, so that nothing is lost and data cannot pass for a line of the result."""
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in json.dumps(value, ensure_ascii=False))


def cost(results: Iterable[Graded], wallet: Wallet) -> float | None:
    """What this command spent. A model with no known price stays unknown even when the cache answered."""
    return None if any(graded.reply.usd is None for graded in results) else wallet.usd


def dollars(usd: float | None) -> str:
    return "unknown" if usd is None else f"${usd:.4f}"


def summarise(results: Sequence[Graded], scheme: Scheme, wallet: Wallet) -> dict[str, Any]:
    score, failed = scheme.score(results), failures(results, scheme)
    marks = {field: [graded.marks[field] for graded in results if field in graded.marks] for field in scheme.fields}
    return {
        "score": score,
        "accuracy": {field: fmean(values) if values else 1.0 for field, values in marks.items()},
        "cost": cost(results, wallet),
        "latency_ms": round(1000 * fmean(graded.reply.seconds for graded in results)),
        "errors": sum(bool(graded.error) for graded in results),
        "total": len(results),
        "interval": stats.score_interval(score, [scheme.mass(graded.row) for graded in results]),
        "cached": sum(graded.cached for graded in results),
        "compared": {field: len(values) for field, values in marks.items()},
        "confusions": confusions(failed),
        "failures": [
            {"row": g.row.place, "inputs": g.row.inputs, "expected": g.row.expected, "got": g.got}
            | {"reply": g.reply.text, "error": g.error, "reasons": _reasons(g)}
            for g in failed
        ],
    }


def as_lines(summary: dict[str, Any], failed: Sequence[Graded], shown: int, to_study: bool = False) -> str:
    """Failures `to_study` are whole, and others each time."""
    lines = [
        f"score: {summary['score']:.2f}",
        *(f"{short(field)}_acc: {value:.2f}" for field, value in summary["accuracy"].items()),
        f"cost: {dollars(summary['cost'])}",
        *(f"{name}: {summary[name]}" for name in ("latency_ms", "errors", "total")),
        "interval: {:.2f} to {:.2f} (95%)".format(*summary["interval"]),
        f"cached: {summary['cached']}" + (" (--no-cache asks the model again)" if summary["cached"] else ""),
    ]
    if shown and failed:
        lines += ["confusions:", *(f"  {describe_confusion(confusion)}" for confusion in summary["confusions"])]
        chosen = random.sample(failed, min(shown, len(failed))) if to_study else failed[:shown]
        lines += [f"failures: {len(failed)}", *map(whole_failure if to_study else describe_failure, chosen)]
    return "\n".join(lines)


def paired(before: Sequence[Graded], after: Sequence[Graded], scheme: Scheme, sizes: Iterable[int] = ()) -> list[Pair]:
    """One pair for each run of `sizes` rows: duplicates are one piece of evidence."""
    pairs, start = [], 0
    for size in sizes or [1] * len(before):
        old, new = before[start : start + size], after[start : start + size]
        pairs.append(Pair(scheme.score(old), scheme.score(new), sum(scheme.mass(graded.row) for graded in old)))
        start += size
    return pairs


def moved(before: Sequence[Graded], after: Sequence[Graded], scheme: Scheme) -> dict[str, list[str]]:
    changes = [(scheme.points(new) - scheme.points(old), old.row) for old, new in zip(before, after, strict=True)]
    return {
        "fixed": [label(row) for change, row in changes if change > 1e-15],
        "broken": [label(row) for change, row in changes if change < -1e-15],
    }


def moved_rows(pairs: Sequence[Pair], groups: Sequence[Group]) -> dict[str, list[Row]]:
    """One row of each group. The pairs may be of the first groups only."""
    changes = list(zip(stats.differences(pairs), groups, strict=False))
    return {
        "fixed": [group[0] for change, group in changes if change > 0],
        "broken": [group[0] for change, group in changes if change < 0],
    }


def final_notes(pairs: Sequence[Pair], groups: Sequence[Group], are_sealed: bool) -> list[str]:
    rows = "sealed rows" if are_sealed else "rows, which chose the edits and so flatter them"
    notes = [f"{describe_change(pairs, with_interval=are_sealed)} on {len(pairs)} {rows}"]
    for name, changed in moved_rows(pairs, groups).items():
        places = listing(sorted((row.place for row in changed), key=lambda place: (len(place), place)))
        notes.append(f"{name} {len(changed)}: {places}" if changed else f"{name} 0")
    return notes


def describe_change(pairs: Sequence[Pair], with_interval: bool = True) -> str:
    total = stats.estimate(pairs)
    interval = "; 95% interval {:+.2f} to {:+.2f}".format(*stats.change_interval(pairs)) if with_interval else ""
    return f"score {total.before:.2f} -> {total.after:.2f} ({total.after - total.before:+.2f}{interval})"

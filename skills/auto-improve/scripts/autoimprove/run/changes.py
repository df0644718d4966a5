"""The keeps of a run as a series of changes for a reviewer, each with its share of the gain and its lines."""

import difflib
import itertools
from collections import Counter
from typing import NamedTuple

from autoimprove.brief.schema import RUN_METRICS, Metric
from autoimprove.run.records import Change, Try
from autoimprove.run.store import Store
from autoimprove.stats.estimate import Pair
from autoimprove.version import Version


class Step(NamedTuple):
    tries: list[Try]
    before: Version
    after: Version
    values: list[Pair]  # the measurements that lead from one to the other


class Blame(NamedTuple):
    """Steps are named by their index."""

    writers: dict[str, list[int | None]]  # for each file at the end, the step that wrote each line
    added: Counter[int]
    removed: Counter[int]


def steps_of(store: Store, keeps: list[Try]) -> list[Step]:
    """A keep whose lines the next one rewrote cannot be reviewed apart from it, so the two are one step."""
    steps: list[Step] = []
    for made in keeps:
        values = Pair(made.verdict.before or 0.0, made.verdict.after or 0.0)
        step = Step([made], store.version(made.incumbent), store.version(made.candidate), [values])
        while steps and _rewrites(steps[-1], step):
            last = steps.pop()
            step = Step(last.tries + step.tries, last.before, step.after, last.values + step.values)
        steps.append(step)
    return steps


def _rewrites(first: Step, second: Step) -> bool:
    blame = _blame([first, second])
    return blame.added[0] > 0 and not any(0 in writers for writers in blame.writers.values())


def delivered(store: Store) -> list[Change]:
    """Those of a run that has shown a gain."""
    outcome = store.run.outcome
    if not outcome or outcome.outcome != "improved" or not store.run.targets:
        return []
    # A run that was ended by an older version has none stored.
    return outcome.changes or summarize(store, steps_of(store, keeps_in(store, outcome.version)))


def keeps_in(store: Store, version: str) -> list[Try]:
    """The keeps that are part of a version."""
    kept = store.kept()
    if version == store.run.incumbent:
        return kept
    last = max((made.number for made in kept if made.candidate == version), default=0)
    return [made for made in kept if made.number <= last]


def summarize(store: Store, steps: list[Step]) -> list[Change]:
    blame, shares = _blame(steps), _shares(steps, store.run.brief.metric)
    return [
        Change(
            tries=[made.number for made in step.tries],
            note="; ".join(filter(None, (note_of(store, made) for made in step.tries))),
            version=step.after.id,
            share=shares[index],
            added=blame.added[index],
            removed=blame.removed[index],
            lines={name: _ranges(blame.writers[name], index) for name in step.before.changed(step.after)},
        )
        for index, step in enumerate(steps)
    ]


def note_of(store: Store, made: Try) -> str:
    """That of a fix follows the note of the keep that it mends."""
    mended = store.try_numbered(made.fixes) if made.fixes else None
    return "; ".join(filter(None, [note_of(store, mended) if mended else "", made.note]))


def _shares(steps: list[Step], metric: Metric) -> list[float]:
    """Of what each step saved. The machine's speed drifts between measurements, so for timings only ratios count."""
    saved, level = [0.0] * len(steps), 1.0
    for index, step in enumerate(steps):
        for before, after, _ in step.values:
            if metric.name in RUN_METRICS and before:
                before, after = level, level * after / before
                level = after
            saved[index] += before - after if metric.better == "lower" else after - before
    gains = [max(0.0, amount) for amount in saved]
    return [amount / (sum(gains) or 1.0) for amount in gains]


def _blame(steps: list[Step]) -> Blame:
    blame = Blame({}, Counter(), Counter())
    for index, step in enumerate(steps):
        for name in step.before.changed(step.after):
            old, new = ((side.state(name).data or b"").splitlines(keepends=True) for side in (step.before, step.after))
            writers = blame.writers.setdefault(name, [None] * len(old))
            # From the end, so that the places of the edits still to come do not move.
            for kind, start, end, new_start, new_end in reversed(difflib.SequenceMatcher(None, old, new).get_opcodes()):
                if kind != "equal":
                    writers[start:end] = [index] * (new_end - new_start)
                    blame.added[index] += new_end - new_start
                    blame.removed[index] += end - start
    return blame


def _ranges(writers: list[int | None], index: int) -> list[tuple[int, int]]:
    runs = itertools.groupby(range(1, len(writers) + 1), key=lambda line: writers[line - 1])
    return [((lines := list(run))[0], lines[-1]) for writer, run in runs if writer == index]

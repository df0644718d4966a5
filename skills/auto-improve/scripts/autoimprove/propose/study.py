"""What a proposer, be it a model or an assistant, may see of a prompt run's eval set: the open rows."""

import itertools
import threading
from collections import Counter
from pathlib import Path

from autoimprove.run import runs
from autoimprove.run.session import Say, Session
from autoimprove.stats.repeats import look_sizes
from autoimprove.version import Version
from autoimprove.workloads.prompt import summary
from autoimprove.workloads.prompt.grading import Graded
from autoimprove.workloads.prompt.split import shuffled
from autoimprove.workloads.prompt.workload import MOST_STUDIED, PromptWorkload

FAILURES_SHOWN = 30
MOST_LETTERS = 60_000  # long rows are shown whole, so fewer of them


def open_run(start: Path, say: Say) -> PromptWorkload | None:
    """The prompt run that is under way here, if there is one."""
    store = runs.editing(start)
    if store and store.run.brief.is_prompt and not store.run.outcome:
        return PromptWorkload(Session(store, say).context())
    return None


class FailureReports:
    """Each goes on where the last one on that version stopped. Threads may share it."""

    def __init__(self, session: Session) -> None:
        self._session, self._lock = session, threading.Lock()
        self._shown = Counter[str]()  # by version

    def next(self, version: Version) -> str:
        with self._lock:
            prompts, start = PromptWorkload(self._session.context()), self._shown[version.id]
            results = _graded_until(start + FAILURES_SHOWN, prompts, version)
            failed = summary.failures(results, prompts.scheme)
            chosen = [failed[(start + place) % len(failed)] for place in range(min(FAILURES_SHOWN, len(failed)))]
            shown = _as_many_as_fit([summary.whole_failure(graded) for graded in chosen])
            self._shown[version.id] += len(shown)
        return "\n".join([*_preface(prompts, results, failed), *shown])


def _preface(prompts: PromptWorkload, results: list[Graded], failed: list[Graded]) -> list[str]:
    return [
        prompts.describe_format(),
        "Other rows prove the result, and a prompt that quotes rows is rejected: state the rule behind a failure.",
        f"{prompts.model.name} gets {len(failed)} of {len(results)} open rows wrong.",
        *map(summary.describe_confusion, summary.confusions(failed)),
    ]


def _graded_until(failures: int, prompts: PromptWorkload, version: Version) -> list[Graded]:
    """In the order in which the version was judged, so that the first replies are paid for already."""
    groups, prompt = shuffled(prompts.split.open, version)[:MOST_STUDIED], prompts.template(version)
    results: list[Graded] = []
    for start, end in itertools.pairwise([0, *look_sizes(len(groups))]):
        results += prompts.grade_open(prompt, [group[0] for group in groups[start:end]])
        if len(summary.failures(results, prompts.scheme)) >= failures:
            break
    return results


def _as_many_as_fit(texts: list[str]) -> list[str]:
    before = itertools.accumulate(map(len, texts), initial=0)
    return [text for text, used in zip(texts, before, strict=False) if used < MOST_LETTERS]

"""What a proposer, be it a model or an assistant, may see of a prompt run's eval set: the open rows."""

import itertools
from pathlib import Path

from autoimprove.run import runs
from autoimprove.run.session import Say, Session
from autoimprove.stats.repeats import look_sizes
from autoimprove.version import Version
from autoimprove.workloads.prompt import summary
from autoimprove.workloads.prompt.grading import Graded
from autoimprove.workloads.prompt.split import shuffled
from autoimprove.workloads.prompt.workload import MOST_STUDIED, PromptWorkload

FAILURES_SHOWN = 10
MOST_LETTERS = 60_000  # long rows are shown whole, so fewer of them


def open_run(start: Path, say: Say) -> PromptWorkload | None:
    """The prompt run that is under way here, if there is one."""
    store = runs.editing(start)
    if store and store.run.brief.is_prompt and not store.run.outcome:
        return PromptWorkload(Session(store, say).context())
    return None


def failure_report(session: Session, version: Version) -> str:
    prompts = PromptWorkload(session.context())
    results = _sample(prompts, version)
    failed = summary.failures(results, prompts.scheme)
    lines = [
        "The prompt has a `## System` and a `## User` section, and must make the model reply with a JSON object "
        f"with the keys: {', '.join(prompts.scheme.fields)}.",
        f"Inputs that it may use: {', '.join('{{' + name + '}}' for name in results[0].row.inputs)}.",
        "Other rows prove the result, and a prompt that quotes rows is rejected: state the rule behind a failure.",
        f"{prompts.model.name} gets {len(failed)} of {len(results)} sampled rows wrong.",
        *map(summary.describe_confusion, summary.confusions(failed)),
        *_as_many_as_fit([summary.whole_failure(graded) for graded in failed[:FAILURES_SHOWN]]),
    ]
    return "\n".join(lines)


def _sample(prompts: PromptWorkload, version: Version) -> list[Graded]:
    """Other open rows each time, until they hold enough failures to learn from."""
    groups, prompt, results = shuffled(prompts.split.open)[:MOST_STUDIED], prompts.template(version), list[Graded]()
    for start, end in itertools.pairwise([0, *look_sizes(len(groups))]):
        results += prompts.grade_open(prompt, [group[0] for group in groups[start:end]])
        if len(summary.failures(results, prompts.scheme)) >= FAILURES_SHOWN:
            break
    return results


def _as_many_as_fit(texts: list[str]) -> list[str]:
    before = itertools.accumulate(map(len, texts), initial=0)
    return [text for text, used in zip(texts, before, strict=False) if used < MOST_LETTERS]

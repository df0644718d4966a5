"""What a proposer, be it a model or an assistant, may see of a prompt run's eval set: the open rows."""

from pathlib import Path

from autoimprove.run import runs
from autoimprove.run.session import Say, Session
from autoimprove.version import Version
from autoimprove.workloads.prompt import summary
from autoimprove.workloads.prompt.workload import FAILURES_WANTED, PromptWorkload


def open_run(start: Path, say: Say) -> PromptWorkload | None:
    """The prompt run that is under way here, if there is one."""
    store = runs.editing(start)
    if store and store.run.brief.is_prompt and not store.run.outcome:
        return PromptWorkload(Session(store, say).context())
    return None


def failure_report(session: Session, version: Version) -> str:
    prompts = PromptWorkload(session.context())
    results = prompts.study(prompts.template(version))
    failed = summary.failures(results, prompts.scheme)
    lines = [
        "The prompt has a `## System` and a `## User` section, and must make the model reply with a JSON object "
        f"with the keys: {', '.join(prompts.scheme.fields)}.",
        f"Inputs that it may use: {', '.join('{{' + name + '}}' for name in results[0].row.inputs)}.",
        "Other rows decide what is kept, and a prompt that quotes rows is rejected: state the rule behind a failure.",
        f"{prompts.model.name} gets {len(failed)} of {len(results)} open rows wrong.",
        *map(summary.describe_confusion, summary.confusions(failed)),
        *(summary.describe_failure(graded, 600) for graded in failed[: 2 * FAILURES_WANTED]),
    ]
    return "\n".join(lines)

"""The result in words for a reviewer who has never heard of the run: a pull request's text, and commit messages."""

import re
import shlex

from autoimprove.brief.schema import FILE_METRICS
from autoimprove.files import digest_of_file, read_text
from autoimprove.redaction import redact
from autoimprove.report import evidence, figures, shares
from autoimprove.report.markdown import bullets, code, fenced, literal, prose
from autoimprove.run import commits
from autoimprove.run.changes import delivered
from autoimprove.run.store import Store
from autoimprove.wording import listing

LEFT_OUT = re.compile(r"not |left out")  # how the judges begin a phrase on what they did not check


def title(store: Store) -> str:
    return figures.one_line(store.run.goal, 72) or f"Improve {', '.join(store.run.targets)}"


def _measured(store: Store) -> str:
    verdict = evidence.outcome_of(store).verdict
    return figures.change(verdict, store.run.brief.metric) if verdict else ""


def commit_message(store: Store) -> str:
    changes = delivered(store)
    ideas = [figures.one_line(change.note) for change in changes]
    if len(changes) > 1:
        ideas = [f"{idea} ({change.share:.0%} of the gain)" for idea, change in zip(ideas, changes, strict=True)]
    parts = [title(store), f"Measured afresh against the original: {_measured(store)}.", bullets(ideas)]
    for heading, items in (("Checked", evidence.checked(store)), ("Notes", evidence.judges_notes(store))):
        if items:
            parts.append(f"{heading}:\n{bullets(items)}")
    return "\n\n".join(filter(None, parts)) + "\n"


def messages_of_changes(store: Store) -> list[str]:
    """One for each change."""
    changes, messages = delivered(store), []
    for number, change in enumerate(changes, 1):
        note = figures.one_line(change.note) or title(store)
        subject = figures.one_line(note.partition("; ")[0], 72)
        whole = f"Change {number} of {len(changes)}, with about {change.share:.0%} of the gain.\n"
        whole += f"Measured and checked together: {_measured(store)}."
        messages.append("\n\n".join([*dict.fromkeys([subject, note]), whole]) + "\n")
    return messages if len(messages) > 1 else [commit_message(store)]


def description(store: Store) -> str:
    checked = evidence.checked(store)
    sections = {
        "What changed": shares.markdown(delivered(store)),
        "Checked": bullets([*_oracle(store), *(prose(item) for item in checked if not LEFT_OUT.match(item))]),
        "Not checked": bullets([*(prose(item) for item in checked if LEFT_OUT.match(item)), *_gaps(store)]),
        "Notes": bullets([prose(note) for note in evidence.judges_notes(store)]),
        "To reproduce": _reproduction(store),
    }
    parts = [f"# {literal(title(store))}", _result(store)]
    return "\n\n".join([*parts, *(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)]) + "\n"


def _result(store: Store) -> str:
    metric, verdict = store.run.brief.metric, evidence.outcome_of(store).verdict
    assert verdict and verdict.gain is not None
    before, after = (figures.amount(value, metric) for value in (verdict.before, verdict.after))
    usual = figures.in_usual_terms(verdict, metric)
    text = f"**{code(metric.label)} goes from {before} to {after}, a gain of {verdict.gain:.1%}{usual}.**"
    if verdict.interval and evidence.is_sampled(store):
        low, high = verdict.interval
        text += f" The 95% interval is {low:.1%} to {high:.1%}, from {verdict.samples} samples of both versions."
    return f"{text} auto-improve measured that {_subject(store)}, after the changes had been chosen."


def _subject(store: Store) -> str:
    brief, workload = store.run.brief, store.run.brief.workload
    if brief.metric.name in FILE_METRICS:
        return f"in {code(listing(store.run.targets))}"
    if brief.is_prompt:
        return f"on held-out rows of {code(workload.eval_set)}"
    subject, inputs = f"for {code(workload.function or workload.command)}", brief.holdout.inputs or workload.inputs
    if workload.record:
        return f"{subject}, on held-out calls recorded from {code(workload.record)}"
    return f"{subject}, on new inputs from {code(inputs)}" if inputs else subject


def _oracle(store: Store) -> list[str]:
    oracle = store.run.brief.oracle
    within = f", with numbers within {oracle.tolerance:g}" if oracle.tolerance else ""
    items = [
        oracle.compares and f"on every input that was run, the results are the original's{within}",
        oracle.properties and f"the checks in {code(oracle.properties)} hold",
        oracle.must_keep and f"it still holds {', '.join(map(code, oracle.must_keep))}",
        oracle.must_not and f"it does not hold {', '.join(map(code, oracle.must_not))}",
        *(f"{literal(name)} is at most {guard.limit * 100:g}% worse" for name, guard in store.run.brief.guards.items()),
    ]
    return [item for item in items if item and isinstance(item, str)]


def _gaps(store: Store) -> list[str]:
    brief = store.run.brief
    is_code = brief.runs_code or brief.metric.name in ("complexity", "nodes")
    items = [
        is_code and not (brief.oracle.command or brief.holdout.command) and "the project's own tests were not run",
        brief.runs_code
        and not evidence.has_holdout(store)
        and "a holdout: the inputs were new, but of the kind that the search used",
        brief.runs_code and "any other machine, or other versions of the language and its libraries",
        brief.is_prompt and "any other model, and inputs unlike the eval set's",
        brief.oracle.must_keep and "meaning: only the wording was checked, so please read it",
        is_code and "readability and the project's style",
    ]
    return [item for item in items if item and isinstance(item, str)]


def _reproduction(store: Store) -> str:
    run = store.run
    files = shlex.join(store.version(run.original).changed(store.version(evidence.outcome_of(store).version)))
    start = shlex.join(["auto-improve", "start", run.brief_path])
    if run.first_commit and commits.locate(store.root, run.targets)[0] == store.root:
        where = "On this branch"
        steps = [f"git switch --detach {run.first_commit[:12]}", start, f"git restore --source=@{{-1}} -- {files}"]
    else:
        where, steps = "With the files as they were before this change", [start, "patch -p1 < final.patch"]
    script = "\n".join([*steps, "auto-improve try -m 'this change'", "auto-improve finish"])
    return "\n\n".join([f"{where}, from the project's root:", fenced(script, "sh"), *_missing_files(store)])


def _missing_files(store: Store) -> list[str]:
    """The reviewer has only what is committed. The brief is quoted; the judge's files may hold private data."""
    run, brief = store.run, store.root / store.run.brief_path
    if not (missing := sorted(run.protected.keys() & run.surroundings.keys())):
        return []
    parts = [f"That needs {code(listing(missing))}, which this change does not include."]
    if run.brief_path in missing and brief.is_file() and digest_of_file(brief) == run.protected[run.brief_path]:
        quoted = fenced(redact(read_text(brief)), "yaml")
        parts.append(f"<details><summary>The brief</summary>\n\n{quoted}\n\n</details>")
    return parts

"""Load a brief, and check what can be checked without running anything."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autoimprove import limits
from autoimprove.brief.forms import fill, problem, read_yaml, suggest
from autoimprove.brief.prompt import own_scorers
from autoimprove.brief.schema import FILE_METRICS, RUN_METRICS, SOURCE_FILES, Brief, file_of
from autoimprove.errors import Failure, NotReady, Problem

PROBLEMS_SHOWN = 20


def load(path: Path) -> Brief:
    if not path.is_file():
        raise NotReady([Problem("brief", f"there is no brief at {path}", "run `auto-improve init TARGET`")])
    data = _expand_short_forms(read_yaml(path))
    problems: list[Problem] = []
    brief = fill(Brief, data, problems)
    brief.target = [os.path.join(name, "**") if (path.parent / name).is_dir() else name for name in brief.target]
    # A key that was unreadable or misspelt is not also reported as missing.
    named = {key for p in problems for key in re.findall(r"`([\w.]+)`", f"{p.message} {p.fix}")}
    named |= {key.split(".")[0] for key in named}
    for found in (*_metric(brief, data), *_oracle(brief), *_budget(brief), *_workload(brief), *_needs(brief)):
        key = found.message.split("`")[1]
        if key not in named:
            problems.append(found)
    problems += _files(brief, path.parent)
    if problems:
        raise NotReady(problems[:PROBLEMS_SHOWN])
    return brief


def _expand_short_forms(data: dict[str, Any]) -> dict[str, Any]:
    workload = data.get("workload")
    if isinstance(workload, dict) and "prompt" in workload:
        data = {"metric": "score", "target": workload["prompt"], **data}
    if isinstance(name := data.get("metric"), str):
        data["metric"] = {"name": name, "better": "higher" if name == "score" else "lower"}
    if isinstance(guards := data.get("guards"), dict):
        data["guards"] = {name: {"limit": limit} if isinstance(limit, str) else limit for name, limit in guards.items()}
    return data


def _metric(brief: Brief, data: dict[str, Any]) -> Iterator[Problem]:
    metric, workload = brief.metric, brief.workload
    known = ("score", "tokens") if brief.is_prompt else (*RUN_METRICS, *FILE_METRICS)
    if not metric.label:
        yield problem("metric", "is missing", f"name one number to improve: {', '.join(known)} or {{printed: NAME}}")
    elif metric.printed:
        if "better" not in data["metric"]:
            yield problem("metric.better", "is missing", "say whether lower or higher is better")
        if not workload.command:
            yield problem("workload.command", "is missing", "give the command that prints the metric")
    elif metric.name not in known:
        yield problem("metric", f"cannot be {metric.name!r}", suggest(metric.name, known))
    elif metric.name in RUN_METRICS and not brief.runs_code:
        yield problem("workload", f"is needed to measure {metric.name}", "give a `function` or a `command`")
    for name, guard in brief.guards.items():
        if name in RUN_METRICS and not brief.runs_code:
            yield problem(f"guards.{name}", "needs a workload", "give a `function` or a `command`")
        elif name not in known and not (workload.command and guard.better):
            printed = f"for a number that the command prints, write `{name}: {{limit: 1%, better: higher}}`"
            yield problem(f"guards.{name}", "is not a metric", f"{suggest(name, known)}; {printed}")


def _oracle(brief: Brief) -> Iterator[Problem]:
    oracle = brief.oracle
    checks_results = oracle.compares or oracle.properties
    if checks_results and not (brief.runs_code or brief.is_prompt):
        yield problem("workload", "is needed to check results", "give a `function` or a `command`, with `inputs`")
    if oracle.valid and not brief.workload.function:
        yield problem("oracle.valid", "applies only to the inputs of a `workload.function`", "remove it")
    # A frozen evaluator or an eval set is an oracle in itself; the audit tests whether it holds.
    keeps_facts = oracle.must_keep or brief.metric.name in ("words", "grade")
    if not (checks_results or oracle.command or keeps_facts or brief.is_prompt or brief.metric.printed):
        fix = "add `same_as_original: true`, `properties`, a test `command`, or `must_keep` for prose"
        yield problem("oracle", "is missing, so a broken target would win", fix)


def _budget(brief: Brief) -> Iterator[Problem]:
    if not (brief.budget.iterations or brief.budget.minutes or brief.budget.usd):
        yield problem("budget", "has no hard cap", "add `budget: {iterations: 8, minutes: 10}`")


def _workload(brief: Brief) -> Iterator[Problem]:
    workload = brief.workload
    if not brief.target:
        yield problem("target", "is missing", "name the file, folder or glob that may change")
    if sum(map(bool, (workload.function, workload.command, workload.prompt))) > 1:
        yield problem("workload", "names more than one thing to run", "keep one of `function`, `command` and `prompt`")
    if (brief.is_prompt or workload.call) and not (workload.prompt and workload.eval_set):
        yield problem("workload", "needs both `prompt` and `eval_set`", "run `autoresearch-prompt init`")
    if workload.record and (workload.inputs or not workload.function):
        yield problem("workload.record", "goes with a `function`, in place of `inputs`", "give `function` and `record`")
    if not (workload.inputs or workload.record) and (workload.function or "{input}" in workload.command):
        fix = "name a generator, such as judge/inputs.py:generate" if workload.function else "give a command"
        yield problem("workload.inputs", "is missing", f"{fix} that makes one fresh input")
    for path in workload.writes:
        if not path.strip() or any(mark in path for mark in "*?$\0"):
            fix = "name each file or folder in full, with no pattern or variable; `~` is your home folder"
            yield problem("workload.writes", f"cannot hold {path!r}", fix)


def _needs(brief: Brief) -> Iterator[Problem]:
    """Keys that mean nothing without another."""
    workload, metric, oracle = brief.workload, brief.metric, brief.oracle
    for key, value in {"workload.setup": workload.setup, "workload.score": workload.score}.items():
        if value and not workload.command:
            yield problem(key, "needs a `workload.command`", "give one, or remove this key")
    printed_only = {"workload.score": workload.score, "metric.pattern": metric.pattern, "oracle.pinned": oracle.pinned}
    for key, is_given in printed_only.items():
        if is_given and not metric.printed:
            yield problem(key, "applies only to a printed metric", "give `metric.printed`, or remove this key")
    try:
        if metric.pattern and re.compile(metric.pattern).groups != 1:
            yield problem("metric.pattern", "needs exactly one group", "put (...) around the number alone")
    except re.error as error:
        yield problem("metric.pattern", f"is no regular expression: {error}", "mend it, and put it in single quotes")


def _files(brief: Brief, folder: Path) -> Iterator[Problem]:
    workload = brief.workload
    references = {"workload.function": workload.function, "oracle.properties": brief.oracle.properties}
    if workload.function:
        references |= {"workload.inputs": workload.inputs, "holdout.inputs": brief.holdout.inputs}
        references["oracle.valid"] = brief.oracle.valid
    references["workload.call"] = workload.call
    for part, scorers in {"workload": workload.scorers, "holdout": brief.holdout.scorers}.items():
        references |= {f"{part}.scorers.{field}": scorer for field, scorer in own_scorers(scorers).items()}
    paths = [("target", target) for target in brief.target if "*" not in target]
    paths += [("workload.eval_set", workload.eval_set), ("holdout.eval_set", brief.holdout.eval_set)]
    targets = {(folder / target).resolve() for target in brief.target}
    for key, reference in references.items():
        if reference and not file_of(reference).endswith(SOURCE_FILES):
            yield problem(key, f"cannot be {reference!r}", f"write FILE:FUNCTION, with a file in {SOURCE_FILES}")
        elif reference:
            paths.append((key, file_of(reference)))
    for pattern in brief.holdout.files:
        matches = glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)
        if not matches and not (folder / pattern).exists():
            yield problem("holdout.files", f"has {pattern}, which matches nothing", "give it relative to the brief")
    for key, name in paths:
        if name and not (folder / name).is_file():
            yield problem(key, f"names {name}, which is not a file", "give a file's path, relative to the brief")
        elif (
            name
            and key not in ("target", "workload.function", "workload.call")
            and (folder / name).resolve() in targets
        ):
            yield problem(key, "is inside the target, so a candidate could change it", "move it to a file of its own")
        elif key == "oracle.valid" and not _mentions_its_name(folder, brief.oracle.valid):
            yield problem(
                key, f"names a function that {name} lacks", "write FILE:FUNCTION, such as judge/inputs.py:valid"
            )
        elif name and key.endswith("eval_set"):
            try:
                limits.read_eval_set(folder / name)
            except Failure as failure:
                yield problem(key, f"cannot be used: {failure.message}", failure.next_step)


def _mentions_its_name(folder: Path, reference: str) -> bool:
    """Nothing calls `oracle.valid` until a candidate has nearly won, which is late to find a typing error."""
    file, _, name = reference.rpartition(":")
    return name.split(".")[0] in re.findall(r"[\w$]+", (folder / file).read_text(errors="replace"))

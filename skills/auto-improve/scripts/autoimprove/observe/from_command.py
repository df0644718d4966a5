"""`init --from`: watch a command that the user already has, and draft the brief from what it does."""

import contextlib
import dataclasses
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from autoimprove import progress
from autoimprove.brief import FILE_NAME
from autoimprove.brief.load import load
from autoimprove.errors import Failure, Misuse, Rejected
from autoimprove.observe import profile, scaffold
from autoimprove.observe.call_graph import CallGraph, Function
from autoimprove.observe.scaffold import Draft, trial_run
from autoimprove.version import Version
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function import recording
from autoimprove.workloads.function.workload import FunctionWorkload

TEST_RUNNER = re.compile(r"(?<![\w./-])(pytest|unittest|mocha|jest|vitest|tape|ava|test|--test)(?![\w./-])")
ENTRIES = 8  # functions that are recorded, of which the first that can be replayed is chosen
LEAST_COVER = 0.3  # an entry point's cost, as a share of the target's
SCRIPT_WEIGHT = 0.25  # a script's own cost is often just the making of its data
DRAWS, DRAW_SECONDS = 200, 2.0  # and two for each recorded call, so that calls which never change must repeat
FRESH_SHARE = 0.8  # with more repeats than that, a cache would win


def write(target: str, metric: str, command: str, tests: str) -> Draft:
    """`target` is FILE, FILE:FUNCTION, FOLDER, or "" to have it chosen."""
    scaffold.refuse_if_taken(FILE_NAME)
    target, function = scaffold.split_target(target) if target else ("", "")
    with profile.project_here() as context:
        file = target if os.path.isfile(target) else ""
        with progress.step("profiling"):
            graph = profile.of_project(_with_target(context, file), command)
            if not file:
                costs = profile.of_project(context, command, memory=True) if metric == "memory" else graph
                file = _costliest_file(context, costs, command, target)
        context = _with_target(context, file)
        runs_tests = TEST_RUNNER.search(command) or any(map(recording.is_test, recording.named_files(context, command)))
        draft = scaffold.begin(target or file, function, metric)
        draft.found.append(f"{file} has {_shares(graph)[context.path(file)]:.0%} of the command's time")
        entries = {f"{file}:{function}": function} if function else _entries(context, graph, command)
        workload = _recorded(context, command, entries, draft) or {"command": command}
        compares = "function" in workload or not runs_tests  # a test runner prints its own timings
        draft.brief |= {"workload": workload, "oracle": {"same_as_original": True} if compares else {}}
        scaffold.save(draft, tests or (command if runs_tests else ""))
        if compares:
            context.brief = replace(load(Path(FILE_NAME)), target=[file])
            scaffold.complete_oracle(draft, lambda: trial_run.oracle_keys(context))
    if "command" in workload and "command" not in draft.brief["oracle"]:
        draft.to_do.append(
            "the command's one result could be replayed: add `workload.inputs`, or tests as `oracle.command`"
        )
    return draft


def _with_target(context: Context, file: str) -> Context:
    original = Version.read(context.frozen.root, [context.path(file)] if file else [])
    return dataclasses.replace(context, brief=replace(context.brief, target=[file]), original=original)


def _with_workload(context: Context, **keys: Any) -> Context:
    return dataclasses.replace(context, brief=replace(context.brief, workload=replace(context.brief.workload, **keys)))


def _from_here(context: Context, file: str) -> str:
    return os.path.relpath(context.frozen.root / file, context.frozen.root / context.folder)


def _shares(graph: CallGraph) -> dict[str, float]:
    """By file, less what a Python module does as it is imported."""
    shares: dict[str, float] = defaultdict(float)
    for (function, _), cost in graph.charged().items() if graph.whole else ():
        if not graph.is_definition(function):
            shares[function.file] += cost / graph.whole
    return shares


def _costliest_file(context: Context, graph: CallGraph, command: str, folder: str) -> str:
    """By its own cost, so never a file that only delegates."""
    scripts, within = recording.named_files(context, command), context.path(folder) if folder else "."
    weights = {
        file: share * (SCRIPT_WEIGHT if file in scripts else 1)
        for file, share in _shares(graph).items()
        if Path(file).is_relative_to(within) and not recording.is_test(file)
    }
    if not weights:
        raise Misuse(
            f"the command ran no function of {folder or 'the project'}, apart from tests", "name a file as TARGET"
        )
    return _from_here(context, max(weights, key=weights.__getitem__))


def _entries(context: Context, graph: CallGraph, command: str) -> dict[str, str]:
    """FILE:LINE and name of the functions that lead to the target's work, the outermost first."""
    (target,) = context.original.files
    scripts = recording.named_files(context, command) - {target}
    least = LEAST_COVER * _shares(graph)[target] * graph.whole

    def qualifies(function: Function) -> bool:
        is_python_block = function.name.startswith("<") and function.file.endswith(".py")
        is_python_block |= graph.is_definition(function)
        is_judge = function.file in scripts or recording.is_test(function.file)
        return function.is_own and not (is_python_block or is_judge) and graph.total[function] >= least

    found = sorted(filter(qualifies, graph.leading_to(target)), key=lambda function: -graph.total[function])
    return {f"{_from_here(context, function.file)}:{function.line}": function.name for function in found[:ENTRIES]}


@progress.step("recording its calls")
def _recorded(context: Context, command: str, entries: dict[str, str], draft: Draft) -> dict[str, str] | None:
    """The workload of the first entry point whose calls make a sound judge. The draft is told why others did not."""
    try:
        recordings = recording.record(_with_workload(context, record=command), list(entries)) if entries else {}
    except Failure as failure:
        draft.found.append(failure.message)
        recordings, entries = {}, {}
    for place, name in entries.items():
        found = recordings[place]
        if not found.reference:
            draft.found.append(f"not recorded: {name} ({place}): no call was seen under a name that can be imported")
            continue
        workload = {"function": found.reference, "record": command}
        try:
            draft.found += _replay(_with_workload(context, **workload), found)
        except (Failure, Rejected) as error:
            why = error.why if isinstance(error, Rejected) else error.details.get("cause", error.message)
            draft.found.append(f"not recorded: {found.reference}: {why.splitlines()[-1]}")
        else:
            return workload
    draft.found.append("workload: the command itself, since no function could be recorded")
    return None


def _replay(context: Context, found: recording.Recording) -> list[str]:
    """Store the calls and judge the original against itself on them. Returns what to tell the user."""
    used, sealed = recording.store(context, found)
    context.brief = replace(context.brief, oracle=replace(context.brief.oracle, same_as_original=True))
    with contextlib.closing(FunctionWorkload(context)) as workload:
        digests = workload.input_digests(DRAWS + 2 * used, DRAW_SECONDS)
        if len(set(digests)) < FRESH_SHARE * len(digests):
            raise Failure("its arguments cannot be varied enough, so its answers could be memorised")
        workload.trial(context.original, context.original, fresh_seed())
    holdout = f"{sealed} are sealed as the holdout" if sealed else "too few to seal any, so `finish` varies them anew"
    lines = [f"workload: {found.reference}, on variations of {used} recorded call{'s' * (used > 1)}; {holdout}"]
    if found.errors:
        lines.append(f"left out: {len(found.errors)} whose arguments cannot be stored ({found.errors[0]})")
    return lines

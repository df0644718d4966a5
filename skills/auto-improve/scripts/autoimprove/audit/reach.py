"""Which lines of a Python target the judge never runs, and so cannot vouch for."""

import ast
import json
import math
import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from autoimprove.audit.probe import Probe
from autoimprove.errors import Failure, Rejected
from autoimprove.run import unchecked
from autoimprove.wording import listing
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function import runtimes
from autoimprove.workloads.function.worker import Answer, Worker
from autoimprove.workloads.function.workload import FunctionWorkload
from autoimprove.workloads.sandbox import Sandbox
from autoimprove.workloads.text import counts

Reports = list[list[tuple[str, int]] | None]  # target and line, for each process; None if it could not be traced

SECONDS = 1.5
SLICE_CALLS = 10
COMMAND_INPUTS = 30  # as many as a try checks
QUICK = 10.0  # seconds; a slower step is not run again to trace it
GIVE_UP = 30.0


def check(probe: Probe) -> None:
    trees = {name: counts.python_tree(name, state.data or b"") for name, state in probe.original.files.items()}
    if not any(trees.values()):
        return
    reached = _trace(probe) if max(probe.seconds("workload"), probe.seconds("tests")) < QUICK else set()
    if not reached:
        probe.notes.append("unreached lines were not looked for: the judge is slow, or cannot be traced")
        return
    branches, uncalled = dict[str, list[int]](), list[str]()
    for name, tree in trees.items():
        missed = set(_missed(tree, {line for file, line in reached if file == name})) if tree else set()
        if tree and missed:
            probe.unreached[name] = sorted(missed)
            for function in _uncalled(tree, missed):
                uncalled.append(function.name)
                missed -= set(_lines(function))
            branches |= {name: sorted(missed)} if missed else {}
    if branches:
        probe.notes.append(
            f"no input or test reached {unchecked.describe(branches)}; a wrong change there could be kept"
        )
    if uncalled:
        probe.notes.append(f"never called, and so unchecked: {listing(uncalled)}")
    if not probe.unreached:
        probe.held.append("every line is reached")


def _trace(probe: Probe) -> set[tuple[str, int]]:
    """Empty unless every process was traced to its end, since half a trace would accuse lines that do run."""
    brief, reports, imported = probe.brief, Reports(), []
    with tempfile.TemporaryDirectory(
        prefix=f"{probe.context.lane}-trace", dir=probe.context.frozen.workspace
    ) as folder:
        # Python imports `sitecustomize` as it starts, however a command comes to start it.
        shutil.copy(runtimes.WORKERS / "tracing.py", Path(folder, "sitecustomize.py"))
        prefix = f'export PYTHONPATH={shlex.quote(folder)}:"$PYTHONPATH"; '
        if brief.kind == "command":
            brief = replace(brief, workload=replace(brief.workload, command=prefix + brief.workload.command))
        try:
            with probe.new_judge(brief=brief, deadline=time.monotonic() + GIVE_UP) as judge:
                workload, sandbox = judge.workload, judge.workload.sandboxes[0]
                sandbox.hold(probe.original)
                Path(folder, "targets.json").write_text(json.dumps(real_paths(sandbox)))
                if brief.oracle.command and not sandbox.run(prefix + brief.oracle.command, fresh_seed(), "tests").ok:
                    return set()
                if isinstance(workload, FunctionWorkload):
                    answer = _trace_function(workload) if workload.language == "python" else {}
                    imported, reports = answer.get("imported", []), [answer.get("called")]
                elif isinstance(workload, CommandWorkload) and brief.kind == "command":
                    _trace_command(workload)
        except (Rejected, Failure):
            return set()
        reports += [json.loads(file.read_bytes() or "null") for file in Path(folder).glob("*.lines")]
    if None in reports:
        return set()
    probe.exercised = {(name, line) for report in reports for name, line in report or []}
    return probe.exercised | {(name, line) for name, line in imported}


def _trace_function(workload: FunctionWorkload) -> Answer:
    sandbox = workload.sandboxes[0]
    with Worker(sandbox, "python", fresh_seed()) as worker:
        worker.receive()
        order = {"function": workload.function, "targets": real_paths(sandbox), "seconds": SECONDS}
        return worker.ask("tracing.lines", files=slices(workload, SECONDS)[0], **order)


def _trace_command(workload: CommandWorkload) -> None:
    until = time.monotonic() + SECONDS
    for _ in range(COMMAND_INPUTS if workload.generator else 1):
        if time.monotonic() < until:
            workload.observe()


def slices(workload: FunctionWorkload, seconds: float) -> tuple[list[str], float]:
    """Files of as many inputs as a keep is checked on, or as fit in `seconds`; and about how long each file takes."""
    each = workload.context.calibration.call_seconds.get() or 1e-4
    calls = max(1, min(SLICE_CALLS, int(0.02 / each)))
    count = math.ceil(min(workload.brief.oracle.checks, seconds / each) / calls)
    return workload.request_inputs(fresh_seed(), calls, count, SECONDS).receive()["files"], calls * each


def real_paths(sandbox: Sandbox) -> dict[str, str]:
    return {os.path.realpath(sandbox.copy.project / name): name for name in sandbox.context.original.files}


def _missed(node: ast.AST, ran: set[int]) -> Iterator[int]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt):
            yield from _missed(child, ran)
        elif not _is_inert(child):
            yield from _lines(child) if ran.isdisjoint(_lines(child)) else _missed(child, ran)


def _uncalled(node: ast.AST, missed: set[int]) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            first = next((statement for statement in child.body if not _is_inert(statement)), None)
            if first and first.lineno in missed:
                yield child
                continue
        yield from _uncalled(child, missed)


def _lines(statement: ast.stmt) -> range:
    return range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)


def _is_inert(statement: ast.stmt) -> bool:
    """It computes nothing, so it may leave no trace."""
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    if isinstance(statement, ast.If):
        return ast.unparse(statement.test).endswith("TYPE_CHECKING")
    bare = isinstance(statement, ast.AnnAssign) and statement.value is None
    return bare or isinstance(statement, ast.Global | ast.Nonlocal | ast.Pass)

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

from autoimprove.errors import Failure
from autoimprove.judges import counts
from autoimprove.judges.base import Rejected, fresh_seed
from autoimprove.judges.command import CommandWorkload
from autoimprove.judges.function import runtimes
from autoimprove.judges.function.worker import Worker
from autoimprove.judges.function.workload import FunctionWorkload
from autoimprove.judges.site import Site
from autoimprove.run.audit import unchecked
from autoimprove.run.audit.probe import Probe, observe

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
    if max(probe.seconds("workload"), probe.seconds("tests")) < QUICK:
        probe.reached = _trace(probe)
    if not probe.reached:
        probe.notes.append("unreached lines were not looked for: the judge is slow, or cannot be traced")
        return
    for name, tree in trees.items():
        ran = {line for file, line in probe.reached if file == name}
        if tree and (missed := sorted(set(_missed(tree, ran)))):
            probe.unreached[name] = missed
    if probe.unreached:
        where = unchecked.describe(probe.unreached)
        probe.notes.append(f"no input or test reached {where}, so a wrong change there could be kept")
    else:
        probe.held.append("every line is reached")


def _trace(probe: Probe) -> set[tuple[str, int]]:
    """Empty unless every process was traced to its end, since half a trace would accuse lines that do run."""
    brief, reports = probe.brief, Reports()
    with tempfile.TemporaryDirectory() as folder:
        # Python imports `sitecustomize` as it starts, however a command comes to start it.
        shutil.copy(runtimes.WORKERS / "tracing.py", Path(folder, "sitecustomize.py"))
        prefix = f'export PYTHONPATH={shlex.quote(folder)}:"$PYTHONPATH"; '
        if brief.kind == "command":
            brief = replace(brief, workload=replace(brief.workload, command=prefix + brief.workload.command))
        try:
            with probe.new_judge(brief=brief, deadline=time.monotonic() + GIVE_UP) as judge:
                workload, site = judge.workload, judge.workload.sites[0]
                site.hold(probe.original)
                Path(folder, "targets.json").write_text(json.dumps(real_paths(site)))
                if brief.oracle.command and not site.run(prefix + brief.oracle.command, fresh_seed(), "tests").ok:
                    return set()
                if isinstance(workload, FunctionWorkload):
                    reports.append(_trace_function(workload) if workload.speaks == "python" else None)
                elif isinstance(workload, CommandWorkload) and brief.kind == "command":
                    _trace_command(workload)
        except (Rejected, Failure):
            return set()
        reports += [json.loads(file.read_bytes() or "null") for file in Path(folder).glob("*.lines")]
    return set() if None in reports else {(name, line) for report in reports for name, line in report or []}


def _trace_function(workload: FunctionWorkload) -> list[tuple[str, int]] | None:
    site = workload.sites[0]
    with Worker(site, "python", fresh_seed()) as worker:
        worker.receive()
        order = {"function": workload.function, "targets": real_paths(site), "seconds": SECONDS}
        return worker.ask("tracing.lines", files=slices(workload), **order).get("reached")


def _trace_command(workload: CommandWorkload) -> None:
    until = time.monotonic() + SECONDS
    for _ in range(COMMAND_INPUTS if workload.generator else 1):
        if time.monotonic() < until:
            observe(workload)


def slices(workload: FunctionWorkload) -> list[str]:
    """As many inputs as a keep is checked on, in files that take little time each."""
    calls = max(1, min(SLICE_CALLS, int(0.02 / (workload.setting.memo.get("call_seconds") or 1e-3))))
    count = math.ceil(workload.brief.oracle.checks / calls)
    return list(workload.order_inputs(fresh_seed(), calls, count, SECONDS).receive()["files"])


def real_paths(site: Site) -> dict[str, str]:
    return {os.path.realpath(site.copy.project / name): name for name in site.setting.original.files}


def _missed(node: ast.AST, ran: set[int]) -> Iterator[int]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt):
            yield from _missed(child, ran)
        elif not _is_inert(child):
            lines = range(child.lineno, (child.end_lineno or child.lineno) + 1)
            yield from lines if ran.isdisjoint(lines) else _missed(child, ran)


def _is_inert(statement: ast.stmt) -> bool:
    """It computes nothing, so it may leave no trace."""
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    if isinstance(statement, ast.If):
        return ast.unparse(statement.test).endswith("TYPE_CHECKING")
    bare = isinstance(statement, ast.AnnAssign) and statement.value is None
    return bare or isinstance(statement, ast.Global | ast.Nonlocal | ast.Pass)

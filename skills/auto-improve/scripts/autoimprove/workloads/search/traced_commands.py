"""What the user's own commands, the tests and a command workload, reach of the original."""

import dataclasses
import json
import shlex
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from msgspec.structs import replace

from autoimprove.errors import Failure, Rejected
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function import runtimes
from autoimprove.workloads.sandbox import Sandbox, scratch_folder
from autoimprove.workloads.search.coverage import Coverage, real_paths
from autoimprove.workloads.text.tokens import text_of

SECONDS, INPUTS = 1.0, 30  # as many as a try checks
QUICK = 10.0  # seconds; a slower workload is not run again to trace it
SLOWDOWN = 30  # tracing a loop in pure Python costs up to about this factor


def by_tests(context: Context) -> Coverage | None:
    """None if they cannot be traced. Learnt once in a run."""

    def run(prefix: str) -> bool:
        sandbox = Sandbox(_limited(context, "tests"), "a")
        return sandbox.run(prefix + context.brief.oracle.command, fresh_seed(), "tests").ok

    return _learnt(context, "tests", run) if context.brief.oracle.command else Coverage()


def by_command(context: Context) -> Coverage | None:
    """Likewise, for a command workload on the inputs that are generated for a try."""

    def run(prefix: str) -> bool:
        workload = _traced_workload(context, prefix)
        until = time.monotonic() + SECONDS
        for _ in range(INPUTS if workload.generator else 1):
            workload.observe()
            if time.monotonic() > until:
                break
        return True

    if not context.brief.workload.command:
        return Coverage()
    slow = (context.calibration.step_seconds.get("workload") or 0) > QUICK
    return None if slow else _learnt(context, "command", run)


def by_input(context: Context, text: bytes) -> Coverage:
    """What the command reaches on one searched input."""

    def run(prefix: str) -> bool:
        runner = _traced_workload(context, prefix).runner
        runner.input.write_bytes(text)
        runner.run(Sandbox(runner.context, "a", strict=True), context.original, fresh_seed())
        return True

    return _trace(context, run)


def _traced_workload(context: Context, prefix: str) -> CommandWorkload:
    spec = replace(context.brief.workload, command=prefix + context.brief.workload.command)
    brief = replace(context.brief, workload=spec)
    return CommandWorkload(dataclasses.replace(_limited(context, "workload"), brief=brief))


def _limited(context: Context, step: str) -> Context:
    """With a copy of the state, so that the slow traced run does not change the time limits."""
    seconds = 30 + SLOWDOWN * (context.calibration.step_seconds.get(step) or 0)
    deadline = min(context.deadline, time.monotonic() + seconds)
    return context.with_own_state(deadline=deadline, holdout=False)


def _learnt(context: Context, source: str, run: Callable[[str], bool]) -> Coverage | None:
    known = context.state.table("traced_commands", Coverage)
    if (coverage := known.get(source)) is None:
        coverage = _trace(context, run)
        context.seconds_left()  # a trace that the budget cut short is not remembered
        known[source] = coverage
    return coverage if coverage.masks else None


def _trace(context: Context, run: Callable[[str], bool]) -> Coverage:
    """Empty unless every process was traced to its end, since half a trace would accuse lines that do run."""
    sandbox = Sandbox(context, "a")
    sandbox.hold(context.original)
    targets = real_paths(sandbox, context.original)
    folder = scratch_folder(context, "trace")
    try:
        # Python imports `sitecustomize` as it starts, however a command comes to start it.
        shutil.copy(runtimes.WORKERS / "tracing.py", folder / "sitecustomize.py")
        (folder / "targets.json").write_text(json.dumps(targets))
        quoted, python = shlex.quote(str(folder)), [name.endswith(".py") for name in targets.values()]
        prefix = f'export PYTHONPATH={quoted}:"$PYTHONPATH"; ' if any(python) else ""
        prefix += "" if all(python) else f"export NODE_V8_COVERAGE={quoted}; "
        return _collect(context, folder, targets) if run(prefix) else Coverage()
    except (Rejected, Failure, ValueError):
        return Coverage()
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _collect(context: Context, folder: Path, targets: dict[str, str]) -> Coverage:
    coverage = Coverage()
    for report in folder.glob("*.lines"):
        if (trace := json.loads(report.read_bytes() or "null")) is None:
            return Coverage()
        coverage |= Coverage.of(trace)
    for report in folder.glob("coverage-*.json"):
        for script in json.loads(report.read_bytes())["result"]:
            if name := targets.get(unquote(script["url"].removeprefix("file://"))):
                ranges = [span for function in script["functions"] for span in function["ranges"]]
                if ranges[0]["endOffset"] != len(text_of(context.original, name).encode("utf-16-le")) // 2:
                    return Coverage()  # what ran was a translation of the file, as under Jest
                coverage |= Coverage.of([(name, s["startOffset"], s["endOffset"], s["count"]) for s in ranges])
    return coverage

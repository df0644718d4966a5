"""Find the project's tests that cover the target: they pass as it is, and fail when it only raises an error."""

import ast
import contextlib
import re
import shlex
import time
from pathlib import PurePosixPath

from autoimprove import process
from autoimprove.errors import Failure
from autoimprove.version import Version
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.sandbox import Sandbox
from autoimprove.workloads.text import counts

PYTEST = "python3 -m pytest -q"
PYTHON_TEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$")
NODE_TEST = re.compile(r"((^|/)(tests?|__tests__)/.*|(^|[/.])(test|spec))\.[cm]?[jt]sx?$")
NODE_RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava", "tape": "tape"}
FAILED_TEST = re.compile(r"^FAILED (\S+?::[\w:]+)", re.MULTILINE)
SEARCH_SECONDS = 30.0
FEW_FILES = 4  # more are first tried all together, which saves starting the runner twice for each
SLOW_SECONDS = 3.0  # every try runs these tests, so a slower file is cut down to those that reach the function


def find(context: Context, function: str) -> tuple[str, list[str]]:
    """A command, or "" if there is none; and the likely test files that had to be left out."""
    (target,) = context.original.files
    if not (files := _likely_files(context, target, function)):
        return "", []
    sandbox, until = Sandbox(context, "a", strict=True), time.monotonic() + SEARCH_SECONDS
    broken = _broken(context.original, target, function)

    def run(command: str, version: Version) -> process.Result | None:
        sandbox.patience = max(1.0, until - time.monotonic())
        sandbox.hold(version)
        with contextlib.suppress(Failure):
            return sandbox.run(command, fresh_seed(), "workload")
        return None

    def passes(command: str) -> bool:
        result = run(command, context.original)
        return result is not None and result.ok

    if target.endswith(".py"):
        runner = PYTEST if passes("python3 -c 'import pytest'") else "python3 -m unittest"
    else:
        runner = _node_runner(context)
    if len(files) > FEW_FILES:
        whole = f"{runner} {shlex.join(files)}"
        usual = run(whole, context.original)
        if usual and usual.ok and usual.cost.cpu < FEW_FILES * SLOW_SECONDS:
            failing = run(whole, broken)
            return "" if failing and failing.ok else whole, []
    chosen: list[str] = []
    left_out = []
    for file in files:
        failing = run(f"{runner} {shlex.quote(file)}", broken) if time.monotonic() < until else None
        if failing and failing.ok:
            continue
        options = _selections(file, failing) if failing else []
        if passing := next((tests for tests in options if passes(f"{runner} {shlex.join(tests)}")), None):
            chosen += passing
        else:
            left_out.append(file)
    return f"{runner} {shlex.join(chosen)}" if chosen else "", left_out


def _selections(file: str, failing: process.Result) -> list[list[str]]:
    """The whole file, and those of its tests that the broken target failed, the better choice first."""
    named = list(dict.fromkeys(FAILED_TEST.findall(failing.stdout.decode(errors="replace"))))
    if not named:
        return [[file]]
    return [named] if failing.cost.cpu > SLOW_SECONDS else [[file], named]


def _likely_files(context: Context, target: str, function: str) -> list[str]:
    """From the brief's folder: those that name the function or its module, or else all."""
    pattern = PYTHON_TEST if target.endswith(".py") else NODE_TEST
    inside = [file for file in context.frozen.paths("file") if PurePosixPath(file).is_relative_to(context.folder)]
    tests = [file for file in inside if pattern.search(file) and file != target]
    names = [
        name for name in (function, PurePosixPath(target).stem) if name not in ("", "default", "index", "__init__")
    ]
    naming = [file for name in names for file in context.frozen.mentioning(name) if file in tests]
    return [str(PurePosixPath(file).relative_to(context.folder)) for file in dict.fromkeys(naming or tests)]


def _node_runner(context: Context) -> str:
    with contextlib.suppress(OSError):
        manifest = context.frozen.read(context.path("package.json")).decode(errors="replace")
        if named := re.search(rf'"({"|".join(NODE_RUNNERS)})"\s*:', manifest):
            return NODE_RUNNERS[named[1]]
    return "node --test"


def _broken(original: Version, target: str, function: str) -> Version:
    """In Python only the function raises, since a package's import often loads all of its modules."""
    tree = counts.python_tree(target, original.files[target].data or b"")
    if tree is None:
        return original.replace({target: b"throw new Error('the target was reached');\n"})
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    failing = ast.parse("raise RuntimeError('the target was reached')").body
    chosen = [node for node in functions if function in ("", node.name)]
    for node in chosen:
        node.body = failing
    if not chosen:
        tree.body = failing
    return original.replace({target: ast.unparse(tree).encode()})

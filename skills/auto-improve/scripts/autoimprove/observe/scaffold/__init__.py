"""`init`: a first brief and judge that fit the target."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from autoimprove import process, progress
from autoimprove.brief import FILE_NAME
from autoimprove.brief.schema import RUN_METRICS, SOURCE_FILES
from autoimprove.errors import Failure, Misuse, Refused
from autoimprove.files import read_text, write_atomically
from autoimprove.observe.scaffold import signatures, stubs, trial_run
from autoimprove.run import start
from autoimprove.workloads.text import counts

GOALS = {"time": "faster", "memory": "use less memory", "complexity": "simpler", "grade": "easier to read"}
GOALS |= {"nodes": "more DRY"}
RECORD_INSTEAD = "record real calls with `auto-improve init --from COMMAND`, for a script or tests that make them"
BUILDS = {".c": "cc -O2 -o program {} -lm", ".cc": "c++ -O2 -o program {}", ".cpp": "c++ -O2 -o program {}"}
BUILDS |= {".go": "go build -o program {}", ".rs": "rustc -O -o program {}"}
INTERPRETERS = {".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node", ".sh": "sh", ".rb": "ruby"}
# The first of these files that the project has, and the command that then runs its tests.
SUITES = {
    ".py": (("tests", "test", "test_*.py", "*_test.py"), "python3 -m pytest -q"),
    ".js .mjs .cjs .jsx .ts .mts .tsx": (("package.json",), "npm test"),
    ".go": (("go.mod",), "go test ./..."),
    ".rs": (("Cargo.toml",), "cargo test"),
}


@dataclass
class Draft:
    brief: dict[str, Any]
    files: dict[str, str] = field(default_factory=dict)
    to_do: list[str] = field(default_factory=list)
    found: list[str] = field(default_factory=list)  # what was learnt by watching a command


def write(target: str, metric: str | None, command: str, tests: str) -> Draft:
    """In the present folder, and never over an existing file. `target` is FILE, FILE:FUNCTION or FOLDER."""
    file, function = split_target(target)
    typical = _typical_file(file)
    if not metric:
        is_prose = counts.is_prose(typical) and not command and not os.access(typical, os.X_OK)
        metric = "words" if is_prose else "time"
    draft = begin(file, function, metric)
    needs_workload = command or function or metric in RUN_METRICS
    if not tests and not needs_workload:
        tests = _suite(typical)
    if needs_workload or (not tests and file.endswith(SOURCE_FILES)):
        _add_workload(draft, file, function, command)
    elif not tests and (counts.is_prose(typical) or metric in ("words", "grade")):
        draft.brief["oracle"] = {"must_keep": [], "must_not": [], "may_drop": []}
        kept = "code, links and numbers already do"
        draft.to_do.append(f"list under `must_keep` in {FILE_NAME} the names and conditions that must survive; {kept}")
    elif not tests:
        raise Misuse(f"no tests were found that could check {file}", "give `--tests COMMAND` or `--command COMMAND`")
    save(draft, tests)
    if "workload" in draft.brief:
        complete_oracle(
            draft, lambda: start.audit(Path(FILE_NAME), lambda s: trial_run.oracle_keys(s.context()), progress.say)
        )
    return draft


def split_target(target: str) -> tuple[str, str]:
    if os.path.isdir(target):
        return os.path.join(os.path.relpath(target), ""), ""
    file, function = target, ""
    if ":" in target and not os.path.exists(target):
        file, _, function = target.rpartition(":")
    if not os.path.isfile(file):
        raise Misuse(f"{file} is not a file", "name the file or folder that may change")
    return os.path.relpath(file), function


def _typical_file(target: str) -> str:
    """Of a folder, one that has its commonest suffix."""
    files = [path for path in Path(target).rglob("*.*") if path.is_file() and path.suffix != ".pyc"]
    suffixes = Counter(path.suffix for path in files)
    return str(max(files, key=lambda path: suffixes[path.suffix], default=target))


def in_judge_folder(name: str) -> str:
    """Beside a flat layout, setuptools would take `judge` for a second package, and refuse to install."""
    is_package = any(map(os.path.exists, ("pyproject.toml", "setup.py", "setup.cfg")))
    return f"{'auto-improve-judge' if is_package else 'judge'}/{name}"


def begin(file: str, function: str, metric: str) -> Draft:
    return Draft({"goal": f"Make {function or file} {GOALS.get(metric, 'shorter')}", "target": file, "metric": metric})


def refuse_if_taken(*names: str) -> None:
    if taken := [name for name in names if os.path.lexists(name)]:
        raise Refused(f"refused: {taken[0]} is already here", "edit it, or move it away and run this again")


def save(draft: Draft, tests: str) -> None:
    if tests:
        draft.brief.setdefault("oracle", {})["command"] = tests
        draft.brief["protect"] = [f"{folder}/**" for folder in ("tests", "test") if os.path.isdir(folder)]
    draft.brief["budget"] = {"iterations": 8, "minutes": 20, "flat_rounds": 3}
    draft.files = {FILE_NAME: _as_yaml(draft.brief), **draft.files}
    refuse_if_taken(*draft.files)
    for name in reversed(draft.files):  # the brief last, so that it never names a file that could not be written
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(draft.files[name], encoding="utf-8")


@progress.step("running the target and its tests")
def complete_oracle(draft: Draft, try_out: Callable[[], tuple[dict[str, Any], list[str]]]) -> None:
    """The brief is already on disk, so nothing is lost if this fails or is interrupted."""
    by_hand = "add the target's tests as `oracle.command`, and `oracle.tolerance` if the results hold floats"
    if not process.can_contain():
        draft.to_do.append(f"{by_hand}; nothing was run, since this machine cannot contain it")
        return
    try:
        keys, to_do = try_out()
    except Failure as failure:
        draft.to_do.append(f"{by_hand}; nothing was run: {failure.message}")
        return
    draft.brief["oracle"] |= keys
    draft.to_do += to_do
    write_atomically(Path(FILE_NAME), _as_yaml(draft.brief).encode())


def _as_yaml(brief: dict[str, Any]) -> str:
    return yaml.safe_dump(brief, sort_keys=False, allow_unicode=True)


def _suite(file: str) -> str:
    for suffixes, (marks, command) in SUITES.items():
        if Path(file).suffix in suffixes.split() and any(any(Path().glob(mark)) for mark in marks):
            return command
    return ""


def _add_workload(draft: Draft, file: str, function: str, command: str) -> None:
    inputs_file, holdout_file = in_judge_folder("inputs.py"), in_judge_folder("holdout.py")
    can_call = not command and file.endswith(SOURCE_FILES)
    source = read_text(Path(file)) if can_call else ""
    found = signatures.functions(file, source) if can_call else {}
    if function and function not in found:
        name = re.escape(function.rpartition(".")[2])
        if re.search(rf"^[ \t]+((async|static|def) +)*{name}\(", source, re.MULTILINE):
            raise Misuse(f"`{function}` is a method, and the object to call it on cannot be guessed", RECORD_INSTEAD)
        others = f"name one of: {', '.join(found)}; or " if found else ""
        raise Misuse(f"{file} offers no function `{function}` to call", others + RECORD_INSTEAD)
    if found:
        name = function or next(iter(found))
        if not function and len(found) > 1:
            others = ", ".join(list(found)[1:6])
            draft.to_do.append(f"check that `{name}` is the function to measure; the file also has {others}")
        draft.brief["goal"] = draft.brief["goal"].replace(file, name)
        workload = {"function": f"{file}:{name}", "inputs": f"{inputs_file}:generate"}
        holdout = f"{holdout_file}:generate"
        draft.files = {inputs_file: stubs.generator(found[name]), holdout_file: stubs.HOLDOUT_FUNCTION}
        if unknown := [parameter.name for parameter in found[name] if not stubs.guess(parameter)]:
            draft.to_do.append(
                f"write `{'`, `'.join(unknown)}` in {inputs_file}; or remove these files and {RECORD_INSTEAD}"
            )
    else:
        workload = {**({"command": command} if command else _program(file)), "inputs": f"python3 {inputs_file}"}
        holdout = f"python3 {holdout_file}"
        draft.files = {inputs_file: stubs.INPUT_SCRIPT, holdout_file: stubs.HOLDOUT_SCRIPT}
        draft.to_do.append(f"check `workload` in {FILE_NAME}; the input is on stdin, or in the file `{{input}}`")
    draft.brief |= {"workload": workload, "oracle": {"same_as_original": True}, "holdout": {"inputs": holdout}}
    draft.to_do.append(f"make {inputs_file} produce what real callers send, edge cases and errors included")
    draft.to_do.append(f"have {holdout_file} written another way, by someone who has not seen {inputs_file}")


def _program(file: str) -> dict[str, str]:
    suffix, quoted = Path(file).suffix, shlex.quote(os.path.join(".", file))
    if suffix in BUILDS:
        return {"build": BUILDS[suffix].format(quoted), "command": "./program"}
    if suffix in INTERPRETERS or (os.path.isfile(file) and os.access(file, os.X_OK)):
        return {"command": f"{INTERPRETERS.get(suffix, '')} {quoted}".strip()}
    raise Misuse(f"there is no known way to run {file}", "give `--from` or `--command`, or a `--metric` such as bytes")

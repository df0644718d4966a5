"""`init`: a first brief and judge that fit the target."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from autoimprove.brief import FILE_NAME
from autoimprove.brief.load import FUNCTION_FILES
from autoimprove.brief.schema import RUN_METRICS
from autoimprove.errors import Misuse, Refused
from autoimprove.files import read_text
from autoimprove.observe.scaffold import signatures, stubs
from autoimprove.version import Version
from autoimprove.workloads.text import counts, text_oracle

GOALS = {"time": "faster", "memory": "use less memory", "complexity": "simpler", "grade": "easier to read"}
INPUTS, HOLDOUT = "judge/inputs.py", "judge/holdout.py"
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


def write(target: str, metric: str | None, command: str, tests: str) -> Draft:
    """In the present folder, and never over an existing file. `target` is FILE or FILE:FUNCTION."""
    file, _, function = (target, "", "") if os.path.exists(target) or ":" not in target else target.rpartition(":")
    if not os.path.isfile(file):
        raise Misuse(f"{file} is not a file", "name the file that may change")
    file = os.path.relpath(file)
    metric = metric or ("words" if counts.is_prose(file) and not command and not os.access(file, os.X_OK) else "time")
    draft = Draft({"goal": f"Make {function or file} {GOALS.get(metric, 'shorter')}", "target": file, "metric": metric})
    tests = tests or ("" if metric in RUN_METRICS or function or command else _suite(file))
    if command or function or metric in RUN_METRICS or (not tests and file.endswith(FUNCTION_FILES)):
        _add_workload(draft, file, function, command)
    elif not tests and (counts.is_prose(file) or metric in ("words", "grade")):
        draft.brief["oracle"] = {
            "must_keep": text_oracle.unprotected_facts(Version.read(Path(), [file]), []),
            "must_not": [],
        }
        draft.to_do.append(f"list under `must_keep` in {FILE_NAME} every fact, name and term that has to survive")
    elif not tests:
        raise Misuse(f"no tests were found that could check {file}", "give `--tests COMMAND` or `--command COMMAND`")
    if tests:
        draft.brief.setdefault("oracle", {})["command"] = tests
        draft.brief["protect"] = [f"{folder}/**" for folder in ("tests", "test") if os.path.isdir(folder)]
    draft.brief["budget"] = {"iterations": 8, "minutes": 20, "flat_rounds": 3}
    draft.files = {FILE_NAME: yaml.safe_dump(draft.brief, sort_keys=False, allow_unicode=True), **draft.files}
    if taken := [name for name in draft.files if os.path.lexists(name)]:
        raise Refused(f"refused: {taken[0]} is already here", "edit it, or move it away and run this again")
    for name in reversed(draft.files):  # the brief last, so that it never names a file that could not be written
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(draft.files[name], encoding="utf-8")
    return draft


def _suite(file: str) -> str:
    for suffixes, (marks, command) in SUITES.items():
        if Path(file).suffix in suffixes.split() and any(any(Path().glob(mark)) for mark in marks):
            return command
    return ""


def _add_workload(draft: Draft, file: str, function: str, command: str) -> None:
    callable_ = not command and file.endswith(FUNCTION_FILES)
    found = signatures.functions(file, read_text(Path(file))) if callable_ else {}
    if function and function not in found:
        raise Misuse(f"{file} offers no function `{function}` to call", f"name one of: {', '.join(found) or '(none)'}")
    if found:
        name = function or next(iter(found))
        if not function and len(found) > 1:
            others = ", ".join(list(found)[1:6])
            draft.to_do.append(f"check that `{name}` is the function to measure; the file also has {others}")
        draft.brief["goal"] = draft.brief["goal"].replace(file, name)
        workload, holdout = {"function": f"{file}:{name}", "inputs": f"{INPUTS}:generate"}, f"{HOLDOUT}:generate"
        draft.files = {INPUTS: stubs.generator(found[name]), HOLDOUT: stubs.HOLDOUT_FUNCTION}
    else:
        workload = {**({"command": command} if command else _program(file)), "inputs": f"python3 {INPUTS}"}
        holdout = f"python3 {HOLDOUT}"
        draft.files = {INPUTS: stubs.INPUT_SCRIPT, HOLDOUT: stubs.HOLDOUT_SCRIPT}
        draft.to_do.append(f"check `workload` in {FILE_NAME}; the input is on stdin, or in the file `{{input}}`")
    draft.brief |= {"workload": workload, "oracle": {"same_as_original": True}, "holdout": {"inputs": holdout}}
    draft.to_do.append(f"make {INPUTS} produce what real callers send, edge cases and errors included")
    draft.to_do.append(f"have {HOLDOUT} written another way, by someone who has not seen {INPUTS}")


def _program(file: str) -> dict[str, str]:
    suffix, quoted = Path(file).suffix, shlex.quote(os.path.join(".", file))
    if suffix in BUILDS:
        return {"build": BUILDS[suffix].format(quoted), "command": "./program"}
    if suffix in INTERPRETERS or os.access(file, os.X_OK):
        return {"command": f"{INTERPRETERS.get(suffix, '')} {quoted}".strip()}
    raise Misuse(f"there is no known way to run {file}", "give `--command COMMAND`, or a `--metric` such as bytes")

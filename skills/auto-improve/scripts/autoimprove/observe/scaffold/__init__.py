"""`init`: a first brief and judge that fit the target."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from autoimprove import process
from autoimprove.brief import FILE_NAME
from autoimprove.brief.load import FUNCTION_FILES
from autoimprove.brief.schema import RUN_METRICS
from autoimprove.errors import Failure, Misuse, Refused
from autoimprove.files import read_text, write_atomically
from autoimprove.observe.scaffold import signatures, stubs, trial_run
from autoimprove.run import start
from autoimprove.run.session import Say, quiet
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


def write(target: str, metric: str | None, command: str, tests: str, say: Say = quiet) -> Draft:
    """In the present folder, and never over an existing file. `target` is FILE or FILE:FUNCTION."""
    file, function = target, ""
    if ":" in target and not os.path.exists(target):
        file, _, function = target.rpartition(":")
    if not os.path.isfile(file):
        raise Misuse(f"{file} is not a file", "name the file that may change")
    file = os.path.relpath(file)
    if not metric:
        is_prose = counts.is_prose(file) and not command and not os.access(file, os.X_OK)
        metric = "words" if is_prose else "time"
    draft = Draft({"goal": f"Make {function or file} {GOALS.get(metric, 'shorter')}", "target": file, "metric": metric})
    needs_workload = command or function or metric in RUN_METRICS
    if not tests and not needs_workload:
        tests = _suite(file)
    if needs_workload or (not tests and file.endswith(FUNCTION_FILES)):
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
    _save(draft)
    if "workload" in draft.brief:
        _complete_oracle(draft, say)
    return draft


def _save(draft: Draft) -> None:
    draft.files = {FILE_NAME: _as_yaml(draft.brief), **draft.files}
    if taken := [name for name in draft.files if os.path.lexists(name)]:
        raise Refused(f"refused: {taken[0]} is already here", "edit it, or move it away and run this again")
    for name in reversed(draft.files):  # the brief last, so that it never names a file that could not be written
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(draft.files[name], encoding="utf-8")


def _complete_oracle(draft: Draft, say: Say) -> None:
    """The brief is already on disk, so nothing is lost if this fails or is interrupted."""
    by_hand = "add the target's tests as `oracle.command`, and `oracle.tolerance` if the results hold floats"
    if not process.can_contain():
        draft.to_do.append(f"{by_hand}; nothing was run, since this machine cannot contain it")
        return
    say("running the target and its tests in a private copy")
    try:
        keys, to_do = start.audit(Path(FILE_NAME), trial_run.oracle_keys, say)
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
    can_call = not command and file.endswith(FUNCTION_FILES)
    found = signatures.functions(file, read_text(Path(file))) if can_call else {}
    if function and function not in found:
        raise Misuse(f"{file} offers no function `{function}` to call", f"name one of: {', '.join(found) or '(none)'}")
    if found:
        name = function or next(iter(found))
        if not function and len(found) > 1:
            others = ", ".join(list(found)[1:6])
            draft.to_do.append(f"check that `{name}` is the function to measure; the file also has {others}")
        draft.brief["goal"] = draft.brief["goal"].replace(file, name)
        workload = {"function": f"{file}:{name}", "inputs": f"{INPUTS}:generate"}
        holdout = f"{HOLDOUT}:generate"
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

"""Run the user's test command, and make sure that it ran to its end: exit code 0 alone does not show that."""

import re
from typing import NamedTuple, Self

from autoimprove import process
from autoimprove.version import FileState, Version
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.sandbox import Sandbox

# The summaries of pytest, Jest, Vitest, Mocha, cargo, unittest and TAP.
PASSED = re.compile(r"\b(\d+) pass(?:ed|ing)\b|^Ran (\d+) tests?|^\W+ pass (\d+)$", re.MULTILINE)
SKIPPED = re.compile(r"^OK \(.*skipped=(\d+)", re.MULTILINE)
FAILED = re.compile(r"^ *(?:not ok|FAIL|--- FAIL|\u2716).{0,200}", re.MULTILINE)  # often far above the last lines
SCRIPT = re.compile(r"\b(?:python[\d.]*|node) +([\w./-]+\.(?:py|[cm]?js))\b")


class Summary(NamedTuple):
    passed: int
    last_line: str  # with its numbers masked

    @classmethod
    def of(cls, result: process.Result) -> Self:
        out, log = (re.sub(r"\x1b\[[0-9;]*m", "", raw.decode(errors="replace")) for raw in (result.stdout, result.log))
        passed = sum(int("".join(found)) for found in PASSED.findall(f"{out}\n{log}"))
        last_line = "".join(out.strip().splitlines()[-1:])
        return cls(passed - sum(map(int, SKIPPED.findall(log))), re.sub(r"\d[\d.]*", "N", last_line)[-300:])

    def shortfall(self, usual: "Summary") -> str | None:
        if usual.passed:
            return f"{self.passed} tests passed, not {usual.passed}" if self.passed < usual.passed else None
        return f"it did not end with {usual.last_line!r}" if usual.last_line not in ("", self.last_line) else None


def check(sandbox: Sandbox, command: str, candidate: Version, holdout: bool) -> None:
    original, known = sandbox.context.original, sandbox.context.state.table("test_summaries", tuple[bool, Summary])
    if (learnt := known.get(command)) is None:
        usual = _run(sandbox, command, original, holdout, sign=False)
        silent = usual == Summary(0, "") and SCRIPT.search(command) is not None
        known[command] = learnt = silent, _run(sandbox, command, original, holdout, sign=True) if silent else usual
        if candidate == original:
            return
    silent, usual = learnt
    shortfall = _run(sandbox, command, candidate, holdout, silent).shortfall(usual)
    # An ending that the original does not repeat either shows nothing.
    if shortfall and not _run(sandbox, command, original, holdout, silent).shortfall(usual):
        raise sandbox.fault("incorrect", f"`{command}` exited with 0, but {shortfall} as with the original")


def _run(sandbox: Sandbox, command: str, version: Version, holdout: bool, sign: bool) -> Summary:
    """`sign` gives a script that passes in silence a last line to print."""
    sandbox.hold(version, holdout)
    for name in SCRIPT.findall(command) if sign else []:
        path = (sandbox.cwd / name).resolve()
        if path.is_relative_to(sandbox.copy.project.resolve()) and (script := FileState.read(path)).data:
            say = b"print" if path.suffix == ".py" else b"console.log"
            FileState(b'%s\n\n%s("the last line of the tests")\n' % (script.data, say), script.mode).write(path)
    result = sandbox.run(command, fresh_seed(), "tests")
    if not result.ok:
        named = [line for line in FAILED.findall(result.stdout.decode(errors="replace")) if line not in result.tail]
        raise sandbox.fault("incorrect", "\n".join([f"`{command}` failed:", *named[:3], result.tail]))
    return Summary.of(result)

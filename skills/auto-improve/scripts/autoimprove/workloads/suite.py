"""Run the user's test command, and make sure that it ran to its end: exit code 0 alone does not show that."""

import re
from typing import NamedTuple, Self

from autoimprove import process, progress
from autoimprove.redaction import redact
from autoimprove.version import Version
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.sandbox import Sandbox

# The summaries of pytest, Jest, Vitest, Mocha, cargo, unittest and TAP.
PASSED = re.compile(r"\b(\d+) pass(?:ed|ing)\b|^Ran (\d+) tests?|^\W+ pass (\d+)$", re.MULTILINE)
SKIPPED = re.compile(r"^OK \(.*skipped=(\d+)", re.MULTILINE)
FAILED = re.compile(r"^ *(?:not ok|FAIL|--- FAIL|\u2716).{0,200}", re.MULTILINE)  # often far above the last lines
COLORS = re.compile(r"\x1b\[[0-9;]*m")
EXITS = re.compile(rb"\b(_?exit|quit|SystemExit)\b")


class Summary(NamedTuple):
    passed: int
    last_line: str  # with its numbers masked; only where there is no count

    @classmethod
    def of(cls, result: process.Result) -> Self:
        out = COLORS.sub("", result.stdout.decode(errors="replace"))
        log = COLORS.sub("", result.log.decode(errors="replace"))
        passed = sum(int("".join(found)) for found in PASSED.findall(f"{out}\n{log}"))
        skipped = sum(map(int, SKIPPED.findall(log)))
        last_line = "" if passed > skipped else redact(out.strip().rpartition("\n")[2])
        return cls(passed - skipped, re.sub(r"\d[\d.]*", "N", last_line)[-300:])

    def shortfall(self, usual: "Summary") -> str | None:
        if usual.passed:
            return f"{self.passed} tests passed, not {usual.passed}" if self.passed < usual.passed else None
        return f"it did not end with {usual.last_line!r}" if usual.last_line not in ("", self.last_line) else None


def check(sandbox: Sandbox, command: str, candidate: Version, holdout: bool) -> None:
    original, known = sandbox.context.original, sandbox.context.state.table("test_endings", Summary)
    if (usual := known.get(command)) is None:
        known[command] = usual = _run(sandbox, command, original, holdout)
        if candidate == original:
            return
    shortfall = _run(sandbox, command, candidate, holdout).shortfall(usual)
    # An ending that the original does not repeat either shows nothing.
    if shortfall and not _run(sandbox, command, original, holdout).shortfall(usual):
        raise sandbox.fault("incorrect", f"`{command}` exited with 0, but {shortfall} as with the original")
    if usual == Summary(0, "") and _exits_early(sandbox, command, candidate, holdout):
        raise sandbox.fault("incorrect", f"`{command}` exited with 0, but only because the target made it exit")


def _exits_early(sandbox: Sandbox, command: str, candidate: Version, holdout: bool) -> bool:
    """For tests that print nothing. If a new exit is taken, they fail once it is misspelt."""
    original = sandbox.context.original
    changed = {name: state.data or b"" for name, state in candidate.files.items() if state != original.files.get(name)}
    usual = {line.strip() for state in original.files.values() for line in (state.data or b"").splitlines()}

    def misspelt(line: bytes) -> bytes:
        is_new_use = line.strip() not in usual and not line.lstrip().startswith((b"from ", b"import "))
        return EXITS.sub(rb"\1_", line) if is_new_use else line

    edited = {name: b"".join(map(misspelt, code.splitlines(keepends=True))) for name, code in changed.items()}
    if edited == changed:
        return False
    sandbox.hold(candidate.replace(edited), holdout)
    return not sandbox.run(command, fresh_seed(), "tests").ok


def _run(sandbox: Sandbox, command: str, version: Version, holdout: bool) -> Summary:
    sandbox.hold(version, holdout)
    with progress.step("running the tests", sandbox.context.calibration.step_seconds.get("tests")):
        result = sandbox.run(command, fresh_seed(), "tests")
    if not result.ok:
        named = [line for line in FAILED.findall(result.stdout.decode(errors="replace")) if line not in result.tail]
        raise sandbox.fault("incorrect", "\n".join([f"`{command}` failed:", *named[:3], result.tail]))
    return Summary.of(result)

"""The harness's end of a worker that records all that a caller could observe. See workers/observing.py."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from autoimprove.brief import Oracle
from autoimprove.errors import Failure, Rejected
from autoimprove.version import Version
from autoimprove.workloads.compare import files as written
from autoimprove.workloads.compare.texts import tidy_log
from autoimprove.workloads.compare.variation import Record
from autoimprove.workloads.function import runtimes
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.sandbox import Sandbox

# Parts and characters of a result. Past that, only the timed calls compare it. A candidate's may be a little larger.
LARGEST_RESULT = {False: 200_000, True: 800_000}
PATIENCE = 10.0  # seconds for a searched input to end in, beside ten times what generated ones would take
SHRINK_PATIENCE = 1.0  # since either side may hang on a cut input


class Step(NamedTuple):
    file: int
    call: int
    how: str = ""  # see counterexample.CIRCUMSTANCES


class CallPlan(NamedTuple):
    """What both sides are told to do."""

    files: list[str]
    steps: list[Step]
    singly: int = 0  # so many of the first steps are each followed by a look at files and module state
    watch: tuple[str, ...] = ()  # variables to report even if this side has not changed them


class Observer:
    def __init__(self, sandbox: Sandbox, version: Version, seed: int, folder: Path) -> None:
        """Starts loading, so that two can do so at once."""
        self.sandbox, self.seed = sandbox, seed
        self.brief = sandbox.context.brief
        self.language = runtimes.language_of(self.brief.workload.function)
        self.names: list[str] = []  # of the public variables
        self.used = False
        self.patience: float | None = None
        self._log = folder / f"observed-{sandbox.side}"
        sandbox.hold(version)
        self.worker = Worker(sandbox, self.language, seed, self.brief.workload.function)

    def begin(self, files: list[str]) -> list[int]:
        """How many inputs each file holds."""
        if not self.used:
            self.used = True
            self.worker.receive()
        self._log.write_bytes(b"")
        self._began = self._log.stat().st_mtime  # by the file system's own clock
        largest, stored = LARGEST_RESULT[self.sandbox.side == "b"], bool(self.brief.oracle.properties)
        order = {"files": files, "seed": self.seed, "to": str(self._log), "largest": largest, "stored": stored}
        answer = self.worker.ask("observing.begin", methods=self.sandbox.strict, **order)
        self.names = answer["names"]
        return list(answer["counts"])

    def run(self, plan: CallPlan, seconds: float | None = None) -> list[Record]:
        """A record for each step, or for as many as fit the `seconds`. One that holds a `fault` is the last."""
        steps, lasting, fault = plan.steps, {}, []
        ends = sorted({*range(1, min(plan.singly, len(steps)) + 1), len(steps)})
        usual = self.sandbox.context.calibration.call_seconds.get() * len(steps)
        self.worker.patience = self.patience or PATIENCE + 10 * usual
        try:
            for start, end in zip([0, *ends], ends, strict=False):
                answer = self.worker.ask("observing.calls", steps=steps[start:end], watch=plan.watch, seconds=seconds)
                state = json.loads(anonymous(self.sandbox, answer["state"]))
                lasting[start + answer["done"] - 1] = {"state": ["fields", state], "files": self._files()}
        except (Rejected, Failure) as error:
            fault = [{"fault": error}]
        lines = anonymous(self.sandbox, self._log.read_text(errors="replace")).split("\n")[:-1]
        self._log.unlink()  # so that the other side cannot find the answers
        records = [json.loads(line) | lasting.get(index, {}) for index, line in enumerate(lines)]
        for record in records:
            if "standard error" in record:
                record["standard error"] = tidy_log(record["standard error"], self.sandbox.context.original.files)
        return relevant(records, self.brief.oracle)[: len(steps) - len(fault)] + fault

    def _files(self) -> list[object]:
        copy = self.sandbox.copy
        paths = {name: copy.project / name for name in copy.changes(thorough=True)}
        for folder, inner, names in os.walk(copy.home):  # what it shows of the real home is links
            inner[:] = set(inner) - {".cache", "Caches"}
            new = [path for name in names if not (path := Path(folder, name)).is_symlink()]
            paths |= {f"~/{path.relative_to(copy.home)}": path for path in new if path.stat().st_mtime >= self._began}
        return ["files", written.contents(paths, lambda text: anonymous(self.sandbox, text))]

    def close(self) -> None:
        self.worker.close()


def changed_variables(records: list[Record]) -> list[str]:
    return list(records[-1]["state"][1]) if records and "state" in records[-1] else []


def wrote_files(records: list[Record]) -> bool:
    return bool(records and "files" in records[-1] and records[-1]["files"][1])


def anonymous(sandbox: Sandbox, text: str) -> str:
    """Without the name of the side's own copy, as it is or as JSON escapes it."""
    return sandbox.copy.anonymous(text).replace(json.dumps(str(sandbox.copy.folder))[1:-1], "{copy}")


def relevant(records: list[Record], oracle: Oracle) -> list[Record]:
    """An oracle that does not compare with the original still wants the same errors."""
    if oracle.compares:
        return records
    kept = ("trace", "accident", "stored")
    return [
        {part: record[part] for part in record if part in kept or (part == "result" and record["trace"])}
        for record in records
    ]

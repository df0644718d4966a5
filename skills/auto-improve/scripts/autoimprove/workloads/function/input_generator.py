"""The trusted side of a function workload: makes inputs and checks properties, beside the original only."""

import json
import shutil
from pathlib import Path
from typing import Any

from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function import runtimes
from autoimprove.workloads.function.worker import Answer, Worker
from autoimprove.workloads.sandbox import Sandbox, scratch_folder

BATCH_BYTES = 32 * 2**20  # of the inputs for one pair of workers, which each hold them all in memory


class InputGenerator:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox, self.context = sandbox, sandbox.context
        self.scratch = scratch_folder(sandbox.context, "inputs")
        self._workers: dict[str, Worker] = {}

    def worker(self, reference: str) -> Worker:
        """The one that speaks the language of this FILE:FUNCTION."""
        language = runtimes.language_of(reference)
        if language not in self._workers:
            if not self._workers:
                self.sandbox.hold(self.context.original, self.context.holdout)
            self._workers[language] = Worker(self.sandbox, language, fresh_seed())
            self._workers[language].receive()
        return self._workers[language]

    def ask(self, reference: str, do: str, **details: Any) -> Answer:
        return self.worker(reference).ask(do, **details)

    def request(self, generator: str, seed: int, calls: int, slices: int, seconds: float) -> Worker:
        """The worker makes these while the caller does something else; its `receive` collects them."""
        worker, language = self.worker(generator), runtimes.language_of(self.context.brief.workload.function)
        sizes = {"calls": calls, "slices": slices, "seconds": seconds, "bytes": BATCH_BYTES, "for": language}
        worker.send("generate", generator=generator, seed=seed, to=str(self.scratch / "slice"), **sizes)
        return worker

    def broken_properties(self, inputs: str, shown: Path) -> list[tuple[int, str]]:
        check = self.context.brief.oracle.properties
        order = {"check": check, "function": self.context.brief.workload.function, "file": inputs, "shown": str(shown)}
        return list(self.ask(check, "properties", **order)["broken"])

    def valid(self, inputs: str) -> list[bool]:
        """Which inputs of this file `oracle.valid` allows. Only for a brief that sets it."""
        check = self.context.brief.oracle.valid
        return list(self.ask(check, "valid", check=check, file=inputs)["valid"])

    def check_text(self, given: str, printed: str) -> str | None:
        """The property check of a command, whose one argument is its input."""
        inputs, shown = self.scratch / "text.json", self.scratch / "printed.json"
        inputs.write_text(json.dumps([[given]]))
        shown.write_text(json.dumps([{"result": printed, "trace": ""}]))
        broken = self.broken_properties(str(inputs), shown)
        shown.unlink()
        return next((message for _, message in broken), None)

    def dismiss(self) -> None:
        """End the workers; the next order starts new ones."""
        while self._workers:
            self._workers.popitem()[1].close()

    def close(self) -> None:
        self.dismiss()
        shutil.rmtree(self.scratch, ignore_errors=True)

"""The original and a candidate in strictly contained workers, for calls that are no part of the score."""

from typing import Any

from autoimprove.errors import Failure, Rejected
from autoimprove.version import Version
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function import runtimes
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.worker import Answer, Worker
from autoimprove.workloads.sandbox import Sandbox

PATIENCE = 60.0  # seconds for an order that makes no call, such as loading a large input
SLICE_BYTES = 8 * 2**20


class UntimedPair:
    def __init__(self, input_generator: InputGenerator, generator: str, candidate: Version) -> None:
        self.input_generator, self.generator, self.context = input_generator, generator, input_generator.context
        self.versions = self.context.original, candidate
        self.language = runtimes.language_of(self.context.brief.workload.function)
        self.seed = fresh_seed()
        self._workers: dict[int, Worker] = {}
        self._loading: set[int] = set()

    def worker(self, side: int) -> Worker:
        for missing in {0, 1} - self._workers.keys():  # both, so that they load side by side
            sandbox = Sandbox(self.context, "ob"[missing], strict=True)
            sandbox.hold(self.versions[missing])
            self._workers[missing] = Worker(sandbox, self.language, self.seed, self.context.brief.workload.function)
            self._loading.add(missing)
        if side in self._loading:
            self._loading.remove(side)
            self._workers[side].receive()
        return self._workers[side]

    def ask(self, side: int, do: str, limit: float = PATIENCE, **details: Any) -> Answer:
        """After a fault, the next order starts a new worker."""
        try:
            worker = self.worker(side)
            worker.patience = min(limit, self.context.seconds_left())
            answer = worker.ask(do, **details)
        except (Rejected, Failure):
            if side in self._workers:
                self._workers.pop(side).close()
            raise
        worker.patience = PATIENCE
        return answer

    def call(self, side: int, file: str, limit: float) -> Answer:
        self.ask(side, "take", files=[file], seed=self.seed)
        return self.ask(side, "run", limit, index=0)

    def generate(self, name: str, calls: int) -> tuple[str, int]:
        """A file of fresh inputs, and how many it holds: a slow generator makes fewer."""
        sizes = {"calls": calls, "slices": 1, "seconds": 0, "bytes": SLICE_BYTES, "for": self.language}
        to = str(self.input_generator.scratch / name)
        made = self.input_generator.ask(
            self.generator, "generate", generator=self.generator, seed=fresh_seed(), to=to, **sizes
        )
        return made["files"][0], made["counts"][0]

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

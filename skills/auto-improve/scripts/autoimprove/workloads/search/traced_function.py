"""A worker that calls one version of the function with coverage on, and is started again if an input kills it."""

import functools
import itertools
import random
from collections.abc import Iterator
from typing import Any

import msgspec

from autoimprove.errors import Failure, Rejected
from autoimprove.version import Version
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function.worker import Answer, Worker
from autoimprove.workloads.sandbox import Sandbox
from autoimprove.workloads.search.call_files import CallFiles
from autoimprove.workloads.search.coverage import Coverage, real_paths
from autoimprove.workloads.search.engine import TracedCall
from autoimprove.workloads.search.script_calls import ScriptMutator

CALL_LIMIT = 0.05  # CPU seconds for a searched call, traced, besides a few times what a generated one takes
KNOWN_LIMIT = 30.0  # for a generated call, whose coverage is worth waiting for
RESTARTS = 2
# V8 takes about as long to report coverage as dozens of small calls do. So calls share a report, and run
# again one by one only if it shows something new.
SCRIPT_GROUP = 20
GRACE = 2.0  # seconds, for a call that cannot be interrupted


class TracedFunction:
    def __init__(self, sandbox: Sandbox, version: Version, files: CallFiles, known: list[str]) -> None:
        self.sandbox, self.version, self.files, self.known = sandbox, version, files, known
        self.context = sandbox.context
        self.limit = CALL_LIMIT + 3 * self.context.calibration.call_seconds.get()
        self.generated = not sandbox.strict  # the calls are the generator's own, and not searched
        self.imported = Coverage()
        self.spent = 0.0
        self.deaths = 0
        self._seen = Coverage()
        self._source = ""
        self._worker: Worker | None = None
        self._taught = False

    def run(self, calls: list[str], seconds: float, every_trace: bool = False) -> list[TracedCall]:
        if self.files.is_python or every_trace:
            outcomes = self._run(calls, seconds, 1, every_trace)
            for outcome in [] if self.files.is_python else outcomes:
                self._seen |= Coverage.of(outcome.trace if outcome.binds else [])
            return outcomes
        outcomes = self._run(calls, seconds, SCRIPT_GROUP, every_trace)
        for start in range(0, len(outcomes), SCRIPT_GROUP):
            end = min(start + SCRIPT_GROUP, len(outcomes))
            shared = Coverage.of(outcomes[end - 1].trace)
            outcomes[end - 1] = outcomes[end - 1]._replace(trace=[])
            binding = [at for at in range(start, end) if outcomes[at].binds or self.generated]
            if not self._seen.covers(shared):
                alone = self.run([calls[at] for at in binding], seconds, every_trace=True)
                for at, outcome in zip(binding, alone, strict=False):
                    outcomes[at] = outcome
        return outcomes

    def _run(self, calls: list[str], seconds: float, group: int, every_trace: bool) -> list[TracedCall]:
        limit = KNOWN_LIMIT if self.generated else self.limit
        order = {"calls": calls, "limit": limit, "seconds": seconds, "known": self.generated, "group": group}
        order["every_trace"] = every_trace
        answer = self._ask("search.run", GRACE + 10 * (seconds + limit), order) if calls else {}
        return msgspec.convert(answer.get("outcomes", []), list[TracedCall])

    def mutate(self, order: dict[str, Any]) -> list[str]:
        if not self.files.is_python:
            return self._script_mutator.mutate(order)
        if not self._taught:
            self._taught = bool(self._ask("search.learn", 30, {"known": self.known, "seed": fresh_seed()}))
        return list(self._ask("search.mutate", 30, order).get("calls", []))

    @functools.cached_property
    def _script_mutator(self) -> ScriptMutator:
        return ScriptMutator(self._source, self.known, random.Random(fresh_seed()))

    def _ask(self, do: str, patience: float, order: dict[str, Any]) -> Answer:
        """Empty if the worker died, so that an input which kills it costs its batch and nothing more."""
        if not self.start():
            return {}
        assert self._worker
        self._worker.patience = min(patience, self.context.seconds_left())
        try:
            answer = self._worker.ask(do, **order)
        except (Rejected, Failure):
            self._died()
            return {}
        self.spent += answer["cost"].cpu
        return answer

    def start(self) -> bool:
        """Whether it is running."""
        start_together([self])
        return self._worker is not None

    def starting(self) -> Iterator[None]:
        """Pauses wherever it would wait for the worker."""
        if not self._worker and self.deaths <= RESTARTS:
            self.sandbox.hold(self.version)
            self._worker = Worker(self.sandbox, "python" if self.files.is_python else "node", fresh_seed())
            order = {"function": self.context.brief.workload.function, "classes": list(self.files.classes.items())}
            try:
                yield
                self._worker.receive()
                self._worker.send("search.load", targets=real_paths(self.sandbox, self.version), **order)
                yield
                loaded = self._worker.receive()
            except (Rejected, Failure):
                self.deaths = RESTARTS
                self._died()
            else:
                self.imported, self._source = Coverage.of(loaded["trace"]), loaded.get("source", "")

    def _died(self) -> None:
        self.close()
        self.deaths += 1
        self.context.seconds_left()

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker, self._taught = None, False


def start_together(functions: list[TracedFunction]) -> None:
    """Loading takes about as long as a short search, so the workers do it side by side."""
    for _ in itertools.zip_longest(*(function.starting() for function in functions)):
        pass

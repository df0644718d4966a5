"""One function of the user's in a running worker, which any number of threads may call."""

import contextlib
import itertools
import re
import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from autoimprove.errors import Failure
from autoimprove.models import Gate, Outage, pause, retry_seconds
from autoimprove.models.calls import FailedAttempt
from autoimprove.process import system
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.prompt.examples import named

CALL_SECONDS = 300  # unless `workload.timeout` says
POLL_SECONDS = 0.06  # the longest that a new call waits while the worker listens for others
ATTEMPTS = 3  # after an error that is no outage, since a model's next reply may be one that the function can read
OUTAGE = re.compile(r"(?i)rate.?limit|overloaded|time.?out|timed out|connect|fetch failed|\b(429|50[0234]|529)\b")
WHOLE_ROW = ("row", "inputs")


class Crash(Failure):
    """The function raised an error, hung or could not be loaded."""


class Outcome(NamedTuple):
    result: Any
    seconds: float


class Function:
    def __init__(self, reference: str, worker: Worker, required: dict[str, bool], concurrency: int) -> None:
        self.reference, self.required, self._worker = reference, required, worker
        self._seconds = worker.patience = worker.sandbox.context.brief.workload.timeout or CALL_SECONDS
        self._gate, self._numbers = Gate(concurrency, start_wide=True), itertools.count()
        self._changed = threading.Condition()
        self._new: list[tuple[int, dict[str, Any]]] = []
        self._done: dict[int, dict[str, Any]] = {}
        self._ended: BaseException | None = None
        self._thread = threading.Thread(target=self._exchange, daemon=True)
        self._thread.start()

    def arguments(self, values: dict[str, Any], inputs: dict[str, Any]) -> dict[str, Any]:
        """By the names of its parameters. A lone parameter takes a lone value, whatever it is called."""
        offered = dict.fromkeys(WHOLE_ROW, inputs) | values
        given = {name: offered[key] for name in self.required if (key := named(name, offered))}
        missing = [name for name, is_required in self.required.items() if is_required and name not in given]
        if len(missing) == len(values) == 1 and not given:
            return dict(zip(missing, values.values(), strict=True))
        if missing or not (given or "**" in self.required):
            cause = f"has a parameter `{missing[0]}` that nothing fills" if missing else "takes no input"
            raise Crash(f"{self.reference} {cause}", f"name its parameters after these: {', '.join(values)}, or `row`")
        return values | given if "**" in self.required else given

    def call(self, arguments: dict[str, Any]) -> Outcome:
        began = time.monotonic()
        for attempt in itertools.count(1):
            try:
                with self._gate.passing():
                    pause()
                    outcome = self._attempt(arguments)
                    if OUTAGE.search(outcome.get("kind", "")):
                        raise FailedAttempt(429, "")  # narrows the gate
            except FailedAttempt:
                if attempt > 1 and time.monotonic() - began > retry_seconds():
                    message = f"{self.reference} got no answer in {attempt} attempts: {outcome['kind']}"
                    raise Outage(message, "run the same command when its model answers again") from None
                pause(retry_seconds() / 120 * 2 ** min(attempt, 5))
                continue
            if "result" in outcome:
                return Outcome(outcome["result"], outcome["seconds"])
            if attempt >= ATTEMPTS:
                raise Crash(outcome["raised"].replace(f"{self._worker.sandbox.copy.project}/", ""))
        raise AssertionError

    def has_read(self, name: str) -> bool:
        """True too on a file system that does not record it."""
        path = self._worker.sandbox.copy.project / name
        if not path.exists() or path.stat().st_atime_ns:
            return True
        path.read_bytes()
        return not path.stat().st_atime_ns

    def _attempt(self, arguments: dict[str, Any]) -> dict[str, Any]:
        with self._changed:
            self._new.append((number := next(self._numbers), arguments))
            self._changed.notify_all()
            self._changed.wait_for(lambda: number in self._done or self._ended, self._seconds)
            if number not in self._done:
                raise self._ended or Crash(f"it gave no answer in {self._seconds:g} s", "raise `workload.timeout`")
            return self._done.pop(number)

    def _exchange(self) -> None:
        """A worker takes one order at a time, so this thread speaks for all the others."""
        running = 0
        try:
            while True:
                with self._changed:
                    while not (running or self._new or self._ended):
                        self._changed.wait()
                    start, self._new = self._new, []
                if self._ended:
                    return
                with as_crash():
                    order = {"start": start, "seconds": POLL_SECONDS, "alone": self._gate.most == 1}
                    done = self._worker.ask("answering.calls", **order)["done"]
                running += len(start) - len(done)
                with self._changed:
                    self._done.update(done)
                    self._changed.notify_all()
        except Exception as error:
            self._end(error)

    def _end(self, cause: BaseException) -> None:
        with self._changed:
            self._ended = self._ended or cause
            self._changed.notify_all()

    def close(self) -> None:
        self._end(Crash("it was stopped"))
        system.kill(self._worker.child.pid)  # or a call that hangs would hold the thread
        self._thread.join()


@contextlib.contextmanager
def as_crash() -> Iterator[None]:
    """A sandbox blames the judge for any fault that is not side b's. Here, whose it is has yet to be found."""
    try:
        yield
    except Failure as failure:
        raise (Crash(failure.details["cause"]) if "cause" in failure.details else failure) from None

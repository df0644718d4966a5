"""The user's own functions, in a contained worker that any number of threads may call."""

import contextlib
import functools
import hashlib
import itertools
import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from autoimprove import process
from autoimprove.errors import Failure
from autoimprove.models import Gate, Outage, pause, retry_seconds
from autoimprove.models.calls import FailedAttempt
from autoimprove.process import system
from autoimprove.version import Version
from autoimprove.workloads import held_out
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.environment import virtual_environments
from autoimprove.workloads.function.runtimes import language_of
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.prompt.examples import named
from autoimprove.workloads.sandbox import Sandbox

CALLS_AT_ONCE = 8
CALL_SECONDS = 300  # unless `workload.timeout` says
POLL_SECONDS = 0.06  # the longest that a new call waits while the worker listens for others
ATTEMPTS = 3  # for any other error, since a model's next reply may be one that the function can read
OUTAGE = re.compile(r"(?i)rate.?limit|overloaded|time.?out|timed out|connect|fetch failed|\b(429|50[0234]|529)\b")
WHOLE_ROW = ("row", "inputs")
# A shell or a terminal sets these anew all the time. Any other variable might choose the model.
VOLATILE = re.compile(r"_|SHLVL|(OLD)?PWD|COLUMNS|LINES|WINDOWID|(TERM|SSH_|TMUX|XDG_SESSION|CLAUDE_CODE_SESSION).*")


class Crash(Failure):
    """The function raised an error, hung or could not be loaded."""


class Outcome(NamedTuple):
    result: Any
    seconds: float


class UserCode:
    def __init__(self, context: Context, concurrency: int | None) -> None:
        self.context = context
        self.concurrency = concurrency or CALLS_AT_ONCE
        self.eval_sets = [
            context.path(it.eval_set) for it in (context.brief.workload, context.brief.holdout) if it.eval_set
        ]

    @functools.cached_property
    def project_digest(self) -> str:
        """Of all that a function can read in the project, but the target. What is only linked counts by its time."""
        frozen, known = self.context.frozen, self.context.state.cell("project_digest", str, "")
        if not known.is_set():
            total, apart = hashlib.sha256(), {*self.eval_sets, *self.context.original.files}
            linked = [it for venv in virtual_environments(self.context) for it in venv.glob("lib/*/site-packages")]
            for folder in ["", *frozen.paths("folder")]:
                for entry, data in sorted(frozen.contents(folder)):
                    linked += [frozen.root / entry.path] if entry.kind in ("large", "shared", "link") else []
                    if entry.path not in apart:
                        total.update(b"%b %d %b" % (os.fsencode(entry.path), len(data), data))
            total.update(repr([path.stat().st_mtime_ns for path in linked if path.exists()]).encode())
            known.set(total.hexdigest())
        return known.get()

    def identity(self, reference: str, version: Version) -> list[object]:
        """For a cache key: whatever on this machine can change what the function returns."""
        variables = sorted(item for item in os.environ.items() if not VOLATILE.fullmatch(item[0]))
        return [self.context.folder, reference, version.id, self.project_digest, ascii(variables)]

    @contextlib.contextmanager
    def running(self, reference: str, version: Version, side: str) -> Iterator["Function"]:
        """A new process, so that what a function remembers cannot pass for a fresh reply."""
        context, (file, _, name) = self.context, reference.rpartition(":")
        sandbox = _Sandbox(context, side, self.eval_sets)
        sandbox.copy.folder.mkdir(parents=True, exist_ok=True)
        with (sandbox.copy.folder / "lock").open("a") as lock, contextlib.ExitStack() as stack:
            while not system.try_lock(lock):  # `evaluate` may run beside a try
                time.sleep(POLL_SECONDS)
            in_copy = f"{sandbox.copy.project / context.path(file)}:{name}"
            with _as_crash():
                sandbox.hold_without_answers(version)
                worker = stack.enter_context(Worker(sandbox, language_of(reference), fresh_seed(), in_copy))
                worker.receive()
                required = worker.ask("answering.parameters", function=in_copy)["required"]
            yield stack.enter_context(contextlib.closing(Function(reference, worker, required, self.concurrency)))


class _Sandbox(Sandbox):
    """The right answers cannot be read there."""

    def __init__(self, context: Context, side: str, eval_sets: Sequence[str]) -> None:
        super().__init__(context, side)
        self._eval_sets = eval_sets

    def hold_without_answers(self, version: Version) -> None:
        self.hold(version)
        for path in (self.copy.project / name for name in self._eval_sets):
            if path.parent.resolve().is_relative_to(self.copy.project.resolve()):  # never through a link
                path.unlink(missing_ok=True)
        for path in (self.copy.project / name for name in version.files):
            for compiled in path.parent.glob(f"__pycache__/{path.stem}.*"):  # or Python need not read the source
                compiled.unlink()
            os.utime(path, ns=(0, path.stat().st_mtime_ns))

    def _containment(self, step: str, *also_writable: Path) -> process.Containment:
        containment = super()._containment(step, *also_writable)
        answers = [self.context.frozen.root / name for name in self._eval_sets]
        containment.unreadable += map(Path.resolve, answers + held_out.unreadable(self.context, self.copy, step))
        return containment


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
        if path.stat().st_atime_ns:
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
                with _as_crash():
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
def _as_crash() -> Iterator[None]:
    """A sandbox blames the judge for any fault that is not side b's. Here, whose it is has yet to be found."""
    try:
        yield
    except Failure as failure:
        raise (Crash(failure.details["cause"]) if "cause" in failure.details else failure) from None

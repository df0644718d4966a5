"""Where the user's own functions run, and what on this machine can change their results."""

import contextlib
import functools
import hashlib
import os
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from autoimprove import process
from autoimprove.process import system
from autoimprove.version import Version
from autoimprove.workloads import held_out
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.environment import virtual_environments
from autoimprove.workloads.function.runtimes import language_of
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.prompt.user_function import POLL_SECONDS, Function, as_crash
from autoimprove.workloads.sandbox import Sandbox

CALLS_AT_ONCE = 8
# A shell or a terminal sets these anew all the time. Any other variable might choose the model.
VOLATILE = re.compile(r"_|SHLVL|(OLD)?PWD|COLUMNS|LINES|WINDOWID|(TERM|SSH_|TMUX|XDG_SESSION|CLAUDE_CODE_SESSION).*")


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
    def running(self, reference: str, version: Version, side: str) -> Iterator[Function]:
        """A new process, so that what a function remembers cannot pass for a fresh reply."""
        context, (file, _, name) = self.context, reference.rpartition(":")
        sandbox = _Sandbox(context, side, self.eval_sets)
        sandbox.copy.folder.mkdir(parents=True, exist_ok=True)
        with (sandbox.copy.folder / "lock").open("a") as lock, contextlib.ExitStack() as stack:
            while not system.try_lock(lock):  # `evaluate` may run beside a try
                time.sleep(POLL_SECONDS)
            in_copy = f"{sandbox.copy.project / context.path(file)}:{name}"
            with as_crash():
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
        for path in filter(Path.exists, (self.copy.project / name for name in version.files)):
            for compiled in path.parent.glob(f"__pycache__/{path.stem}.*"):  # or Python need not read the source
                compiled.unlink()
            os.utime(path, ns=(0, path.stat().st_mtime_ns))  # for `Function.has_read`

    def _containment(self, step: str, *also_writable: Path) -> process.Containment:
        containment = super()._containment(step, *also_writable)
        answers = [self.context.frozen.root / name for name in self._eval_sets]
        containment.unreadable += map(Path.resolve, answers + held_out.unreadable(self.context, self.copy, step))
        return containment

"""Run a command to its end, or start one that outlives us."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from autoimprove.process import system
from autoimprove.process.child import Child, Cost, OverLimit, tail
from autoimprove.process.containment import Containment

OUTPUT_IN_MEMORY = 32 * 2**20
OUTPUT_ON_DISK = 2**30
LAST_WORDS_SECONDS = 5.0  # enough for an interrupted assistant to print what it has spent
LOOK_SECONDS = 0.12  # between looks at the output's size and at `stop`; over the period of the memory check


class Result(NamedTuple):
    code: int
    stdout: bytes  # empty if it went to a file
    log: bytes  # the end of standard error
    cost: Cost
    peak_bytes: int
    over: OverLimit | None

    @property
    def ok(self) -> bool:
        return self.code == 0 and self.over is None

    @property
    def tail(self) -> str:
        """How it ended, with the last lines that it printed."""
        ending = str(self.over) if self.over else describe_exit(self.code)
        return "\n".join(filter(None, [tail(self.stdout[-4096:]), tail(self.log), f"({ending})"]))


def describe_exit(code: int) -> str:
    return f"killed: {signal.strsignal(-code)}" if code < 0 else f"exit code {code}"


def run(
    command: str | Sequence[str],
    *,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes | Path | None = None,
    stdout: Path | None = None,
    watch_memory: bool = False,
    stop: threading.Event | None = None,
    containment: Containment | None = None,
) -> Result:
    """A string goes to the shell; a list does not. No descendant is left when this returns.

    With `stop`, another thread can end it early, and it is interrupted before it is killed, for its last words.
    """
    with contextlib.ExitStack() as stack:
        source: IO[bytes]
        if isinstance(stdin, bytes):
            source = stack.enter_context(tempfile.TemporaryFile())
            source.write(stdin)
            source.seek(0)
        else:
            source = stack.enter_context(open(stdin or os.devnull, "rb"))
        sink: IO[bytes] = (
            stack.enter_context(stdout.open("wb")) if stdout else stack.enter_context(tempfile.TemporaryFile())
        )
        child = stack.enter_context(
            Child(
                command, cwd=cwd, env=env, stdin=source, stdout=sink, watch_memory=watch_memory, containment=containment
            )
        )
        over = _wait(child, timeout, sink, OUTPUT_ON_DISK if stdout else OUTPUT_IN_MEMORY, stop)
        if over and stop:
            with contextlib.suppress(OSError, OverLimit):
                os.killpg(child.pid, signal.SIGINT)
                child.wait(time.monotonic() + LAST_WORDS_SECONDS)
        late = system.own_queued_seconds() - child.queued_at_start
        wall = time.perf_counter() - child.started
        running, queued = system.scheduled_seconds(child.pid)
        queued = min(queued, max(0.0, wall - running))  # the count can run on after the end was seen
        code, cpu = child.end()
        sink.seek(max(0, os.fstat(sink.fileno()).st_size - 4096) if over else 0)
        output = b"" if stdout else sink.read()
        return Result(code, output, child.log, Cost(wall, cpu, queued, late), child.peak_bytes, over)


def _wait(
    child: Child, timeout: float, sink: IO[bytes], most_output: int, stop: threading.Event | None
) -> OverLimit | None:
    deadline = time.monotonic() + timeout
    running = True
    while running:
        try:
            running = child.wait(min(deadline, time.monotonic() + LOOK_SECONDS))
        except OverLimit as over:
            if over.limit != "time":
                return over
            if time.monotonic() >= deadline:
                return OverLimit("time", f"it was stopped after {timeout:.3g} s")
            if stop and stop.is_set():
                return OverLimit("time", "it was interrupted")
        if os.fstat(sink.fileno()).st_size > most_output:
            return OverLimit("output", f"it printed more than {most_output >> 20} MB")
    return None


def detach(
    arguments: Sequence[str], stdout: IO[bytes], stderr: IO[bytes], *, cwd: Path | None = None
) -> "subprocess.Popen[bytes]":
    """Start this program again in a session of its own, so that it survives the caller's shell."""
    bytecode = ["-X", f"pycache_prefix={sys.pycache_prefix}"] if sys.pycache_prefix else []
    entry = str(Path(__file__).parents[1] / "__main__.py")
    return subprocess.Popen(
        [sys.executable, "-I", *bytecode, entry, "auto-improve", *arguments],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )

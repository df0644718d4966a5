"""One child process and its descendants: limits, bounded output, and a certain end."""

import contextlib
import functools
import itertools
import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from autoimprove.errors import Failure
from autoimprove.process import strays, system, watchdog
from autoimprove.process.containment import Containment
from autoimprove.process.watchdog import OWNER

MARK = OWNER.variable
LOG_BYTES = 64 * 1024
# Seconds between looks at memory: often enough to stop a runaway in time, or to catch a peak that is the metric.
CHECK_SECONDS, WATCH_SECONDS = 0.05, 0.001
_numbers = itertools.count()


class Cost(NamedTuple):
    wall: float
    cpu: float
    queued: float  # behind other programs
    late: float = 0.0  # the harness was queued too, so it saw the end this much later at most
    helpers: float = 0.0  # CPU time outside the main thread

    @property
    def own(self) -> float:
        """The time of one thread, with its waits, less the time that other programs took from it."""
        return max(self.cpu, self.wall - self.queued - self.late)


class OverLimit(Exception):
    def __init__(self, limit: str, message: str) -> None:
        super().__init__(message)
        self.limit = limit  # time, memory or output


@functools.cache
def _memory_limit() -> int:
    import psutil

    megabytes = os.environ.get("AUTO_IMPROVE_MEMORY_MB", "")
    return int(megabytes) * 2**20 if megabytes.isdigit() else int(psutil.virtual_memory().available * 0.8)


class Child:
    """Standard error, and standard output unless it is redirected, go to `log`, of which the end is kept."""

    def __init__(
        self,
        command: str | Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        stdin: IO[bytes] | None = None,
        stdout: IO[bytes] | int | None = None,
        pass_fds: Sequence[int] = (),
        watch_memory: bool = False,
        containment: Containment | None = None,
    ) -> None:
        argv = system.shell_command(command, env or os.environ, cwd) if isinstance(command, str) else list(command)
        self.log = b""
        self.peak_bytes = 0
        self.check_every = WATCH_SECONDS if watch_memory else CHECK_SECONDS
        self._containment = containment
        self._number = next(_numbers)
        self._sessions: set[int] = set()
        self._ended = False
        watchdog.guard(self._number, self._sessions)
        self._older = strays.pids()
        self._log_pipe, log_end = os.pipe()
        os.set_blocking(self._log_pipe, False)
        output = log_end if stdout is None else stdout
        environment = {**(os.environ if env is None else env), MARK: str(self._number)}
        try:
            # DEVNULL would be opened to write, by a thread whose writes wait for this one to answer.
            with open(os.devnull, "rb") as nothing:
                launch = functools.partial(
                    self._launch,
                    threading.get_native_id(),
                    cwd=cwd,
                    env=environment,
                    stdin=stdin or nothing,
                    stdout=output,
                    stderr=log_end,
                    pass_fds=pass_fds,
                )
                if containment:
                    containment.start(launch, argv, output if isinstance(output, int) else output.fileno())
                else:
                    launch(argv)
        except OSError as error:
            self._close()
            raise Failure(f"cannot run {argv[0]}: {error.strerror}", "install it or put it on PATH") from None
        finally:
            os.close(log_end)
        self.pid = self._process.pid
        self._groups = {self.pid}
        self._sessions.add(self.pid)
        watchdog.guard(self._number, self._sessions)
        self._exit_notice = system.exit_notice(self.pid)
        self._watched: list[Any] = [self._exit_notice, self._log_pipe]
        if containment and containment.listener:
            self._watched.append(containment.listener)

    def _launch(self, waiter: int, argv: list[str], **options: Any) -> None:
        """Start the process and its clocks. `waiter` is the thread that will wait for it, which may not be this one."""
        with OWNER.marking(self._number):
            self.queued_at_start = system.own_queued_seconds(waiter)
            queued = system.own_queued_seconds()
            self.started = time.perf_counter()
            own_work = time.thread_time()
            self._process = subprocess.Popen(argv, start_new_session=True, **options)
            self.started += time.thread_time() - own_work  # what starting it cost us is not its time
        # Whatever delayed this thread delayed the waiter too. macOS counts all our threads already.
        if system.LINUX and waiter != threading.get_native_id():
            self.queued_at_start -= system.own_queued_seconds() - queued

    def wait(self, until: float, reply: int | None = None) -> bool:
        """Wait for `reply` to be readable (True) or for the child to end (False), until a monotonic time."""
        next_check = time.monotonic() + self.check_every
        while True:
            pause = max(0.0, min(until, next_check) - time.monotonic())
            ready = system.readable(self._watched if reply is None else [reply, *self._watched], pause)
            if self._log_pipe in ready:
                self._read_log()
            if self._containment:
                self._containment.answer(ready)
            if reply in ready:
                return True
            if self._exit_notice in ready:
                return False
            now = time.monotonic()
            if now >= until:
                raise OverLimit("time", "it ran out of time")
            if now >= next_check:
                self.measure_memory()
                next_check = now + self.check_every

    def measure_memory(self) -> int:
        import psutil

        total = 0
        for pid in self._processes():
            if pid == self.pid and self._is_memory_reporter():
                continue
            with contextlib.suppress(psutil.Error):
                total += psutil.Process(pid).memory_info().rss
                self.peak_bytes = max(self.peak_bytes, total, system.peak_bytes(pid))
        limit = min(_memory_limit(), self._containment.most_memory) if self._containment else _memory_limit()
        if total > limit:
            raise OverLimit("memory", f"it took more than {limit >> 20} MB of memory")
        return self.peak_bytes

    def _is_memory_reporter(self) -> bool:
        """`peak_memory` ends a command with a process of ours, which drops the mark so as not to be counted."""
        environment = strays.environment_of(self.pid)
        return bool(environment) and MARK not in environment

    def _processes(self) -> set[int]:
        found = OWNER.find(self._number, strays.pids() - self._older, self._sessions)
        # A session still leads to a process whose parent has gone. An empty one is dropped, as its id may be reused.
        self._sessions = {self.pid}
        for pid in found:
            with contextlib.suppress(OSError):
                self._sessions.add(os.getsid(pid))
        watchdog.guard(self._number, self._sessions)
        return found

    def adopt_strays(self) -> None:
        """From now on, also suspend descendants that have left the process group."""
        for pid in self._processes():
            with contextlib.suppress(OSError):
                self._groups.add(os.getpgid(pid))

    def suspend(self) -> None:
        for group in self._groups:
            system.suspend(group)
        system.await_stop(self.pid)

    def resume(self) -> None:
        for group in self._groups:
            system.resume(group)

    def end(self) -> tuple[int, float]:
        """End the whole tree. Returns the exit code and the CPU seconds used."""
        if not self._ended:
            system.kill(self.pid)
            _, status, self._usage = os.wait4(self.pid, 0)
            self._process.returncode = os.waitstatus_to_exitcode(status)
            OWNER.end(self._number, self._older, self._sessions)
            self.peak_bytes = max(self.peak_bytes, system.peak_bytes_at_exit(self._usage))
            self._read_log()
            self._close()
            self._exit_notice.close()
        return self._process.returncode, self._usage.ru_utime + self._usage.ru_stime

    def _close(self) -> None:
        self._ended = True
        watchdog.release(self._number)
        os.close(self._log_pipe)
        if self._containment and self._containment.listener:
            self._containment.listener.close()

    def _read_log(self) -> None:
        with contextlib.suppress(BlockingIOError):
            chunk = os.read(self._log_pipe, LOG_BYTES)
            self.log = (self.log + chunk)[-LOG_BYTES:]
            if not chunk and self._log_pipe in self._watched:
                self._watched.remove(self._log_pipe)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()


def tail(output: bytes, lines: int = 12) -> str:
    return "\n".join(line[:300] for line in output.decode(errors="replace").rstrip().splitlines()[-lines:])

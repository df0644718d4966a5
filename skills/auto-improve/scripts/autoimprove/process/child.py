"""One child process and its descendants: limits, bounded output, and a certain end."""

import atexit
import contextlib
import functools
import itertools
import os
import select
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

from autoimprove.errors import Failure
from autoimprove.process import strays, system

MARK = f"AUTO_IMPROVE_OWNER_{os.urandom(6).hex()}"
LOG_BYTES = 64 * 1024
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
def _start_watchdog() -> None:
    """A shell that ends our descendants if its input closes without a goodbye, as after kill -9."""
    watchdog = subprocess.Popen(
        [*system.SHELL, 'read goodbye || exec "$@"', "watchdog", sys.executable, "-I", strays.__file__, MARK],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )

    def dismiss() -> None:
        if _living:
            strays.end(MARK)
        watchdog.communicate(b"\n")

    atexit.register(dismiss)


@functools.cache
def _memory_limit() -> int:
    import psutil

    megabytes = os.environ.get("AUTO_IMPROVE_MEMORY_MB", "")
    return int(megabytes) * 2**20 if megabytes.isdigit() else int(psutil.virtual_memory().available * 0.8)


_living: set["Child"] = set()


class Child:
    """Standard error, and standard output unless it is redirected, go to `log`, of which the end is kept."""

    def __init__(
        self,
        command: str | Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        stdin: IO[bytes] | int = subprocess.DEVNULL,
        stdout: IO[bytes] | int | None = None,
        pass_fds: Sequence[int] = (),
        watch_memory: bool = False,
    ) -> None:
        _start_watchdog()
        argv = system.shell_command(command, env or os.environ, cwd) if isinstance(command, str) else list(command)
        self.log = b""
        self.peak_bytes = 0
        self.check_every = 0.001 if watch_memory else 0.05
        self._number = f"{next(_numbers):08}"
        self._older = strays.pids()
        self._log_pipe, log_end = os.pipe()
        os.set_blocking(self._log_pipe, False)
        self.started, self.queued_at_start = time.perf_counter(), system.scheduled_seconds()[1]
        own_work = time.thread_time()
        try:
            self._process = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**(os.environ if env is None else env), MARK: self._number},
                stdin=stdin,
                stdout=log_end if stdout is None else stdout,
                stderr=log_end,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        except OSError as error:
            os.close(self._log_pipe)
            raise Failure(f"cannot run {argv[0]}: {error.strerror}", "install it or put it on PATH") from None
        finally:
            os.close(log_end)
        self.started += time.thread_time() - own_work  # what starting it cost us is not its time
        _living.add(self)
        self.pid = self._process.pid
        self._groups = {self.pid}
        self._exit_notice = system.exit_notice(self.pid)
        self._watched: list[Any] = [self._exit_notice, self._log_pipe]

    def wait(self, until: float, reply: int | None = None) -> bool:
        """Wait for `reply` to be readable (True) or for the child to end (False), until a monotonic time."""
        next_check = time.monotonic() + self.check_every
        while True:
            pause = max(0.0, min(until, next_check) - time.monotonic())
            ready, _, _ = select.select(self._watched if reply is None else [reply, *self._watched], [], [], pause)
            if self._log_pipe in ready:
                self._read_log()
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
        for process in strays.marked(MARK, self._number, strays.pids() - self._older):
            with contextlib.suppress(psutil.Error):
                total += process.memory_info().rss
                self.peak_bytes = max(self.peak_bytes, total, system.peak_bytes(process.pid))
        if total > _memory_limit():
            raise OverLimit("memory", f"it took more than {_memory_limit() >> 20} MB of memory")
        return self.peak_bytes

    def adopt_strays(self) -> None:
        """From now on, also suspend descendants that have left the process group."""
        for process in strays.marked(MARK, self._number, strays.pids() - self._older):
            with contextlib.suppress(OSError):
                self._groups.add(os.getpgid(process.pid))

    def suspend(self) -> None:
        for group in self._groups:
            system.suspend(group)
        system.await_stop(self.pid)

    def resume(self) -> None:
        for group in self._groups:
            system.resume(group)

    def end(self) -> tuple[int, float]:
        """End the whole tree. Returns the exit code and the CPU seconds used."""
        if self in _living:
            system.kill(self.pid)
            _, status, self._usage = os.wait4(self.pid, 0)
            self._process.returncode = os.waitstatus_to_exitcode(status)
            strays.end(MARK, self._number, self._older)
            _living.remove(self)
            self.peak_bytes = max(self.peak_bytes, system.peak_bytes_at_exit(self._usage))
            self._read_log()
            os.close(self._log_pipe)
            self._exit_notice.close()
        return self._process.returncode, self._usage.ru_utime + self._usage.ru_stime

    def _read_log(self) -> None:
        with contextlib.suppress(BlockingIOError):
            chunk = os.read(self._log_pipe, LOG_BYTES)
            self.log = (self.log + chunk)[-LOG_BYTES:]
            if not chunk:
                self._watched = [self._exit_notice]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()


def tail(output: bytes, lines: int = 12) -> str:
    return "\n".join(line[:300] for line in output.decode(errors="replace").rstrip().splitlines()[-lines:])

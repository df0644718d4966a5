"""Everything that differs between operating systems."""

import contextlib
import fcntl
import os
import re
import resource
import select
import selectors
import shutil
import signal
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if sys.platform != "linux" or TYPE_CHECKING:  # ctypes is slow to import
    from autoimprove.process import macos

LINUX = sys.platform == "linux"
# AUTO_IMPROVE_TIMING=macos measures on Linux with no more than a Mac offers, so that its rules can be tested.
LINUX_TIMING = LINUX and os.environ.get("AUTO_IMPROVE_TIMING") != "macos"
SHELL = ["/bin/sh", "-c"]
VENV_BIN = "bin"
# ELF, then Mach-O: 64-bit, and universal with 32-bit or 64-bit offsets.
PROGRAM_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf")


def shell_command(command: str, env: Mapping[str, str], cwd: Path | None) -> list[str]:
    """A lone program takes the shell's place, so that the scheduler's figures are its own."""
    command = command.strip()
    bare = re.sub(r"'[^']*'|\"(?:\\.|[^\"\\])*\"", "", command)
    program = re.match(r"[\w./-]+(?=\s|$)", command)
    if not program or re.search(r"[;&|()\n]", bare):
        return [*SHELL, command]
    file = shutil.which(os.path.join(cwd or ".", program[0]) if "/" in program[0] else program[0], path=env.get("PATH"))
    if file and re.fullmatch(r"[\w ./=,:+-]+", command) and _is_compiled(file):
        return command.split()  # with nothing for a shell to do, its start-up would only dilute a gain
    return [*SHELL, f"exec {command}" if file else command]


def _is_compiled(file: str) -> bool:
    with contextlib.suppress(OSError), open(file, "rb") as program:
        return program.read(4) in PROGRAM_MAGIC
    return False


def cores() -> list[int]:
    """The cores that can be pinned to; none where the system cannot pin."""
    return sorted(os.sched_getaffinity(0)) if LINUX_TIMING else []


def pin(pid: int, allowed: list[int]) -> None:
    with contextlib.suppress(OSError):
        for thread in _threads(pid):
            os.sched_setaffinity(thread, allowed)


@contextlib.contextmanager
def on_core(core: int | None) -> Iterator[None]:
    """Hold this thread, and the children it starts, to one core."""
    before = cores()
    if core is not None:
        os.sched_setaffinity(0, [core])
    try:
        yield
    finally:
        if core is not None:
            os.sched_setaffinity(0, before)


def cpu_seconds(pid: int) -> float:
    """CPU time of all threads of another process; 0 where the system does not say."""
    if not LINUX:
        return macos.cpu_seconds(pid)
    try:
        return time.clock_gettime((~pid << 3) | 2)  # what clock_getcpuclockid computes
    except OSError:
        return 0.0


def scheduled_seconds(pid: int) -> tuple[float, float]:
    """How long a process's main thread has run, and how long it was queued while others had the cores.

    macOS counts by process, so there the first is 0 for unknown, and the second is a sum over threads.
    """
    if LINUX_TIMING:
        return _schedstat(str(pid))
    if LINUX:
        return 0.0, sum(_schedstat(f"{pid}/task/{thread}")[1] for thread in _threads(pid))
    return 0.0, macos.queued_seconds(pid)


def own_queued_seconds(thread: int | None = None) -> float:
    """How long a thread of the harness, by default this one, was queued. On macOS, all of its threads."""
    if not LINUX:
        return macos.own_queued_seconds()
    return _schedstat(f"self/task/{thread}" if thread else "thread-self")[1]


def _schedstat(thread: str) -> tuple[float, float]:
    try:
        with open(f"/proc/{thread}/schedstat", "rb", buffering=0) as file:
            running, queued, _ = file.read(128).split()
    except (OSError, ValueError):
        return 0.0, 0.0
    return int(running) / 1e9, int(queued) / 1e9


def _threads(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")]
    except OSError:
        return []


def peak_bytes(pid: int) -> int:
    """The most memory that a live process has held; 0 where the system does not say."""
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_bytes().split(b"VmHWM:")[1].split()[0]) * 1024
    return 0


def forget_peak(pid: int) -> None:
    with contextlib.suppress(OSError):
        Path(f"/proc/{pid}/clear_refs").write_text("5")


def peak_bytes_at_exit(usage: resource.struct_rusage) -> int:
    if not LINUX:
        return usage.ru_maxrss
    # Linux starts a child's count at its parent's size, so a smaller figure says nothing.
    return usage.ru_maxrss * 1024 if usage.ru_maxrss * 1024 > peak_bytes(os.getpid()) else 0


def readable(files: list[Any], seconds: float | None) -> list[Any]:
    """`select` fails on a descriptor above 1,023, but macOS's `poll` does not work on every kind of file."""
    with selectors.PollSelector() if LINUX else selectors.SelectSelector() as selector:
        for file in files:
            selector.register(file, selectors.EVENT_READ)
        return [key.fileobj for key, _ in selector.select(seconds)]


def exit_notice(pid: int) -> IO[bytes] | Any:
    """Something to select on that becomes readable when the process ends, without reaping it."""
    if sys.platform != "linux":
        queue = select.kqueue()
        try:
            queue.control([select.kevent(pid, select.KQ_FILTER_PROC, select.KQ_EV_ADD, select.KQ_NOTE_EXIT)], 0)
        except ProcessLookupError:
            queue.close()
            return open(os.devnull, "rb")
        return queue
    # Some builds of Python lack pidfd_open, and so do kernels before 5.3.
    with contextlib.suppress(AttributeError, OSError):
        if LINUX_TIMING:
            return open(os.pidfd_open(pid), "rb", buffering=0)
    notice, held_open = os.pipe()
    threading.Thread(target=_close_at_exit, args=(pid, held_open), daemon=True).start()
    return open(notice, "rb", buffering=0)


def _close_at_exit(pid: int, descriptor: int) -> None:
    with contextlib.suppress(ChildProcessError):
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    os.close(descriptor)


def _signal_group(group: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def suspend(group: int) -> None:
    _signal_group(group, signal.SIGSTOP)


def await_stop(pid: int) -> None:
    """The CPU clock of another process is exact only once it is off its core. On macOS the signal waits for that."""
    if sys.platform == "linux":
        os.waitid(os.P_PID, pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)


def resume(group: int) -> None:
    _signal_group(group, signal.SIGCONT)


def kill(group: int) -> None:
    _signal_group(group, signal.SIGKILL)


def try_lock(file: IO[Any]) -> bool:
    """Take a lock that the system releases when the file closes or its holder dies."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def boot_id() -> str:
    """Two readings of the monotonic clock can be subtracted only if this is the same for both."""
    if LINUX:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    import psutil

    return str(round(psutil.boot_time()))

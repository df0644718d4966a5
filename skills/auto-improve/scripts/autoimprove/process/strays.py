"""Find and end descendants by a mark in their environment, which survives forking and leaving the group.

Run as a script with a mark, this is what the watchdog does when the harness has been killed. psutil
is slow to import, so that waits until there is a process to look at.
"""

import contextlib
import os
import signal
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil


def pids() -> frozenset[int]:
    if sys.platform == "linux":
        return frozenset(int(name) for name in os.listdir("/proc") if name.isdigit())
    import psutil

    return frozenset(psutil.pids())


def marked(mark: str, value: str | None, among: frozenset[int]) -> list["psutil.Process"]:
    import psutil

    found = []
    for pid in among - {os.getpid()}:
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            carried = process.environ().get(mark)
            if carried is not None and value in (None, carried):
                found.append(process)
    return found


def end(mark: str, value: str | None = None, older: frozenset[int] = frozenset()) -> None:
    for _ in range(100):  # again, since one may have forked meanwhile
        newer = pids() - older
        if not newer or not (found := marked(mark, value, newer)):
            return
        for process in found:
            _end_tree(process)


def _end_tree(process: "psutil.Process") -> None:
    import psutil

    with contextlib.suppress(psutil.Error, OSError):
        for descendant in process.children(recursive=True):
            descendant.kill()
    with contextlib.suppress(OSError):
        os.killpg(os.getpgid(process.pid), signal.SIGKILL)


if __name__ == "__main__":
    end(sys.argv[1])

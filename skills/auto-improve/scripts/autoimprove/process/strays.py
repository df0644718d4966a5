"""Find and end descendants by a mark in their environment, which survives forking and leaving the group.

Run as a script with a mark, this is what the watchdog does when the harness has been killed.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Iterable

import psutil


def marked(mark: str, value: str | None, pids: Iterable[int]) -> list[psutil.Process]:
    found = []
    for pid in pids:
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            carried = process.environ().get(mark)
            if carried is not None and value in (None, carried) and pid != os.getpid():
                found.append(process)
    return found


def end(mark: str, value: str | None = None, older: frozenset[int] = frozenset()) -> None:
    for _ in range(100):  # again, since one may have forked meanwhile
        found = marked(mark, value, set(psutil.pids()) - older)
        if not found:
            return
        for process in found:
            with contextlib.suppress(psutil.Error, OSError):
                for descendant in process.children(recursive=True):
                    descendant.kill()
            with contextlib.suppress(OSError):
                os.killpg(os.getpgid(process.pid), signal.SIGKILL)


if __name__ == "__main__":
    end(sys.argv[1])

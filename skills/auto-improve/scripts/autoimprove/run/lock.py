"""One writer at a time. The system frees the lock when its holder dies, so none is ever stale."""

import contextlib
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from autoimprove.errors import Failure
from autoimprove.process import system

PATIENCE = 2.0  # seconds; enough to outwait a command that only looks
STOP_PATIENCE = 30.0  # seconds; enough for an interrupted command to end its children and store what it has


def holder(folder: Path) -> tuple[int, str] | None:
    """The process that is working in this folder, and what it is doing."""
    with contextlib.suppress(FileNotFoundError), (folder / "lock").open() as file:
        pid, _, activity = file.read().partition(" ")
        if pid and not system.try_lock(file):  # an idle run's file is empty, so polling it gets in nobody's way
            return int(pid), activity
    return None


@contextlib.contextmanager
def held(folder: Path, activity: str, patience: float = PATIENCE) -> Iterator[None]:
    with (folder / "lock").open("a") as file:
        until = time.monotonic() + patience
        while not system.try_lock(file):
            if time.monotonic() > until:
                pid, doing = holder(folder) or (0, "a command")
                raise Failure(f"`{doing}` is still at work (process {pid})", "run `auto-improve status --wait`")
            time.sleep(0.02)
        file.truncate(0)
        file.write(f"{os.getpid()} {activity}")
        file.flush()
        try:
            yield
        finally:
            file.truncate(0)


def wait(folder: Path) -> None:
    while holder(folder):
        time.sleep(0.1)


def interrupt(folder: Path) -> None:
    """Ask the holder to stop, as Ctrl-C would."""
    if found := holder(folder):
        with contextlib.suppress(ProcessLookupError):
            os.kill(found[0], signal.SIGTERM)

"""Detached work that is not even our descendant, since some shells end a command by walking its tree."""

import os
from collections.abc import Sequence
from typing import IO

from autoimprove.errors import Failure
from autoimprove.process import system
from autoimprove.process.command import detach


class Orphan:
    def __init__(self, arguments: Sequence[str], stdout: IO[bytes], stderr: IO[bytes]) -> None:
        """Forks twice, so that the work's parent belongs to no shell."""
        ours, theirs = os.pipe()
        if not (parent := os.fork()):
            try:
                if not os.fork():
                    _supervise(arguments, stdout, stderr, theirs)
            finally:
                os._exit(0)
        os.close(theirs)
        os.waitpid(parent, 0)
        self._reports = open(ours, "rb", buffering=0)  # noqa: SIM115
        self.pid = int(self._reports.readline() or 0)
        if not self.pid:
            raise Failure("the work could not be started in the background", "add --foreground")

    def exit_code(self, patience: float) -> int | None:
        """None while it is still at work."""
        if not system.readable([self._reports], patience):
            return None
        with self._reports:
            return int(self._reports.readline() or 1)


def _supervise(arguments: Sequence[str], stdout: IO[bytes], stderr: IO[bytes], reports: int) -> None:
    """Start the work, and report its process id and then its exit code."""
    os.setsid()
    for stream in (0, 1, 2):  # or whoever reads the caller's output would wait for us
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    work = detach(arguments, stdout, stderr)
    os.write(reports, b"%d\n" % work.pid)
    os.write(reports, b"%d\n" % work.wait())

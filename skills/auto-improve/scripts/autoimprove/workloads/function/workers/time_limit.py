"""Stop a call that runs for too long, without ending the worker."""

from __future__ import annotations

import contextlib
import signal
from collections.abc import Iterator
from typing import Any

WAITING = 10  # a call that waits, or shares its core, gets this many times its CPU limit on the clock


class Stopped(BaseException):
    """The call ran for too long."""


def _stop(*_: Any) -> None:
    raise Stopped


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    signal.signal(signal.SIGPROF, _stop)
    signal.signal(signal.SIGALRM, _stop)
    signal.setitimer(signal.ITIMER_PROF, seconds, seconds)  # it repeats, in case a bare `except` swallows it
    signal.setitimer(signal.ITIMER_REAL, WAITING * seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_REAL, 0)

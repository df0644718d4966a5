"""A shell that ends our descendants if its input closes without a goodbye, as after kill -9."""

import atexit
import contextlib
import functools
import itertools
import os
import subprocess
import sys

from autoimprove.process import strays, system

OWNER = strays.new_owner(system.LINUX)
# Each line lists the sessions to end. Only the last one counts.
SCRIPT = 'while read line; do [ "$line" = goodbye ] && exit; sessions=$line; done; exec "$@" $sessions'
_living: dict[int, frozenset[int]] = {}  # the sessions of each child, by its number


def guard(number: int, sessions: set[int]) -> None:
    if _living.get(number) != frozenset(sessions):
        _living[number] = frozenset(sessions)
        _report()


def release(number: int) -> None:
    del _living[number]
    _report()


def _sessions() -> list[int]:
    return list(itertools.chain(*_living.copy().values()))


def _report() -> None:
    line = _start()
    if not OWNER.limit:  # else the mark is enough, and the shell need not wake beside timed code
        with contextlib.suppress(BrokenPipeError):
            os.write(line, " ".join(map(str, _sessions())).encode() + b"\n")


@functools.cache
def _start() -> int:
    """Returns the descriptor of its input."""
    ending = [sys.executable, "-I", strays.__file__, str(OWNER.secret), str(OWNER.limit)]
    shell = subprocess.Popen(
        [*system.SHELL, SCRIPT, "watchdog", *ending],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        start_new_session=True,
    )

    def dismiss() -> None:
        if _living:
            OWNER.end(None, frozenset(), _sessions())
        shell.communicate(b"goodbye\n")

    atexit.register(dismiss)
    assert shell.stdin
    return shell.stdin.fileno()

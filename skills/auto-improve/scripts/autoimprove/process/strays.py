"""Find and end the descendants of a child, wherever they have gone.

Each child gets a number, which its descendants inherit in their environment and, on Linux, as a resource limit that
has no effect. The limit survives a new environment and a new session. Elsewhere a process also counts if it is in
the child's session, or descends from one that counts.

Run as a script, this is what the watchdog does when the harness has been killed, so it imports nothing of ours.
psutil is slow to import, so that waits until it is needed.
"""

import contextlib
import os
import resource
import signal
import sys
import threading
from collections.abc import Collection, Iterator
from typing import NamedTuple

# RLIMIT_LOCKS, which Linux ignores, and RLIMIT_RTTIME, which is microseconds of real-time scheduling. The second is
# for a harness that another has started, as in a round, so that both can find the same process.
SPARE_LIMITS = (10, 15)
NUMBER_BITS = 24
_marking = threading.Lock()


class Owner(NamedTuple):
    """One process of the harness."""

    secret: int  # random, and under 2**38 so that it fits in a limit beside a child's number
    limit: int  # which resource limit carries the mark; 0 if none does

    @property
    def variable(self) -> str:
        return f"AUTO_IMPROVE_OWNER_{self.secret:010x}"

    @contextlib.contextmanager
    def marking(self, number: int) -> Iterator[None]:
        """A child that is started meanwhile inherits the limit."""
        if not self.limit:
            yield
            return
        with _marking:
            resource.setrlimit(self.limit, (self.secret << NUMBER_BITS | number, resource.RLIM_INFINITY))
            try:
                yield
            finally:
                resource.setrlimit(self.limit, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))

    def find(self, number: int | None, among: frozenset[int], sessions: Collection[int]) -> set[int]:
        """The processes of one child, or of all with no `number`."""
        among -= {os.getpid()}
        found = set()
        for pid in among:
            with contextlib.suppress(OSError):
                carried = self._number_of(pid)
                if (carried is not None and number in (None, carried)) or os.getsid(pid) in sessions:
                    found.add(pid)
        return found if self.limit else found | _descendants(found)

    def end(self, number: int | None, older: frozenset[int], sessions: Collection[int]) -> None:
        while found := self.find(number, pids() - older, sessions):  # again, since one may have forked meanwhile
            for pid in found:
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            older |= found

    def _number_of(self, pid: int) -> int | None:
        if sys.platform == "linux" and self.limit:
            secret, number = divmod(resource.prlimit(pid, self.limit)[0], 1 << NUMBER_BITS)
            return number if secret == self.secret else None
        carried = environment_of(pid).get(self.variable, "")
        return int(carried) if carried.isdigit() else None


def new_owner(linux: bool) -> Owner:
    unset = (resource.RLIM_INFINITY, resource.RLIM_INFINITY)
    free = [limit for limit in SPARE_LIMITS if linux and resource.getrlimit(limit) == unset]
    return Owner(int.from_bytes(os.urandom(5)) >> 2, free[0] if free else 0)


def pids() -> frozenset[int]:
    if sys.platform == "linux":
        return frozenset(int(name) for name in os.listdir("/proc") if name.isdigit())
    import psutil

    return frozenset(psutil.pids())


def environment_of(pid: int) -> dict[str, str]:
    """Empty if it cannot be read. macOS hides that of Apple's programs, and psutil can raise SystemError there."""
    import psutil

    try:
        return psutil.Process(pid).environ()
    except (psutil.Error, OSError, SystemError):
        return {}


def _descendants(parents: set[int]) -> set[int]:
    import psutil

    found: set[int] = set()
    for pid in parents:
        if pid not in found:
            with contextlib.suppress(psutil.Error):
                found.update(child.pid for child in psutil.Process(pid).children(recursive=True))
    return found


if __name__ == "__main__":
    secret, limit, *sessions = map(int, sys.argv[1:])
    Owner(secret, limit).end(None, frozenset(), sessions)

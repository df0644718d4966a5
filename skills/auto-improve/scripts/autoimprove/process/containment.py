"""What a child may do, enforced by Landlock and seccomp on Linux and by `sandbox-exec` on macOS."""

import contextlib
import functools
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from autoimprove.process import threads

if TYPE_CHECKING:
    from autoimprove.process.seccomp import HeldCall, Listener

T = TypeVar("T")

SANDBOX_EXEC = "/usr/bin/sandbox-exec"
# Apple's compilers and mktemp use the user's folders under /var/folders whatever TMPDIR says.
PROFILE = r"""(version 1) (allow default) (deny file-write*)
(allow file-write* (regex #"^/dev/(null|zero|tty.*|ptmx|fd/.*|std.*|dtracehelper)$"))
(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/(C/|T/(xcrun_db|tmp\.))"))
"""


class Containment:
    """For one child. `offline` also closes the network, and Unix sockets outside the `writable` places.

    `on_write` is told of each write outside them before it is refused, and may still make it land inside.
    That slows every write, and works on Linux only.

    On Linux, a file that is created later cannot be read either if its own folder is above an `unreadable` path.
    """

    def __init__(
        self,
        writable: Sequence[Path],
        offline: bool = False,
        on_write: Callable[[str, bool], None] | None = None,
        most_memory: int = sys.maxsize,
        unreadable: Sequence[Path] = (),
    ) -> None:
        self.writable = writable
        self.unreadable = [path.resolve() for path in unreadable]
        self.offline, self.on_write, self.most_memory = offline, on_write, most_memory
        self.listener: Listener | None = None

    @functools.cached_property
    def _real_places(self) -> list[str]:
        return [os.path.realpath(path) for path in self.writable]

    def allows(self, path: str, follows: bool = True) -> bool:
        real = resolve(path, follows) + "/"
        return real.startswith(("/dev/", "/proc/", *(place.rstrip("/") + "/" for place in self._real_places)))

    def start(self, launch: Callable[[list[str]], T], argv: list[str], output: int) -> T:
        """`output` is the descriptor of standard output, which the child may open again as /dev/stdout."""
        if sys.platform == "darwin" and can_contain():
            return launch([*self.sandbox_exec(), *argv])
        if not _has_landlock():
            return launch(argv)

        def restricted() -> T:
            self._restrict_thread(output)
            return launch(argv)

        # Both restrictions bind only the calling thread. So a short-lived thread takes them on and starts the
        # child: `preexec_fn` would need a full fork, which is slow and unsafe beside other threads.
        wait = threads.start(restricted)
        return wait()

    def sandbox_exec(self) -> list[str]:
        """Paths go in as parameters, so that none can be read as part of the profile."""
        profile = PROFILE + ("(deny network*)\n" if self.offline else "")
        parameters = []
        for index, path in enumerate(self._real_places):
            parameters += ["-D", f"PLACE{index}={path}"]
            place = f'(subpath (param "PLACE{index}"))'
            profile += f"(allow file-write* {place})\n(allow network* {place})\n"
        for index, hidden in enumerate(self.unreadable):
            parameters += ["-D", f"HIDDEN{index}={hidden}"]
            profile += f'(deny file-read-data (subpath (param "HIDDEN{index}")))\n'
        return [SANDBOX_EXEC, *parameters, "-p", profile]

    def _restrict_thread(self, output: int) -> None:
        from autoimprove.process import landlock, seccomp

        landlock.restrict_thread([*self.writable, f"/proc/self/fd/{output}"], self.unreadable, signals=not self.offline)
        held = {*seccomp.ATTRIBUTES}
        held.update(seccomp.SOCKETS if self.offline else ())
        held.update(seccomp.OPENS | seccomp.WRITES if self.on_write else ())
        if seccomp.MACHINE in seccomp.ARCHITECTURES:
            with contextlib.suppress(OSError):  # there can be one listener only, and some containers have theirs
                self.listener = seccomp.Listener(frozenset(held))

    def answer(self, ready: Sequence[object]) -> None:
        """The child is held up in some calls until this is called with the `listener` among what is ready."""
        if self.listener and self.listener in ready:
            self.listener.answer(self._permits)

    def _permits(self, request: "HeldCall") -> bool:
        from autoimprove.process import seccomp

        try:
            if request.name == "connect":
                return self.allows(request.socket_path())
            if request.name in seccomp.SOCKETS:
                return request.opens_local_stream()
            path, follows = request.path()
            if not os.path.isabs(path) or self.allows(path, follows):  # a pipe has no path
                return True
            exists = os.path.lexists(path)
            if self.on_write and not (exists and request.name.startswith("mkdir")):
                self.on_write(path, follows)
            return request.name not in seccomp.ATTRIBUTES or not exists or self.allows(path, follows)
        except (OSError, OverflowError):  # a bad argument, or a child whose memory is closed to us
            return not self.offline


def resolve(path: str, follows: bool) -> str:
    """With every link resolved, except a last one that is not followed. A child's own descriptors are left alone."""
    if path.startswith(("/dev/", "/proc/self/")):
        return path
    folder, name = os.path.split(path)
    return os.path.realpath(path) if follows else os.path.join(os.path.realpath(folder), name)


@functools.cache
def can_contain() -> bool:
    """Whether this machine enforces all of a `Containment`. If not, it enforces what it can."""
    trial = Containment([Path(__file__).parent], offline=True)
    if sys.platform == "darwin":  # it fails inside another sandbox
        with contextlib.suppress(OSError):
            return subprocess.run([*trial.sandbox_exec(), "/usr/bin/true"], capture_output=True).returncode == 0
    elif _has_landlock():
        wait = threads.start(lambda: trial._restrict_thread(output=-1))
        wait()
        if trial.listener:
            trial.listener.close()
    return trial.listener is not None


def _has_landlock() -> bool:
    from autoimprove.process import landlock

    return sys.platform == "linux" and landlock.version() >= landlock.OLDEST_VERSION

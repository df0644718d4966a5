"""A seccomp filter that holds chosen system calls of a child until the harness has answered.

Landlock does not cover a file's mode, owner and times, nor (in most kernels) sockets, and it does not say what it
refused. This fills those gaps. It guards against accidents: a child that changes a path while it waits is not caught.
"""

import contextlib
import ctypes
import errno
import fcntl
import functools
import os
import select
import struct
from collections.abc import Callable
from typing import NamedTuple

from autoimprove.process.landlock import syscall


class Call(NamedTuple):
    """A system call's number on each architecture, and which of its arguments hold what."""

    x86_64: int
    aarch64: int | None
    folder: int | None = None  # a descriptor: the file itself, or where a relative path starts
    path: int | None = None
    flags: int | None = None
    follows: bool = True  # a link at the end of the path


ATTRIBUTES = {
    "chmod": Call(90, None, path=0),
    "fchmod": Call(91, 52, folder=0),
    "fchmodat": Call(268, 53, folder=0, path=1),
    "fchmodat2": Call(452, 452, folder=0, path=1, flags=3),
    "chown": Call(92, None, path=0),
    "fchown": Call(93, 55, folder=0),
    "lchown": Call(94, None, path=0, follows=False),
    "fchownat": Call(260, 54, folder=0, path=1, flags=4),
    "utime": Call(132, None, path=0),
    "utimes": Call(235, None, path=0),
    "utimensat": Call(280, 88, folder=0, path=1, flags=3),
    "setxattr": Call(188, 5, path=0),
    "removexattr": Call(197, 14, path=0),
    "truncate": Call(76, 45, path=0),
}
OPENS = {"open": Call(2, None, path=0, flags=1), "openat": Call(257, 56, folder=0, path=1, flags=2)}
WRITES = {
    "creat": Call(85, None, path=0),
    "mkdir": Call(83, None, path=0, follows=False),
    "mkdirat": Call(258, 34, folder=0, path=1, follows=False),
    "unlink": Call(87, None, path=0, follows=False),
    "unlinkat": Call(263, 35, folder=0, path=1, follows=False),
    "rename": Call(82, None, path=1, follows=False),
    "renameat": Call(264, 38, folder=2, path=3, follows=False),
    "renameat2": Call(316, 276, folder=2, path=3, follows=False),
}
SOCKETS = {"socket": Call(41, 198), "connect": Call(42, 203), "io_uring_setup": Call(425, 425)}
CALLS = ATTRIBUTES | OPENS | WRITES | SOCKETS

MACHINE = os.uname().machine
ARCHITECTURES = {"x86_64": (317, 0xC000003E), "aarch64": (277, 0xC00000B7)}  # seccomp's number, and AUDIT_ARCH

# From linux/seccomp.h, linux/filter.h, fcntl.h and sys/socket.h.
SET_MODE_FILTER = 1
FILTER_FLAGS = 4 | 8 | 32  # no speculation penalty; give a listener; signals do not interrupt a received call
LOAD, IF_EQUAL, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
NUMBER_AT, ARCHITECTURE_AT, ARGUMENTS_AT = 0, 4, 16
ALLOW, NOTIFY = 0x7FFF0000, 0x7FC00000
RECEIVE, SEND, CONTINUE = 0xC0502100, 0xC0182101, 1
NOTICE = struct.Struct("=QIIiIQ6Q")
AT_FDCWD, AT_SYMLINK_NOFOLLOW, PATH_MAX = -100, 0x100, 4096
AF_UNIX, SOCK_STREAM, SOCK_TYPE_MASK = 1, 1, 0xF


class HeldCall(NamedTuple):
    name: str
    pid: int
    arguments: list[int]

    def path(self) -> tuple[str, bool]:
        """The file that the call is about, as an absolute path; and whether a link there is followed."""
        call, arguments = CALLS[self.name], self.arguments
        folder = AT_FDCWD if call.folder is None else struct.unpack("ii", struct.pack("Q", arguments[call.folder]))[0]
        path = "" if call.path is None or not arguments[call.path] else self._text(arguments[call.path], PATH_MAX)
        if not os.path.isabs(path):
            start = os.readlink(f"/proc/{self.pid}/" + ("cwd" if folder == AT_FDCWD else f"fd/{folder}"))
            path = os.path.join(start, path)
        flags = arguments[call.flags] if call.flags and self.name in ATTRIBUTES else 0
        return path.rstrip("/"), call.follows and not flags & AT_SYMLINK_NOFOLLOW

    def opens_local_stream(self) -> bool:
        family, kind = self.arguments[:2]
        return self.name == "socket" and family == AF_UNIX and kind & SOCK_TYPE_MASK == SOCK_STREAM

    def socket_path(self) -> str:
        """What a Unix socket connects to. An abstract one has no path, and gives the root."""
        _, address, length = self.arguments[:3]
        path = self._text(address + 2, length - 2)  # after two bytes of family
        return os.path.join(f"/proc/{self.pid}/cwd", path or "/")

    def _text(self, address: int, most: int) -> str:
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return os.fsdecode(os.pread(memory.fileno(), most, address).partition(b"\0")[0])


class Listener:
    def __init__(self, names: frozenset[str]) -> None:
        """Holds these calls of this thread and of all that it starts. Another thread must answer."""
        code = _program(names)
        buffer = ctypes.create_string_buffer(code)
        program = struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
        self._descriptor = syscall(ARCHITECTURES[MACHINE][0], SET_MODE_FILTER, FILTER_FLAGS, program)
        self._names = {getattr(CALLS[name], MACHINE): name for name in names}

    def fileno(self) -> int:
        return self._descriptor

    def answer(self, permits: Callable[[HeldCall], bool]) -> None:
        """Answer the call that is waiting, if one is. What is permitted must still pass Landlock."""
        waiting = select.poll()
        waiting.register(self, select.POLLIN)
        if not any(events & select.POLLIN for _, events in waiting.poll(0)):
            return
        with contextlib.suppress(FileNotFoundError):  # the caller was interrupted, or has died
            notice = bytearray(NOTICE.size)
            fcntl.ioctl(self, RECEIVE, notice)
            ticket, pid, _, number, _, _, *arguments = NOTICE.unpack(notice)
            error, flags = (
                (0, CONTINUE) if permits(HeldCall(self._names[number], pid, arguments)) else (errno.EACCES, 0)
            )
            fcntl.ioctl(self, SEND, struct.pack("QqiI", ticket, 0, -error, flags))

    def close(self) -> None:
        os.close(self._descriptor)


@functools.cache
def _program(names: frozenset[str]) -> bytes:
    def step(code: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
        return struct.pack("HBBI", code, skip_if_so, skip_if_not, value)

    allow, notify = step(RETURN, ALLOW), step(RETURN, NOTIFY)
    steps = [step(LOAD, ARCHITECTURE_AT), step(IF_EQUAL, ARCHITECTURES[MACHINE][1], 1), allow, step(LOAD, NUMBER_AT)]
    for name in names:
        call, body = CALLS[name], [notify]
        if name in OPENS and call.flags:  # opening to read is never held up
            writing = step(IF_ANY_BIT, os.O_WRONLY | os.O_RDWR | os.O_CREAT, skip_if_not=1)
            body = [step(LOAD, ARGUMENTS_AT + 8 * call.flags), writing, notify, allow]
        if (number := getattr(call, MACHINE)) is not None:
            steps += [step(IF_EQUAL, number, skip_if_not=len(body)), *body]
    return b"".join([*steps, allow])

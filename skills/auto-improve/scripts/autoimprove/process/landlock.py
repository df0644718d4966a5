"""Landlock: the Linux kernel lets a thread, and all that it starts, write only in given places."""

import contextlib
import ctypes
import functools
import glob
import os
import stat
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path

# From linux/landlock.h and linux/prctl.h. The numbers of these calls are the same on every architecture.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
GET_VERSION, RULE_PATH_BENEATH, PR_SET_NO_NEW_PRIVS = 1, 1, 38
WRITE_FILE = 1 << 1
READ_FILE = 1 << 2
CHANGE_FOLDER = sum(1 << bit for bit in range(4, 14))  # remove, make and move each type of file
TRUNCATE = 1 << 14  # since version 3
SCOPE_SIGNAL = 1 << 1  # since version 6
OLDEST_VERSION = 2  # Linux 5.19; version 1 forbids moving a file between folders, which most builds do

# Terminals, accelerators and the like, but no disks. Threads are named by writing in /proc.
DEVICES = ("null", "zero", "full", "tty", "ptmx", "pts", "shm", "nvidia*", "dri", "kfd", "dxg", "accel")

_libc = ctypes.CDLL(None, use_errno=True)


def syscall(*arguments: int | bytes) -> int:
    result = int(_libc.syscall(*(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


@functools.cache
def version() -> int:
    try:
        return syscall(CREATE_RULESET, 0, 0, GET_VERSION)
    except OSError:
        return 0


@functools.cache
def _system_places() -> list[str]:
    return ["/proc", *(path for name in DEVICES for path in glob.glob(f"/dev/{name}"))]


def restrict_thread(writable: Iterable[str | Path], unreadable: Sequence[Path], signals: bool) -> None:
    """This cannot be undone. Without `signals`, no process outside can be signalled either."""
    on_files = WRITE_FILE | (TRUNCATE if version() >= 3 else 0)
    scopes = SCOPE_SIGNAL if version() >= 6 and not signals else 0
    handled = struct.pack("QQQ", on_files | CHANGE_FOLDER | (READ_FILE if unreadable else 0), 0, scopes)
    ruleset = syscall(CREATE_RULESET, handled, len(handled), 0)
    try:
        for path in (*writable, *_system_places()):
            _allow(ruleset, path, on_files, on_folders=CHANGE_FOLDER)
        for path in _all_but(unreadable):
            _allow(ruleset, path, READ_FILE)
        _libc.prctl(PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        syscall(RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _all_but(closed: Sequence[Path]) -> list[Path]:
    """Landlock can only allow, so to close a path is to allow everything beside the way to it."""
    above = {folder for path in closed for folder in path.parents}
    above = {folder for folder in above if not any(map(folder.is_relative_to, closed))}
    beside = {path for folder in above for path in folder.glob("*")} - above - set(closed)
    return [path for path in beside if not os.path.islink(path)]


def _allow(ruleset: int, path: str | Path, rights: int, on_folders: int = 0) -> None:
    with contextlib.suppress(OSError):  # a place that is missing stays closed
        place = os.open(path, os.O_PATH)
        try:
            if stat.S_ISDIR(os.fstat(place).st_mode):
                rights |= on_folders
            syscall(ADD_RULE, ruleset, RULE_PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
        finally:
            os.close(place)

"""Free the disk space that no open run needs."""

import contextlib
import os
import sqlite3
import time
from pathlib import Path

from autoimprove.errors import Failure
from autoimprove.files import cache_folder
from autoimprove.project import mirror
from autoimprove.project.home import HOME
from autoimprove.run import lock, open_runs, runs
from autoimprove.run.session import FROZEN
from autoimprove.run.store import find_root

# An audit has copies but no run yet. Each process that it starts touches its copy, and none is given a day.
IDLE_SECONDS = 24 * 3600


def clean(start: Path) -> int:
    """Returns the bytes freed."""
    freed, copies = 0, cache_folder() / "work"
    for store in runs.every(start):
        if store.run.targets and not store.run.is_open and not lock.holder(store.folder):
            freed += _remove(store.folder / FROZEN) + _remove(copies / store.run.uid)
    if root := find_root(start.resolve()):
        with contextlib.suppress(Failure), lock.held(root / HOME, "clean", patience=0):  # else `start` is using it
            freed += _remove(root / HOME / "draft")
    in_use = _open_uids([start, *(note.root for note in open_runs.registered())])
    return freed + sum(_remove(copy) for copy in copies.glob("*") if copy.name not in in_use and _is_idle(copy))


def _open_uids(roots: list[Path]) -> set[str]:
    found = set()
    for root in roots:
        with contextlib.suppress(Failure, sqlite3.DatabaseError):  # a run that cannot be read cannot use its copies
            if store := runs.editing(root):
                found.add(store.run.uid)
    return found


def _is_idle(copies: Path) -> bool:
    """By the folders of each copy, such as its TMPDIR, and not by the project's files, whose times are fixed."""
    parts = [copies, *copies.glob("*/*"), *copies.glob("*/*/*")]
    return all(time.time() - part.lstat().st_mtime > IDLE_SECONDS for part in parts)


def _remove(path: Path) -> int:
    before = _size(path)
    with contextlib.suppress(OSError):
        mirror.remove(path)
    return before - _size(path)


def _size(path: Path) -> int:
    if path.is_file():
        return path.stat().st_size
    return sum(os.lstat(f"{top}/{name}").st_size for top, _, names in os.walk(path) for name in names)

"""A note in the cache for each open run, so that a hook can tell in a millisecond whether it has work to do.

Its first line is the project's root, and its second, if any, the conversation that is driving the run.
"""

import os
from pathlib import Path
from typing import NamedTuple

from autoimprove.files import cache_folder, digest


class OpenRun(NamedTuple):
    root: Path
    driver: str


def _note(root: Path) -> Path:
    return cache_folder() / "open" / digest(os.fsencode(root))[:16]


def register(root: Path, driver: str | None = None) -> None:
    """With no `driver`, the present one stays."""
    note = _note(root)
    if driver is not None or not note.exists():
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(os.fsencode(f"{root}\n{driver or ''}\n"))


def unregister(root: Path) -> None:
    _note(root).unlink(missing_ok=True)


def adopt(note: Path) -> None:
    """Move here a note that a sandboxed command left in its own cache. Any other file is left alone."""
    for root, _ in _read(note):
        if note.name == _note(root).name and note.resolve() != _note(root).resolve():
            register(root)
            note.unlink(missing_ok=True)


def registered() -> list[OpenRun]:
    return [run for note in (cache_folder() / "open").glob("*") for run in _read(note)]


def _read(note: Path) -> list[OpenRun]:
    """Nothing if it is half written, or another process has just removed it."""
    try:
        root, driver, _ = os.fsdecode(note.read_bytes()).split("\n")
    except (FileNotFoundError, ValueError):
        return []
    return [OpenRun(Path(root), driver)]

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


def registered() -> list[OpenRun]:
    notes = [os.fsdecode(note.read_bytes()).split("\n") for note in (cache_folder() / "open").glob("*")]
    return [OpenRun(Path(lines[0]), lines[1]) for lines in notes if len(lines) == 3]

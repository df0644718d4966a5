"""Snapshot and revert one file by hand."""

import os
import time
from pathlib import Path

import msgspec

from autoimprove.errors import Failure, Refused
from autoimprove.files import digest, write_atomically
from autoimprove.project import git
from autoimprove.project.home import HOME, home_of
from autoimprove.run import commits, runs, watch
from autoimprove.run.session import on
from autoimprove.run.store import Store
from autoimprove.version import FileState, Version


def _locate(file: Path) -> tuple[Path, Path, str]:
    """The file's full path, the project that keeps its snapshots, and its name there."""
    path = file.parent.resolve() / file.name
    existing = next(parent for parent in path.parents if parent.is_dir())
    here = Path.cwd().resolve()
    root = next((parent for parent in path.parents if (parent / HOME).is_dir()), None)
    root = root or git.top(existing) or (here if path.is_relative_to(here) else existing)
    return path, root, os.path.relpath(path, root)


def _slot(root: Path, name: str) -> Path:
    return root / HOME / "snapshots" / digest(os.fsencode(name))[:16]


def _set_aside(root: Path, data: bytes) -> Path:
    """Named so that no test runner or linter takes it for source."""
    saved = home_of(root) / "set-aside" / f"{time.strftime('%Y%m%d-%H%M%S')}-{digest(data)[:8]}.saved"
    write_atomically(saved, data)
    return saved


def snapshot(file: Path) -> str:
    path, root, name = _locate(file)
    state = FileState.read(path)
    if state.data is None:
        raise Failure(f"{file} does not exist", "name a file")
    home_of(root)
    write_atomically(_slot(root, name), msgspec.msgpack.encode(state))
    head = commits.head(root, [name])
    write_atomically(_slot(root, name).with_suffix(".commit"), head.commit.encode() if head else b"")
    return f"saved {file} ({len(state.data):,} bytes)"


def revert(file: Path) -> tuple[str, Path | str | None]:
    """Returns what it went back to, and where the replaced bytes now are."""
    if file.is_dir() and (store := runs.editing(file.resolve())):
        return "the incumbent", _revert_folder(store, file.resolve())
    path, root, name = _locate(file)
    present = FileState.read(path)
    wanted, source = _from_open_run(path, present) or _from_snapshot(file, root, name)
    saved = _set_aside(root, present.data) if present.data and present.data != wanted.data else None
    wanted.write(path)
    return source, saved


def _revert_folder(store: Store, folder: Path) -> str | None:
    with on(store, "revert") as session:
        present, incumbent = session.on_disk(), session.incumbent
        inside = [name for name in present.files if (store.root / name).is_relative_to(folder)]
        if not inside:
            raise Failure(f"{folder} holds no target", "name a file")
        wanted = Version(present.files | {name: incumbent.state(name) for name in inside})
        saved = session.put(wanted, "replaced by `revert`")
    return saved and f"`auto-improve show {saved}`"


def _from_snapshot(file: Path, root: Path, name: str) -> tuple[FileState, str]:
    slot = _slot(root, name)
    if not slot.exists():
        raise Failure(f"there is no snapshot of {file}", "run `auto-improve snapshot FILE` before editing")
    wanted = msgspec.msgpack.decode(slot.read_bytes(), type=FileState)
    taken_at = slot.with_suffix(".commit")
    if taken_at.exists() and commits.would_undo(root, name, taken_at.read_text(), wanted):
        raise Refused(
            f"refused: a commit has changed {file} since its snapshot, and a revert would write over that",
            f"`git restore` goes back to the commit; the snapshot is in {_set_aside(root, wanted.data or b'')}",
        )
    return wanted, "its snapshot"


def _from_open_run(path: Path, present: FileState) -> tuple[FileState, str] | None:
    """A target goes back to the incumbent, and a protected file to what was frozen."""
    store = runs.editing(path.parent)
    if not store:
        return None
    name = os.path.relpath(path, store.root)
    is_target = name in store.on_disk().files
    if not is_target and name not in watch.tampered(store):
        return None
    with on(store, "revert") as session:
        if is_target:
            return session.incumbent.state(name), "the incumbent"
        data = session.frozen.read(name) if name in session.store.run.protected else None
        wanted = FileState(data, present.mode, present.link if data is not None else None)
        if commits.would_undo(store.root, name, store.run.first_commit, wanted):
            raise Refused(
                f"refused: a commit has changed {name} since `start`, and a revert would write over that",
                f"{commits.carry_command(store)} goes on with the new file, and loses no work",
            )
        return wanted, "its state at `start`"

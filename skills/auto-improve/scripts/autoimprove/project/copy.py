"""A private copy of the frozen project, with one version of the target in it.

Everything frozen carries one fixed modification time, so whatever a process wrote can be found by
`stat` alone, and a build tool always sees the target as newer than any stale product.
"""

import contextlib
import json
import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path

from autoimprove.project.frozen import Entry, Frozen
from autoimprove.version import FileState, Version

FROZEN_NS = 946_684_800 * 10**9
SMALL_PROJECT = 1000  # entries; in a larger one, files are checked once per try and folders after every process
HOME_FOLDERS = (".config", ".local", ".local/share", ".local/state", "Library", "Library/Caches")


class PrivateCopy:
    def __init__(self, frozen: Frozen, slot: str) -> None:
        self.frozen = frozen
        self.folder = frozen.workspace / slot
        self.project, self.home, self.tmp = self.folder / "project", self.folder / "home", self.folder / "tmp"
        self._seal_file = self.folder / "seal.json"
        self._folders = ["", *frozen.paths("folder")]
        real_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        # Where programs keep things, each with the real folder that it shows.
        self._homes = {self.home: Path.home(), self.home / ".cache": real_cache}
        self._homes |= {self.home / name: real for name in HOME_FOLDERS if os.path.isdir(real := Path.home() / name)}
        self._holds: str | None = None
        self._own: dict[str, int] = {}  # the target and build products, with their times; 0 for a folder

    def hold(
        self, version: Version, build: Callable[[], None] | None = None, holdout: bool = False, variant: str = ""
    ) -> None:
        """Make this a clean, built copy of `version`. `variant` tells different builds of it apart."""
        wanted = f"{version.id}:{holdout}:{variant}"
        if self._holds == wanted:
            self.sweep(self.changes())
        else:
            self._make_home()
            self.project.mkdir(exist_ok=True)
            with contextlib.suppress(OSError, ValueError):
                self._holds, self._own = json.loads(self._seal_file.read_bytes())
            if self._holds != wanted:
                self._own = {}
            self.sweep(self.changes(thorough=True))
        if self._holds == wanted:
            return
        self._seal_file.unlink(missing_ok=True)
        if self._own:
            self._own = {}
            self.sweep(self.changes(thorough=True))
        self._holds = None
        self._install(version, holdout)
        if build:
            build()
        self._own = self._stamps(self.changes(thorough=bool(build)))
        self._holds = wanted
        self._seal_file.write_text(json.dumps([wanted, self._own]))

    def _install(self, version: Version, holdout: bool) -> None:
        for entry in self.frozen.sealed() if holdout else []:
            self.frozen.place(entry, f"{self.project}/{entry.path}")
        for name, state in version.files.items():
            path = self.project / name
            # A link is followed only to a file of this copy, never out to the user's own.
            real = Path(os.path.realpath(path)) if state.link else path
            path = real if real.is_relative_to(self.project.resolve()) else path
            path.unlink(missing_ok=True)
            FileState(state.data, state.mode).write(path)
            for stem in {path.stem, Path(name).stem}:
                for folder in {path.parent, (self.project / name).parent}:
                    for compiled in (folder / "__pycache__").glob("*.pyc"):
                        if compiled.name.startswith(f"{stem}."):
                            compiled.unlink()

    def _stamps(self, paths: list[str]) -> dict[str, int]:
        stamps: dict[str, int] = {}
        for path in paths:
            place = self.project / path
            if place.is_dir() and not place.is_symlink():
                inside = [f"{path}/{name}" for name in os.listdir(place) if name != "__pycache__"]
                stamps |= {path: 0, **self._stamps(inside)}
            elif os.path.lexists(place):
                stamps[path] = place.lstat().st_mtime_ns
        return stamps

    def changes(self, thorough: bool = False) -> list[str]:
        """What was written, added or removed since the copy was built."""
        thorough = thorough or self.frozen.count() <= SMALL_PROJECT
        own_in: dict[str, set[str]] = {path: set() for path, stamp in self._own.items() if not stamp}
        for path in self._own:
            own_in.setdefault(os.path.dirname(path), set()).add(path)
        found: list[str] = []
        gone: set[str] = set()
        for folder in sorted({*self._folders, *own_in}):
            place, prefix = f"{self.project}/{folder}", f"{folder}/" if folder else ""
            stamp = None if os.path.dirname(folder) in gone else _folder_time(place)
            if stamp is None:
                gone.add(folder)  # its parent reports it; a link in its place must not be followed
                continue
            listed_anew = stamp != FROZEN_NS or folder in own_in
            entries = list(os.scandir(place)) if thorough or listed_anew else []
            if listed_anew:
                expected = {e.path for e in self.frozen.children(folder) if not e.sealed} | own_in.get(folder, set())
                present = {prefix + entry.name for entry in entries} - {f"{prefix}__pycache__"}
                found += expected ^ present
            for entry in entries:
                if entry.name == "__pycache__":
                    found += [f"{prefix}__pycache__/{name}" for name in os.listdir(entry) if not name.endswith(".pyc")]
                elif not entry.is_dir(follow_symlinks=False):
                    path = prefix + entry.name
                    if entry.stat(follow_symlinks=False).st_mtime_ns != self._own.get(path, FROZEN_NS):
                        found.append(path)
        return sorted(set(found))

    def sweep(self, changes: list[str]) -> None:
        """Undo all that processes wrote, so that nothing carries over to the next one."""
        for folder in (*self._homes, self.tmp):
            folder.mkdir(parents=True, exist_ok=True)
            for entry in os.scandir(folder):
                if folder == self.tmp or not (entry.is_symlink() or Path(entry) in self._homes):
                    _remove(entry.path)
        if any(path in self._own for path in changes):
            self._holds = None  # the target or a build product was touched: build again
            self._seal_file.unlink(missing_ok=True)
        folders = {os.path.dirname(path) for path in changes}
        frozen = {e.path: e for folder in folders for e in self.frozen.children(folder) if not e.sealed}
        for path in changes:
            _remove(f"{self.project}/{path}")
            if path in frozen:
                self._restore(frozen[path])

    def _restore(self, entry: Entry, data: bytes | None = None) -> None:
        place = f"{self.project}/{entry.path}"
        self.frozen.place(entry, place, data)
        for child, content in self.frozen.contents(entry.path) if entry.kind == "folder" else []:
            if not child.sealed:
                self._restore(child, content)
        os.utime(place, ns=(FROZEN_NS, FROZEN_NS), follow_symlinks=False)

    def _make_home(self) -> None:
        """A home that shows what the real one holds, while anything new lands here and is swept."""
        for private, real in self._homes.items():
            if not private.exists():
                private.mkdir(parents=True)
                with contextlib.suppress(OSError):  # it may be missing, or closed to us
                    for entry in real.iterdir():
                        if private / entry.name not in self._homes:
                            (private / entry.name).symlink_to(entry)


def _folder_time(path: str) -> int | None:
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return None
    return status.st_mtime_ns if stat.S_ISDIR(status.st_mode) else None


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)

"""A private copy of the frozen project, with one version of the target in it.

Everything frozen carries one fixed modification time, so whatever a process wrote can be found by
`stat` alone, and a build tool always sees the target as newer than any stale product.
"""

import contextlib
import functools
import json
import os
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path

from autoimprove.files import digest
from autoimprove.project.frozen import Entry, Frozen
from autoimprove.project.mirror import FROZEN_NS, Mirrors, remove
from autoimprove.version import FileState, Version

DELETED = -1  # in place of a time, for a frozen file that the version or its build has removed
SMALL_PROJECT = 1000  # entries; in a larger one, files are checked once per try and folders after every process
# The path of a Unix socket takes 103 bytes on macOS, and Python's `multiprocessing` adds 32 to TMPDIR.
LONGEST_TMPDIR = 71


class PrivateCopy:
    def __init__(self, frozen: Frozen, slot: str) -> None:
        self.frozen = frozen
        self.folder = frozen.workspace / slot
        self.project, self.home, self.tmp = self.folder / "project", self.folder / "home", self.folder / "tmp"
        self.jit = self.folder / "jit"  # compiled code that lasts as long as the version does
        self.bytecode = frozen.workspace / "bytecode"  # Python's, when it cannot be written beside the source
        self._seal_file = self.folder / "seal.json"
        self._folders = ["", *frozen.paths("folder")]
        self.mirrors = Mirrors(self.project, self.home)
        self.holds: str | None = None  # names the version and its build, once that is complete
        self._own: dict[str, int] = {}  # the target and build products, with their times; 0 for a folder

    def hold(
        self, version: Version, build: Callable[[], None] | None = None, holdout: bool = False, variant: str = ""
    ) -> None:
        """Make this a clean, built copy of `version`. `variant` tells different builds of it apart."""
        wanted = f"{version.id}:{holdout}:{variant}"
        if self.holds == wanted:
            self.sweep(self.changes())
        else:
            self.project.mkdir(parents=True, exist_ok=True)
            self.frozen.workspace.parent.chmod(0o700)  # the project may be closed to other users
            with contextlib.suppress(OSError, ValueError):
                self.holds, self._own, self.mirrors.built = json.loads(self._seal_file.read_bytes())
            if self.holds != wanted:
                self._own, self.mirrors.built = {}, {}
            self.sweep(self.changes(thorough=True))
        if self.holds == wanted:
            return
        self._seal_file.unlink(missing_ok=True)
        if self._own:
            self._own, self.mirrors.built = {}, {}
            self.sweep(self.changes(thorough=True))
        self.holds = None
        self._install(version, holdout)
        if build:
            build()
        self._own = self._stamps(self._frozen_changes(thorough=bool(build)))
        self.mirrors.keep_build()
        self.holds = wanted
        self._seal_file.write_text(json.dumps([wanted, self._own, self.mirrors.built]))

    def _install(self, version: Version, holdout: bool) -> None:
        remove(self.jit)
        self.jit.mkdir()
        for entry in self.frozen.sealed() if holdout else []:
            self.frozen.place(entry, f"{self.project}/{entry.path}")
        # Deleted files come first, since a folder may take the name of one.
        for name, state in sorted(version.files.items(), key=lambda item: item[1].data is not None):
            path = self.project / name
            if name.endswith(".py") and not state.link and path.is_file() and FileState.read(path) == state:
                continue  # it keeps its bytecode, which matters in a large package
            # A link is followed only to a file of this copy, never out to the user's own.
            real = Path(os.path.realpath(path)) if state.link else path
            path = real if real.is_relative_to(self.project.resolve()) else path
            remove(path)
            if state.data is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(state.data)
                path.chmod(state.mode)
            for source in {path, self.project / name, path.resolve()}:
                self._forget_bytecode(source)

    def _forget_bytecode(self, source: Path) -> None:
        """Python trusts it if the size and the whole second of the source are the same."""
        for folder in (source.parent / "__pycache__", self.bytecode / source.parent.relative_to("/")):
            for compiled in folder.glob("*.pyc"):
                if compiled.name.startswith(f"{source.stem}."):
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
            else:
                stamps[path] = DELETED
        return stamps

    def changes(self, thorough: bool = False) -> list[str]:
        """What was written, added or removed since the copy was built."""
        return self._frozen_changes(thorough) + self.mirrors.outputs()

    def _frozen_changes(self, thorough: bool) -> list[str]:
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
                expected -= {path for path in own_in.get(folder, ()) if self._own[path] == DELETED}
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
        self.tmp.mkdir(exist_ok=True)
        for entry in os.scandir(self.tmp):
            remove(entry.path)
        if any(path in self._own or f"{self.project}/{path}" in self.mirrors.built for path in changes):
            self.holds = None  # the target or a build product was touched: build again
            self._seal_file.unlink(missing_ok=True)
        changes = self.mirrors.outside(changes)
        folders = {os.path.dirname(path) for path in changes}
        frozen = {e.path: e for folder in folders for e in self.frozen.children(folder) if not e.sealed}
        for path in changes:
            remove(f"{self.project}/{path}")
            if path in frozen:
                self._restore(frozen[path])
        self.mirrors.sweep()

    def _restore(self, entry: Entry, data: bytes | None = None) -> None:
        place = f"{self.project}/{entry.path}"
        self.frozen.place(entry, place, data)
        for child, content in self.frozen.contents(entry.path) if entry.kind == "folder" else []:
            if not child.sealed:
                self._restore(child, content)
        os.utime(place, ns=(FROZEN_NS, FROZEN_NS), follow_symlinks=False)

    @functools.cached_property
    def tmpdir(self) -> Path:
        """A name for `tmp` that leaves room for a Unix socket."""
        if len(bytes(self.tmp)) <= LONGEST_TMPDIR:
            return self.tmp
        link = Path(_short_folder().name, digest(bytes(self.tmp))[:8])
        with contextlib.suppress(FileExistsError):
            link.symlink_to(self.tmp)
        return link

    def anonymous(self, text: str) -> str:
        """With the names that tell this copy from another replaced."""
        return text.replace(str(self.tmpdir), "{copy}/tmp").replace(str(self.folder), "{copy}")


@functools.cache
def _short_folder() -> "tempfile.TemporaryDirectory[str]":
    """Removed when this process ends."""
    return tempfile.TemporaryDirectory(prefix="ai-", dir="/tmp" if os.access("/tmp", os.W_OK) else None)


def _folder_time(path: str) -> int | None:
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return None
    return status.st_mtime_ns if stat.S_ISDIR(status.st_mode) else None

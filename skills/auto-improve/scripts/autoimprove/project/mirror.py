"""Copy-on-write for what a private copy only links to: the home folder, and the project's linked folders.

A mirror of a folder is a folder of links to its entries, so reads see the real files and new files land in the
mirror. To let a process overwrite a file, the link to it is replaced by a copy. Only the paths that the code is
seen to write are opened up in this way, since the real folders may be huge.
"""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from autoimprove.project.inventory import is_dependency

FROZEN_NS = 946_684_800 * 10**9  # the modification time of whatever no process has touched
LARGEST_COPY = 512 * 2**20
# Most programs write here, so these are mirrored from the start.
HOME_FOLDERS = (".cache", ".config", ".local/share", ".local/state", "Library/Caches")
# Variables that move a tool's files out of the home folder.
MOVES_FILES = re.compile(r"(?!AUTO_IMPROVE_)(\w*(CACHE|CONFIG_?DIR)\w*|(XDG_\w+|CARGO|HF|TORCH|GRADLE_USER)_HOME)")


class Mirrors:
    def __init__(self, project: Path, home: Path) -> None:
        self.project, self.home = project, home
        self._register = home.with_name("mirrors")  # for each mirror in the project, a link to the real folder
        self.variables = {
            name: home.with_name("variables") / name
            for name, value in os.environ.items()
            if MOVES_FILES.fullmatch(name) and os.path.isabs(value) and not os.path.isfile(value)
        }
        self._homes = {home: Path.home()} | {mirror: Path(os.environ[name]) for name, mirror in self.variables.items()}
        self.built: dict[str, int] = {}  # what the build wrote in the project's mirrors, with its times

    def open_up(self, path: Path, follows: bool = True) -> bool:
        """Make a write to `path` land in the copy, if it goes through a link that leads out. Whether it did."""
        top = self.project.parent
        links = (place for place in (*reversed(path.parents), path) if place.is_relative_to(top) and place != top)
        opened = False
        for link in links:
            if not link.is_symlink() or (link == path and not follows):
                continue
            real = Path(os.path.realpath(link))
            if real.is_relative_to(top.resolve()):
                continue
            if real.is_dir():
                self._mirror(link, real)
                opened = True
            elif real.is_file() and real.stat().st_size <= LARGEST_COPY:
                link.unlink()
                _copy(real, link)
                opened = True
        return opened

    def _mirror(self, link: Path, real: Path) -> None:
        if link.is_relative_to(self.project) and self.outside([name := str(link.relative_to(self.project))]):
            self._register.mkdir(exist_ok=True)
            remove(note := self._register / os.fsencode(name).hex())
            note.symlink_to(real)
        link.unlink()
        link.mkdir()
        _restore(link, real)

    def _in_project(self) -> dict[Path, Path]:
        notes = os.scandir(self._register) if self._register.exists() else ()
        found = {self.project / os.fsdecode(bytes.fromhex(note.name)): Path(os.readlink(note)) for note in notes}
        return {mirror: real for mirror, real in found.items() if mirror.is_dir() and not mirror.is_symlink()}

    def outside(self, names: list[str]) -> list[str]:
        """Those of these paths of the project that lie in no mirror."""
        mirrors = self._in_project().keys() if names else set()
        return [name for name in names if mirrors.isdisjoint((self.project / name).parents)]

    def outputs(self) -> list[str]:
        """What was written in the project's mirrors, apart from the caches that tools keep among dependencies."""
        mirrors = [(mirror, real) for mirror, real in self._in_project().items() if not is_dependency(str(mirror))]
        return [os.path.relpath(path, self.project) for pair in mirrors for path in self._written(*pair)]

    def keep_build(self) -> None:
        written = [path for pair in self._in_project().items() for path in self._written(*pair)]
        self.built = {path: os.lstat(path).st_mtime_ns for path in written}

    def sweep(self) -> None:
        """Undo all that processes wrote."""
        for mirror, real in (self._homes | self._in_project()).items():
            new = not mirror.exists()
            if new:
                mirror.mkdir(parents=True)
            for path in list(self._written(mirror, real)):
                remove(path)
            _restore(mirror, real)
            for name in HOME_FOLDERS if new and mirror == self.home else ():
                self.open_up(mirror / name)

    def _written(self, mirror: str | Path, real: str | Path) -> Iterator[str]:
        same_entries = os.stat(mirror).st_mtime_ns == FROZEN_NS
        for entry in os.scandir(mirror):
            shown = f"{real}/{entry.name}"
            if entry.is_symlink() and (same_entries or os.readlink(entry) == shown):
                continue
            if entry.is_dir(follow_symlinks=False) and os.path.isdir(shown):
                yield from self._written(entry.path, shown)
            elif entry.stat(follow_symlinks=False).st_mtime_ns != self.built.get(entry.path, FROZEN_NS):
                yield entry.path


def _restore(mirror: str | Path, real: str | Path) -> None:
    """Link every entry that is missing."""
    if os.stat(mirror).st_mtime_ns != FROZEN_NS:
        with contextlib.suppress(OSError):  # it may be missing, or closed to us
            for name in set(os.listdir(real)) - set(os.listdir(mirror)):
                os.symlink(f"{real}/{name}", f"{mirror}/{name}")
        os.utime(mirror, ns=(FROZEN_NS, FROZEN_NS))
    for entry in os.scandir(mirror):
        if entry.is_dir(follow_symlinks=False) and os.path.isdir(shown := f"{real}/{entry.name}"):
            _restore(entry.path, shown)


def _copy(real: Path, copy: Path) -> None:
    for suffix in ("", "-wal"):  # SQLite keeps a database's latest changes beside it
        with contextlib.suppress(FileNotFoundError):
            remove(f"{copy}{suffix}")
            shutil.copy(f"{real}{suffix}", f"{copy}{suffix}")
            os.utime(f"{copy}{suffix}", ns=(FROZEN_NS, FROZEN_NS))


def remove(path: str | Path) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        try:
            shutil.rmtree(path)
        except PermissionError:  # Go, for one, leaves folders read-only
            for folder, _, _ in os.walk(path):
                os.chmod(folder, 0o700)
            shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)

"""Decide what the private copies hold: which files are frozen, which are linked, which are left out."""

import itertools
import os
import stat
from collections.abc import Iterator
from pathlib import PurePath

from autoimprove.errors import NotReady, Problem
from autoimprove.project import git
from autoimprove.project.frozen import Entry
from autoimprove.project.home import HOME
from autoimprove.project.layout import Project

LEFT_OUT = {".git", HOME, "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox"}
BUILD_FOLDERS = {"build", "dist", "target", "out", ".next"}
LARGE_FILE = 8 * 2**20  # copied from the tree instead of being stored
MOST_COPIED = 512 * 2**20  # of large and ignored files; the rest are linked
MOST_IGNORED_FILES = 2000  # in one folder, before it is linked
MOST_ENTRIES = 200_000


def is_dependency(path: str) -> bool:
    marks = ("pyvenv.cfg", "conda-meta")
    return os.path.basename(path) == "node_modules" or any(os.path.exists(f"{path}/{mark}") for mark in marks)


class Inventory:
    def __init__(self, project: Project) -> None:
        self.project, self.root = project, str(project.root)
        self.ignored = git.ignored(project.root) if git.is_repository(project.root) else set()
        self.sealed = project.sealed_files()
        self.linked = {project.path(name) for name in project.brief.link}
        needed = project.mutable | project.judge_files()
        self.needed = needed | {str(folder) for path in needed for folder in PurePath(path).parents}
        self.room = MOST_COPIED

    def entries(self) -> list[Entry]:
        found = list(itertools.islice(self._walk("", False), MOST_ENTRIES + 1))
        if len(found) > MOST_ENTRIES:
            fix = "list its big folders under `link:`, or move the brief into a smaller project"
            raise NotReady([Problem("brief", f"{self.root} holds more than {MOST_ENTRIES:,} files", fix)])
        return found

    def content(self, entry: Entry) -> bytes:
        place = f"{self.root}/{entry.path}"
        if entry.kind == "link":
            # A link into the project must lead to the copy, and one out of it to the same place as before.
            real = os.path.realpath(place)
            inside = (real + "/").startswith(self.root + "/")
            return os.fsencode(os.path.relpath(real, os.path.dirname(place)) if inside else real)
        if entry.kind != "file":
            return b""
        with open(place, "rb") as file:
            return file.read()

    def _walk(self, folder: str, ignored: bool) -> Iterator[Entry]:
        for item in list(os.scandir(f"{self.root}/{folder}")):
            path = f"{folder}/{item.name}" if folder else item.name
            if item.name in LEFT_OUT:
                continue
            needed = path in self.needed
            is_ignored = ignored or path in self.ignored
            status = item.stat(follow_symlinks=False)
            entry = Entry(path, "file", stat.S_IMODE(status.st_mode), is_ignored, path in self.sealed)
            if item.is_symlink():
                yield entry._replace(kind="link")
            elif not needed and (path in self.linked or not os.access(item, os.R_OK)):
                yield entry._replace(kind="shared")
            elif item.is_dir():
                kind = "folder" if needed else self._folder_kind(item.path, is_ignored and not ignored)
                if kind:
                    yield entry._replace(kind=kind)
                if kind == "folder":
                    yield from self._walk(path, is_ignored)
            elif item.is_file() and (needed or status.st_size <= LARGE_FILE):
                yield entry
            elif item.is_file():
                yield entry._replace(kind="large" if ignored or self._has_room(status.st_size) else "shared")

    def _folder_kind(self, place: str, newly_ignored: bool) -> str | None:
        if is_dependency(place):
            return "shared"
        if not newly_ignored:
            return "folder"
        # Linking a build folder would let a build write into the user's tree.
        is_build = os.path.basename(place) in BUILD_FOLDERS
        if is_build and self.project.brief.workload.build:
            return None
        sizes = (os.lstat(f"{top}/{name}").st_size for top, _, names in os.walk(place) for name in names)
        counted = list(itertools.islice(sizes, MOST_IGNORED_FILES + 1))
        if len(counted) <= MOST_IGNORED_FILES and self._has_room(sum(counted)):
            return "folder"
        return None if is_build else "shared"

    def _has_room(self, size: int) -> bool:
        fits = size <= self.room
        self.room -= size if fits else 0
        return fits

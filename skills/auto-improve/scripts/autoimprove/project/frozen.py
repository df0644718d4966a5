"""The project as it stood at `start`, in one SQLite file from which private copies are made."""

import contextlib
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from autoimprove.files import cache_folder, digest


class Entry(NamedTuple):
    path: str
    kind: str  # folder, file, link, large (copied from the user's tree) or shared (linked to it)
    mode: int = 0o755
    ignored: bool = False  # by git
    sealed: bool = False  # part of the holdout


class Frozen:
    def __init__(self, file: Path, root: Path, uid: str) -> None:
        self.file, self.root, self.uid = file, root, uid
        # Copies link back to the root, so a project that has moved gets new ones.
        self.workspace = cache_folder() / "work" / uid / digest(os.fsencode(root))[:8]
        self._db = sqlite3.connect(file, check_same_thread=False)

    def fill(self, entries: Iterable[tuple[Entry, bytes]]) -> None:
        with self._db:
            self._db.execute("create table entries (parent, path primary key, kind, mode, ignored, sealed, data)")
            self._db.executemany(
                "insert into entries values (?, ?, ?, ?, ?, ?, ?)",
                ((os.fsencode(os.path.dirname(e.path)), os.fsencode(e.path), *e[1:], data) for e, data in entries),
            )
            self._db.execute("create index by_parent on entries (parent)")
            self._db.execute("create index by_kind on entries (kind, path)")

    def _select(self, where: str, *values: object) -> list[Entry]:
        rows = self._db.execute(f"select path, kind, mode, ignored, sealed from entries where {where}", values)
        return [Entry(os.fsdecode(path), *rest) for path, *rest in rows]

    def children(self, folder: str) -> list[Entry]:
        return self._select("parent = ?", os.fsencode(folder))

    def paths(self, kind: str) -> list[str]:
        """Sorted, so that a folder comes before what is in it."""
        rows = self._db.execute("select path from entries where kind = ? order by path", (kind,))
        return [os.fsdecode(path) for (path,) in rows]

    def sealed(self) -> list[Entry]:
        return self._select("sealed")

    def small_files(self, most_bytes: int) -> list[Entry]:
        """With the links that lead to such a file."""
        links = [entry for entry in self._select("kind = 'link'") if os.path.isfile(self.root / entry.path)]
        small_links = [entry for entry in links if os.path.getsize(self.root / entry.path) <= most_bytes]
        return self._select("kind = 'file' and length(data) <= ?", most_bytes) + small_links

    def mentioning(self, text: str) -> list[str]:
        return [entry.path for entry in self._select("kind = 'file' and not sealed and instr(data, ?)", text.encode())]

    def count(self) -> int:
        return int(self._db.execute("select coalesce(max(rowid), 0) from entries").fetchone()[0])

    def read(self, path: str) -> bytes:
        row = self._db.execute("select kind, data from entries where path = ?", (os.fsencode(path),)).fetchone()
        kind, data = row or ("shared", b"")  # what has no row lies in a shared folder
        if kind == "file":
            return bytes(data)
        if kind == "link" and not os.path.isabs(data):
            return self.read(os.path.normpath(os.path.join(os.path.dirname(path), os.fsdecode(data))))
        return (self.root / path).read_bytes()

    def portable(self, entry: Entry) -> tuple[Entry, bytes]:
        """What `fill` needs to hold this entry on a machine that lacks the user's tree."""
        if entry.kind == "large":
            return entry._replace(kind="file"), (self.root / entry.path).read_bytes()
        (data,) = self._db.execute("select data from entries where path = ?", (os.fsencode(entry.path),)).fetchone()
        return entry, data

    def contents(self, folder: str) -> Iterator[tuple[Entry, bytes]]:
        """The children with their bytes, in one query, since a large project has many."""
        query = "select path, kind, mode, ignored, sealed, data from entries where parent = ?"
        for path, *rest, data in self._db.execute(query, (os.fsencode(folder),)):
            yield Entry(os.fsdecode(path), *rest), data

    def place(self, entry: Entry, destination: str, data: bytes | None = None) -> None:
        if entry.kind == "folder":
            os.mkdir(destination)
        elif entry.kind == "shared":
            os.symlink(self.root / entry.path, destination)
        elif entry.kind == "large":
            shutil.copy(self.root / entry.path, destination)
        else:
            data = self.portable(entry)[1] if data is None else data
            if entry.kind == "link":
                os.symlink(data, destination)
                return
            file = os.open(destination, os.O_WRONLY | os.O_CREAT | os.O_EXCL, entry.mode)
            try:  # a file object would cost more than most writes
                while data:
                    data = data[os.write(file, data) :]
            finally:
                os.close(file)

    def discard_copies(self) -> None:
        from autoimprove.project.mirror import remove  # which builds on this module

        with contextlib.suppress(OSError):
            remove(self.workspace.parent)

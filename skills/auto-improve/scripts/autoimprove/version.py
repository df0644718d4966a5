"""The exact state of the target files: what is judged, stored and put back."""

import difflib
import functools
import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

import msgspec

from autoimprove.errors import Failure
from autoimprove.files import digest, draft_of, write_atomically


class FileState(msgspec.Struct, frozen=True):
    data: bytes | None  # None when there is no file
    mode: int = 0o644
    link: str | None = None  # where it points, if it is a link; `data` is what is there

    @classmethod
    def read(cls, path: Path) -> Self:
        link = os.readlink(path) if path.is_symlink() else None
        try:
            return cls(path.read_bytes(), stat.S_IMODE(path.stat().st_mode), link)
        except (FileNotFoundError, NotADirectoryError):
            return cls(None, link=link)
        except IsADirectoryError:
            raise Failure(f"{path} is a folder, not a file", "name a file, or move the folder away") from None

    def write(self, path: Path) -> None:
        """A file that already has this state is not touched. What a kill can leave is told by `is_partway`."""
        if self.link is not None:
            if not path.is_symlink() or os.readlink(path) != self.link:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft_of(path).unlink(missing_ok=True)
                draft_of(path).symlink_to(self.link)
                draft_of(path).replace(path)
            path = Path(os.path.realpath(path))
        if self.read(path) == FileState(self.data, self.mode):
            return
        if self.data is None:
            path.unlink(missing_ok=True)
        elif _is_shared(path):
            _write_in_place(path, self.data, self.mode)
        else:
            write_atomically(path, self.data, self.mode)

    def is_partway(self, old: "FileState", new: "FileState") -> bool:
        """Whether a kill during the write from `old` to `new` could have left this state."""
        only_link_written = self.link == new.link != old.link
        cut_short = self.data is not None and (new.data or b"").startswith(self.data)
        return only_link_written or cut_short


def _is_shared(path: Path) -> bool:
    """Whether replacing the file would part it from its hard links, its owner or its group."""
    if path.is_symlink() or not path.exists():
        return False
    status = path.stat()
    return status.st_nlink > 1 or (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid())


def _write_in_place(path: Path, data: bytes, mode: int) -> None:
    if not os.access(path, os.W_OK):
        path.chmod(mode | stat.S_IWUSR)
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if stat.S_IMODE(path.stat().st_mode) != mode:  # only the owner may set it, even to what it is
        path.chmod(mode)


ABSENT = FileState(None)


class Version(msgspec.Struct, frozen=True, dict=True):
    """Versions of a folder may have different files. One that the original has is always listed, if only as absent."""

    files: dict[str, FileState]  # by path from the project's root

    @classmethod
    def read(cls, root: Path, names: Iterable[str]) -> Self:
        return cls({name: FileState.read(root / name) for name in names})

    @functools.cached_property
    def id(self) -> str:
        present = {name: state for name, state in self.files.items() if state != ABSENT}
        return digest(msgspec.msgpack.encode({"files": present}, order="deterministic"))[:16]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Version) and not self.changed(other)

    def state(self, name: str) -> FileState:
        return self.files.get(name, ABSENT)

    def changed(self, after: "Version") -> list[str]:
        """Deleted files come first, since a folder may take the name of one."""
        names = [name for name in self.files | after.files if self.state(name) != after.state(name)]
        return sorted(names, key=lambda name: after.state(name).data is not None)

    def replace(self, contents: Mapping[str, bytes | None]) -> "Version":
        """This version with other bytes in some files. None deletes one."""
        files = dict(self.files)
        for name, data in contents.items():
            files[name] = ABSENT if data is None else msgspec.structs.replace(self.state(name), data=data)
        return Version(files)

    def diff(self, after: "Version") -> bytes:
        """A patch for `git apply` or `patch -p1`."""
        changes = [(os.fsencode(name), self.state(name), after.state(name)) for name in self.changed(after)]
        adds_or_deletes = any(None in (old.data, new.data) for _, old, new in changes)
        parts = []
        for path, old, new in changes:
            if old.data == new.data:
                continue
            if b"\0" in (old.data or b"") + (new.data or b""):
                parts.append(b"Binary file %s differs\n" % path)
                continue
            if adds_or_deletes:  # only git's headers can say that of an empty file
                parts.append(_git_header(path, old, new))
            source = b"/dev/null" if old.data is None else b"a/%s\t" % path
            result = b"/dev/null" if new.data is None else b"b/%s\t" % path
            lines = difflib.diff_bytes(difflib.unified_diff, _lines(old.data), _lines(new.data), source, result)
            parts += [line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines]
        return b"".join(parts)


def _git_header(path: bytes, old: FileState, new: FileState) -> bytes:
    header = b"diff --git a/%s b/%s\n" % (path, path)
    if None not in (old.data, new.data):
        return header
    verb, state = (b"new", new) if old.data is None else (b"deleted", old)
    return header + b"%s file mode %d\n" % (verb, 100755 if state.mode & stat.S_IXUSR else 100644)


def _lines(data: bytes | None) -> list[bytes]:
    *whole, last = (data or b"").split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])

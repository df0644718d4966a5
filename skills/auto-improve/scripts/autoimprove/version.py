"""The exact state of the target files: what is judged, stored and put back."""

import difflib
import os
import stat
from collections.abc import Iterable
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


class Version(msgspec.Struct, frozen=True):
    files: dict[str, FileState]  # by path from the project's root

    @classmethod
    def read(cls, root: Path, names: Iterable[str]) -> Self:
        return cls({name: FileState.read(root / name) for name in names})

    @property
    def id(self) -> str:
        return digest(msgspec.msgpack.encode(self, order="deterministic"))[:16]

    def replace(self, contents: dict[str, bytes]) -> "Version":
        """This version with other bytes in some of its files."""
        changed = {name: msgspec.structs.replace(self.files[name], data=data) for name, data in contents.items()}
        return Version(self.files | changed)

    def diff(self, after: "Version") -> bytes:
        """A patch for `git apply` or `patch -p1`."""
        parts = []
        for name, new in after.files.items():
            old, path = self.files.get(name, FileState(None)), os.fsencode(name)
            if old.data != new.data and b"\0" in (old.data or b"") + (new.data or b""):
                parts.append(b"Binary file %s differs\n" % path)
                continue
            lines = difflib.diff_bytes(
                difflib.unified_diff, _lines(old.data), _lines(new.data), b"a/%s\t" % path, b"b/%s\t" % path
            )
            parts += [line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines]
        return b"".join(parts)


def _lines(data: bytes | None) -> list[bytes]:
    *whole, last = (data or b"").split(b"\n")
    return [line + b"\n" for line in whole] + ([last] if last else [])

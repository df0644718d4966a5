"""Reading text, writing atomically, and where the cache lives."""

import hashlib
import os
from pathlib import Path

from autoimprove.errors import Failure


def decode(data: bytes, name: object) -> str:
    """UTF-8 text less any byte-order mark, with line ends as they are."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Failure(f"{name} is not UTF-8 text (line {line})", "save it as UTF-8") from None


def read_text(path: Path) -> str:
    return decode(path.read_bytes(), path).replace("\r\n", "\n")


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    """Readers see the old bytes or the new ones, whenever this process dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path)
    try:
        with draft.open("wb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    """A fixed name, so that the next write clears what a killed one left."""
    return path.with_name(f".{path.name}.auto-improve")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest_of_file(path: str | Path) -> str:
    """In bounded memory."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder() -> Path:
    """Holds only what can be rebuilt."""
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("AUTO_IMPROVE_CACHE") or Path(base, "auto-improve")).absolute()

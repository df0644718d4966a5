"""Reading text, writing atomically, and where the cache lives."""

import contextlib
import functools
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
    """Holds only what can be rebuilt. launch.sh makes the same choice, and hooks/dispatch looks in both places."""
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    usual = Path(os.environ.get("AUTO_IMPROVE_CACHE") or Path(base, "auto-improve")).absolute()
    if _is_writable(usual):
        return usual
    # An assistant's sandbox lets a command write only in the project and the temporary folder.
    fallback = Path(os.environ.get("TMPDIR") or "/tmp", f"auto-improve-cache-{os.getuid()}").absolute()
    with contextlib.suppress(OSError):
        fallback.mkdir(0o700, parents=True, exist_ok=True)
        if not fallback.is_symlink() and fallback.stat().st_uid == os.getuid():
            fallback.chmod(0o700)
            return fallback
    raise Failure(f"{usual} is read-only, and {fallback} is not a folder of yours", "set AUTO_IMPROVE_CACHE to one")


@functools.cache
def _is_writable(folder: Path) -> bool:
    """Found by writing, since a sandbox can deny what the permissions allow. It makes the folder."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".writable").open("ab").close()
    except OSError:
        return False
    return True

"""Read a file that was written as text to compare: a database by its rows, and an archive by what it holds."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

KEPT_BYTES = 8 * 2**20  # a longer file is compared by its digest
FEW_FILES = 32  # of more than so many, less of each is held in memory
SQLITE_SIDE_FILES = ("-wal", "-shm", "-journal")


def contents(written: dict[str, Path], anonymous: Callable[[str], str]) -> dict[str, Any]:
    """In the plain form, with folders opened. `anonymous` takes out the name of the private copy."""
    files = dict(written)
    for name, path in written.items():
        if path.is_dir() and not path.is_symlink():
            files |= {f"{name}/{inner.relative_to(path)}": inner for inner in path.rglob("*")}
    for name in [name for name in files if name.endswith(SQLITE_SIDE_FILES)]:
        database = name.rpartition("-")[0]
        if (path := files[name].with_name(Path(database).name)).is_file():
            files[database] = path
            del files[name]
    files = {name: path for name, path in files.items() if path.is_file() and "__pycache__" not in name}
    most = KEPT_BYTES if len(files) <= FEW_FILES else KEPT_BYTES // 32
    return {name: _content(path, most, anonymous) for name, path in files.items()}


def _content(path: Path, most: int, anonymous: Callable[[str], str]) -> Any:
    with path.open("rb") as file:
        start = file.read(16)
        read = next((reader for magic, reader in READERS.items() if start.startswith(magic)), None)
        data = None
        if read:
            with contextlib.suppress(Exception):  # a damaged or locked file is compared as it is
                data = read(path)
        if data is None and path.stat().st_size > most:
            file.seek(0)
            return ["large", hashlib.file_digest(file, "sha1").hexdigest()]
        data = start + file.read() if data is None else data
    if len(data) > most:
        return ["large", hashlib.sha1(data).hexdigest()]
    return anonymous(data.decode(errors="surrogateescape"))


def _database(path: Path) -> bytes:
    """What has been committed, as SQL."""
    import sqlite3

    with contextlib.closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", timeout=0, uri=True)) as database:
        return "\n".join(database.iterdump()).encode()


def _gzip(path: Path) -> bytes:
    import gzip

    with gzip.open(path) as file:
        return file.read()


def _zip(path: Path) -> bytes:
    import zipfile

    with zipfile.ZipFile(path) as archive:
        return b"\n".join(name.encode() + b":\n" + archive.read(name) for name in archive.namelist())


# By their first bytes. Archives record when they were made, and SQLite how its pages were filled.
READERS = {b"SQLite format 3\0": _database, b"\x1f\x8b": _gzip, b"PK\x03\x04": _zip}

"""Replies on disk, each stored as it arrives, so that an interruption loses none that was paid for."""

import contextlib
import hashlib
import sqlite3
import threading
import weakref
from collections.abc import Iterator

import msgspec

from autoimprove import files
from autoimprove.errors import Failure
from autoimprove.models import Reply


def key(*parts: object) -> bytes:
    """Of everything that can change a reply."""
    return hashlib.sha256(msgspec.json.encode(parts)).digest()


class Cache:
    def __init__(self, on_disk: bool = True) -> None:
        self._path = files.cache_folder() / "replies.sqlite"
        self._lock = threading.Lock()
        with self._using():
            if on_disk:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.touch(0o600)
            place = self._path if on_disk else ":memory:"
            self._db = sqlite3.connect(place, timeout=60, isolation_level=None, check_same_thread=False)
            weakref.finalize(self, self._db.close).atexit = False
            # Not WAL, which needs shared memory and so corrupts a file that two machines use.
            with contextlib.suppress(sqlite3.OperationalError):  # another process still has it open in that mode
                self._db.execute("pragma journal_mode = truncate")
            self._db.execute("pragma synchronous = off")  # safe against a kill; after a power cut, it can be deleted
            self._db.execute("create table if not exists replies (key blob primary key, reply blob)")

    def get(self, key: bytes) -> Reply | None:
        with self._using():
            found = self._db.execute("select reply from replies where key = ?", [key]).fetchone()
        return msgspec.json.decode(found[0], type=Reply) if found else None

    def put(self, key: bytes, reply: Reply) -> None:
        with self._using():
            self._db.execute("replace into replies values (?, ?)", [key, msgspec.json.encode(reply)])

    @contextlib.contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            raise Failure(
                f"the reply cache cannot be used: {error}", f"free some space, or delete {self._path}"
            ) from None

"""What is new in a project's ledgers. They are the only state, so a page can carry on from any point."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from autoimprove import extras
from autoimprove.dashboard.catalog import Catalog, opened
from autoimprove.errors import Failure
from autoimprove.report.page import data
from autoimprove.run import lock
from autoimprove.run.store import Store

UNREADABLE = (Failure, OSError, IndexError, sqlite3.Error, msgspec.DecodeError)
SETTLED = 2.0  # seconds; two writes closer than this can share a time stamp
CLOCK = 5.0  # seconds between readings of an open run's minutes, which the page shows to the nearest six


class Follower:
    """Tracks what one page has been sent. It reads a ledger only after a change, so as not to disturb a timed try."""

    def __init__(self, catalog: Catalog, key: str, tries: int, is_launched: Callable[[Path], bool]) -> None:
        self.catalog, self.key, self.tries, self._is_launched = catalog, key, tries, is_launched
        self._entries: dict[str, tuple[object, dict[str, Any]]] = {}
        self._sent: dict[str, object] = {}

    def news(self) -> Iterator[tuple[str, Any]]:
        folders, tick = self.catalog.folders(), time.time() // CLOCK
        runs = [self._entry(key, folder, tick) for key, folder in folders.items()]
        if self._changed("runs", runs):
            yield "runs", {"folder": str(self.catalog.root), "runs": runs}
        if (folder := folders.get(self.key)) and self._changed("stamp", (self._stamp(folder), tick)):
            try:
                with opened(folder) as store:
                    if update := self._update(store):
                        yield "run", update
            except UNREADABLE as error:
                yield "unreadable", str(error)

    def _changed(self, name: str, value: object) -> bool:
        changed = self._sent.get(name) != value
        self._sent[name] = value
        return changed

    def _stamp(self, folder: Path) -> object:
        with contextlib.suppress(OSError):
            written = (folder / "ledger.sqlite").stat().st_mtime
            if abs(time.time() - written) > SETTLED:
                return written, lock.holder(folder), self._is_launched(folder)
        return object()

    def _entry(self, key: str, folder: Path, tick: float) -> dict[str, Any]:
        stamp, (seen, entry) = self._stamp(folder), self._entries.get(key, (None, {}))
        stamp = stamp, entry.get("state") == "open" and tick  # minutes run out with nothing being written
        if stamp != seen:
            try:
                with opened(folder) as store:
                    entry = data.entry(store) | self._placed(store)
            except UNREADABLE:
                return {"key": key, "id": folder.name, "goal": folder.name, "state": "unreadable"}
            self._entries[key] = stamp, entry
        return entry | {"key": key}

    def _placed(self, store: Store) -> dict[str, Any]:
        """A command that the page has launched takes a moment to reach its run."""
        place = "" if store.root == self.catalog.root else os.path.relpath(store.root, self.catalog.root)
        return {"place": place} | ({"state": "running"} if self._is_launched(store.folder) else {})

    def _update(self, store: Store) -> dict[str, Any] | None:
        # The tries last, so that nothing arrives before the try that it is about.
        head, feedback = data.head(store) | self._placed(store), store.feedback()
        if store.run.kind == "image":
            extras.need("image")
            from autoimprove.dashboard import images

            head |= images.head(store, is_running=head["state"] == "running")
        rows = [data.row(store, made) for made in store.tries(self.tries)]
        self.tries += len(rows)
        is_news = self._changed("head", (head, feedback)) or rows
        return {"head": head, "tries": rows, "feedback": feedback} if is_news else None

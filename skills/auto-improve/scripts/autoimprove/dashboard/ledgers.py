"""What is new in a project's ledgers. They are the only state, so a page can carry on from any point."""

import contextlib
import re
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from autoimprove.errors import Failure
from autoimprove.project.home import HOME
from autoimprove.report.page import data
from autoimprove.run import lock
from autoimprove.run.store import Store, run_ids

UNREADABLE = (Failure, OSError, IndexError, sqlite3.Error, msgspec.DecodeError)
SETTLED = 2.0  # seconds; two writes closer than this can share a time stamp
CLOCK = 5.0  # seconds between readings of an open run's minutes, which the page shows to the nearest six


def opened(root: Path, run_id: str) -> contextlib.closing[Store]:
    folder = root / HOME / "runs" / run_id
    if not re.fullmatch(r"\d[\w-]*", run_id) or not (folder / "ledger.sqlite").exists():
        raise Failure(f"there is no run {run_id} in this project")
    return contextlib.closing(Store(root, folder))


class Follower:
    """Tracks what one page has been sent. It reads a ledger only after a change, so as not to disturb a timed try."""

    def __init__(self, root: Path, run_id: str, cursor: str) -> None:
        self.root, self.run_id = root, run_id
        tries, _, feedback = cursor.partition("-")
        self.tries, self.feedback = int(tries or 0), int(feedback or 0)
        self._entries: dict[str, tuple[object, dict[str, Any]]] = {}
        self._sent: dict[str, object] = {}

    @property
    def cursor(self) -> str:
        return f"{self.tries}-{self.feedback}"

    def news(self, failure: str = "") -> Iterator[tuple[str, Any]]:
        stamps = {name: self._stamp(name) for name in reversed(run_ids(self.root))}
        runs = [self._entry(name, stamp) for name, stamp in stamps.items()]
        if self._changed("runs", runs):
            yield "runs", runs
        if self.run_id in stamps and self._changed("stamp", (stamps[self.run_id], failure, time.time() // CLOCK)):
            with contextlib.suppress(*UNREADABLE):  # the list says why
                if update := self._update(failure):
                    yield "run", update

    def _changed(self, name: str, value: object) -> bool:
        changed = self._sent.get(name) != value
        self._sent[name] = value
        return changed

    def _stamp(self, run_id: str) -> object:
        folder = self.root / HOME / "runs" / run_id
        with contextlib.suppress(OSError):
            written = (folder / "ledger.sqlite").stat().st_mtime
            if abs(time.time() - written) > SETTLED:
                return written, lock.holder(folder)
        return object()

    def _entry(self, run_id: str, stamp: object) -> dict[str, Any]:
        if run_id not in self._entries or self._entries[run_id][0] != stamp:
            try:
                with opened(self.root, run_id) as store:
                    entry = data.entry(store)
            except UNREADABLE as error:
                return {"id": run_id, "goal": run_id, "state": "unreadable", "error": str(error)}
            self._entries[run_id] = stamp, entry
        return self._entries[run_id][1]

    def _update(self, failure: str) -> dict[str, Any] | None:
        with opened(self.root, self.run_id) as store:
            # Feedback first, so that none arrives before its try.
            feedback, tries = store.feedback(self.feedback), store.tries(self.tries)
            head, rows = data.head(store) | {"failure": failure}, [data.row(store, made) for made in tries]
        self.tries = tries[-1].number if tries else self.tries
        self.feedback = feedback[-1].id if feedback else self.feedback
        is_news = self._changed("head", head) or tries or feedback
        return {"head": head, "tries": rows, "feedback": feedback} if is_news else None

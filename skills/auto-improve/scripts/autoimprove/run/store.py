"""The run store: one folder per run in `.auto-improve/runs`, each with a SQLite ledger."""

import contextlib
import functools
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from autoimprove.errors import Failure
from autoimprove.project import target_files
from autoimprove.project.home import HOME, home_of
from autoimprove.project.scope import Scope
from autoimprove.run import migrations
from autoimprove.run.records import Feedback, Run, Try
from autoimprove.state import State
from autoimprove.version import Version

VERSIONS_IN_MEMORY = 4  # a try asks again and again for the original, the incumbent and the candidate
SCHEMA = f"""
begin;
create table run (body);
create table versions (id text primary key, body, saved_because);
create table tries (number integer primary key, reason, candidate, incumbent, body);
create index by_reason on tries (reason);
create table feedback (id integer primary key, number, thumb, note);
create table spending (usd);
{migrations.STATE_TABLE};
pragma user_version = {migrations.FORMAT};
commit;
"""


def find_root(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if (folder / HOME / "runs").is_dir()), None)


def run_ids(root: Path) -> list[str]:
    """Oldest first."""
    names = [path.parent.name for path in (root / HOME / "runs").glob("[0-9]*/ledger.sqlite")]
    return sorted(names, key=lambda name: (len(name), name))


def new_run_folder(root: Path) -> Path:
    last = max((int(name.split("-")[0]) for name in run_ids(root)), default=0)
    (home_of(root) / "runs").mkdir(exist_ok=True)
    return root / HOME / "runs" / f"{last + 1:03}-{time.strftime('%Y%m%d-%H%M%S')}"


class Store:
    """Safe to share between threads. `run` is a copy in memory, which `save` writes."""

    def __init__(self, root: Path, folder: Path, new: Run | None = None) -> None:
        self.root, self.folder, self.id = root, folder, folder.name
        self.number = self.id.partition("-")[0]
        self._guard = threading.RLock()
        self._state: State | None = None
        self.version = functools.lru_cache(VERSIONS_IN_MEMORY)(self._read_version)
        folder.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(folder / "ledger.sqlite", timeout=30, isolation_level=None, check_same_thread=False)
        if new:
            self._db.executescript(SCHEMA)
            self._query("insert into run values (?)", msgspec.json.encode(new))
        elif (found := self._query("pragma user_version")[0][0]) > migrations.FORMAT:
            raise Failure(f"run {self.id} has format {found}, which is newer than this version", "update auto-improve")
        elif found < migrations.FORMAT:
            migrations.upgrade(self._db)
        self.reload()

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._guard:
            return self._db.execute(sql, values).fetchall()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is written inside, and `run`, are stored together or not at all."""
        with self._guard, self._db:
            self._db.execute("begin immediate")
            yield
            self.save()

    def reload(self) -> None:
        self.run = msgspec.json.decode(self._query("select body from run")[0][0], type=Run)
        self._state = None

    def save(self) -> None:
        self._query("update run set body = ?", msgspec.json.encode(self.run))

    def close(self) -> None:
        self._db.close()

    @functools.cached_property
    def scope(self) -> Scope:
        return Scope(self.run.targets, set(self.run.left_out))

    def on_disk(self, *others: Version) -> Version:
        """The target as it stands. The files of `others` are read too, whatever has become of them."""
        known = [self.version(self.run.original), self.version(self.run.incumbent)] if self.scope.patterns else []
        return target_files.read(self.scope, self.root, [*known, *others])

    def may_add(self, name: str) -> bool:
        """Whether a candidate may bring a new file of this name."""
        is_free = not os.path.lexists(self.root / name) and (self.root / name).resolve() == self.root / name
        return self.scope.covers(name) and is_free and target_files.may_be_new(self.root, name)

    def _base_of(self, version_id: str) -> Version | None:
        """A version of a folder is stored as what differs from the original."""
        return self.version(self.run.original) if self.scope.patterns and version_id != self.run.original else None

    def keep_version(self, version: Version, because: str | None = None) -> str:
        """`because` marks an edit that was set aside without a verdict."""
        base = self._base_of(version.id)
        stored = Version({name: version.state(name) for name in base.changed(version)}) if base else version
        self._query(
            "insert into versions values (?, ?, ?) "
            "on conflict (id) do update set saved_because = coalesce(excluded.saved_because, saved_because)",
            version.id,
            msgspec.msgpack.encode(stored),
            because,
        )
        return version.id

    def _read_version(self, version_id: str) -> Version:
        rows = self._query("select body from versions where id = ?", version_id)
        if not rows:
            raise Failure(f"there is no try or version {version_id} in run {self.id}", "see `auto-improve log`")
        stored, base = msgspec.msgpack.decode(rows[0][0], type=Version), self._base_of(version_id)
        return Version(base.files | stored.files) if base else stored

    def set_aside(self) -> list[tuple[str, str]]:
        return self._query("select id, saved_because from versions where saved_because is not null order by rowid")

    def add_try(self, attempt: Try) -> Try:
        with self._guard:
            attempt.number = self.count() + 1
            row = attempt.number, attempt.verdict.reason, attempt.candidate, attempt.incumbent
            self._query("insert into tries values (?, ?, ?, ?, ?)", *row, msgspec.json.encode(attempt))
        return attempt

    def _tries(self, where: str, *values: object) -> list[Try]:
        rows = self._query(f"select body from tries where {where} order by number", *values)
        return [msgspec.json.decode(body, type=Try) for (body,) in rows]

    def tries(self, after: int = 0, last: int | None = None) -> list[Try]:
        return self._tries("number > ?", after if last is None else max(after, self.count() - last))

    def try_numbered(self, number: int) -> Try | None:
        return next(iter(self._tries("number = ?", number)), None)

    def with_reason(self, reason: str, last: int = -1) -> list[Try]:
        return self._tries(
            "number in (select number from tries where reason = ? order by number desc limit ?)", reason, last
        )

    def kept(self) -> list[Try]:
        """The keeps that stand. Each was judged against the one before it."""
        return [made for made in self.with_reason("better") if not made.taken_back]

    def ever_kept(self) -> list[Try]:
        """With those that a fix replaced or `finish` dropped, but not those that the user undid."""
        return [made for made in self.with_reason("better") if made.taken_back != "undone"]

    def mark(self, made: Try, taken_back: str) -> None:
        made.taken_back = taken_back
        self._query("update tries set body = ? where number = ?", msgspec.json.encode(made), made.number)

    def earlier(self, candidate: str, incumbent: str) -> Try | None:
        return next(iter(self._tries("candidate = ? and incumbent = ?", candidate, incumbent)), None)

    def last_verdict(self, candidate: str, incumbent: str) -> Try | None:
        """The latest try of these versions that was really judged."""
        judged = self._tries("candidate = ? and incumbent = ? and reason != ?", candidate, incumbent, "repeat")
        return judged[-1] if judged else None

    def count(self, reason: str | None = None) -> int:
        if reason:
            return int(self._query("select count(*) from tries where reason = ?", reason)[0][0])
        return int(self._query("select coalesce(max(number), 0) from tries")[0][0])

    def add_feedback(self, feedback: Feedback) -> None:
        """A try has one thumb, which a new one replaces and `none` takes back. Only one try is `best`."""
        with self._guard, self._db:
            self._query("begin immediate")
            if feedback.thumb:
                replaced = "number = ? or (thumb = 'best' and thumb = ?)"
                self._query(f"update feedback set thumb = '' where {replaced}", feedback.number, feedback.thumb)
            thumb = "" if feedback.thumb == "none" else feedback.thumb
            self._query("insert into feedback values (null, ?, ?, ?)", feedback.number, thumb, feedback.note)

    def feedback(self, after: int = 0) -> list[Feedback]:
        wanted = "id > ? and thumb || note != ''"
        rows = self._query(f"select id, number, thumb, note from feedback where {wanted} order by id", after)
        return [Feedback(id=row[0], number=row[1], thumb=row[2], note=row[3]) for row in rows]

    def unseen_feedback(self) -> list[Feedback]:
        """Each piece once, for the assistant that proposes next."""
        shown = self.state.cell("feedback_shown", int, 0)
        if new := self.feedback(shown.get()):
            shown.set(new[-1].id)
        return new

    def spend(self, usd: float) -> None:
        self._query("insert into spending values (?)", usd)

    def spent(self) -> float:
        return float(self._query("select total(usd) from spending")[0][0])

    @property
    def state(self) -> State:
        """Read when first asked for, since most commands that only look need none of it."""
        with self._guard:
            if self._state is None:
                rows = self._query("select name, key, body from state")
                self._state = State({(name, os.fsdecode(key)): body for name, key, body in rows}, self._persist)
            return self._state

    def _persist(self, name: str, key: str, body: bytes | None) -> None:
        if body is None:
            self._query("delete from state where name = ? and key = ?", name, os.fsencode(key))
        else:
            self._query("replace into state values (?, ?, ?)", name, os.fsencode(key), body)

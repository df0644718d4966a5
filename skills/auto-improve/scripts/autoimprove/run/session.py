"""Exclusive use of a run by one command: the target's files, the judge, and recovery after a kill."""

import contextlib
import functools
import math
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from autoimprove.errors import Failure
from autoimprove.files import draft_of
from autoimprove.judges import judge_for
from autoimprove.judges.base import Judge
from autoimprove.project.frozen import Entry, Frozen
from autoimprove.run import budget, commits, lock, open_runs, runs
from autoimprove.run.store import Store
from autoimprove.version import FileState, Version
from autoimprove.workloads.context import Context

Say = Callable[[str], None]
FROZEN = "frozen.sqlite"


@contextlib.contextmanager
def temporary_frozen(root: Path, contents: Iterable[tuple[Entry, bytes]]) -> Iterator[Frozen]:
    """A frozen project that belongs to no run."""
    with tempfile.TemporaryDirectory() as folder:
        frozen = Frozen(Path(folder, FROZEN), root, os.urandom(6).hex())
        try:
            frozen.fill(contents)
            yield frozen
        finally:
            frozen.discard_copies()


def quiet(line: str) -> None:
    pass


class Session:
    def __init__(self, store: Store, say: Say = quiet) -> None:
        self.store, self.say = store, say
        self.meters_dollars = False  # whether the harness itself sees what proposals cost
        self.prepaid: dict[str, float] = {}  # what the candidates in hand have been charged already, by id
        self.has_deadline = True  # whether the budget's minutes can cut a verdict short
        self.follows_commits = False  # whether this command only ever writes the target as it was committed

    @functools.cached_property
    def frozen(self) -> Frozen:
        """Only an open run with a target has one."""
        return Frozen(self.store.folder / FROZEN, self.store.root, self.store.run.uid)

    @property
    def original(self) -> Version:
        return self.store.version(self.store.run.original)

    @property
    def incumbent(self) -> Version:
        return self.store.version(self.store.run.incumbent)

    def on_disk(self) -> Version:
        return self.store.on_disk()

    def context(self, holdout: bool = False, lane: int = 0, frozen: Frozen | None = None) -> Context:
        run, usage = self.store.run, budget.usage(self.store)
        # `finish` always remains possible.
        deadline = usage.deadline if self.has_deadline and not holdout else math.inf
        return Context(
            brief=run.brief,
            folder=os.path.dirname(run.brief_path),
            frozen=frozen or self.frozen,
            original=self.original,
            state=self.store.state,
            deadline=deadline,
            holdout=holdout,
            lane=lane,
            usd_left=None if usage.usd.cap is None else usage.usd.left,
            spend=self.store.spend,
            say=self.say,
            run_id=self.store.number,
        )

    def judge(self, holdout: bool = False, lane: int = 0) -> Judge:
        return judge_for(self.context(holdout, lane))

    def require_unmoved(self) -> None:
        try:
            commits.require_unmoved(self.store)
        except commits.Moved:
            if self.store.run.restoring:  # a write that a killed command left must not land on the commit either
                self.store.run.restoring = None
                self.store.save()
            if not self.follows_commits:
                raise

    def release(self) -> None:
        """Delete the frozen project and its copies. An ended run needs only its ledger."""
        if (self.store.folder / FROZEN).exists():
            self.frozen.discard_copies()
            self.frozen.file.unlink()

    @contextlib.contextmanager
    def leaving_target_as(self, wanted: Version, expected: Version, because: str) -> Iterator[str | None]:
        """Store what is recorded inside, then write the target, so that a kill in between can be made good.

        If the files are neither `wanted` nor `expected`, they are saved first, and their id is yielded.
        """
        if not self.store.run.targets:
            with self.store.transaction():
                yield None
            return
        self.require_unmoved()
        present = self.store.on_disk(wanted, expected)
        with self.store.transaction():
            unexpected = present not in (wanted, expected)
            self.store.keep_version(present, because if unexpected else None)
            self.store.run.restoring = present.id, self.store.keep_version(wanted)
            yield present.id if unexpected else None
        self.settle()

    def put(self, wanted: Version, because: str) -> str | None:
        """Write the target, saving any pending edit. Returns the id of what was saved."""
        if not self.store.run.targets:
            raise Failure("an image run has no target to edit", "use `auto-improve illustrate`")
        with self.leaving_target_as(wanted, self.incumbent, because) as saved:
            return saved

    def settle(self) -> None:
        """Finish the last write. A file that has been edited again since is left as a pending edit."""
        if not self.store.run.restoring:
            return
        before, after = map(self.store.version, self.store.run.restoring)
        for name in before.changed(after):
            path, old, new = self.store.root / name, before.state(name), after.state(name)
            if new.data is None and not path.is_file() and not path.is_symlink():
                continue  # gone already, and a folder may have its name by now
            present = FileState.read(path)
            if present == old or present.is_partway(old, new):
                try:
                    new.write(path)
                except OSError as error:
                    fix = "mend that; the verdict is stored, and the next command will write the file"
                    raise Failure(f"cannot write {name}: {error.strerror}", fix) from None
            if draft_of(path).exists():
                draft_of(path).unlink()
            if new.data is None:
                self._remove_emptied_folders(name)
        self.store.run.restoring = None
        self.store.save()

    def _remove_emptied_folders(self, deleted: str) -> None:
        with contextlib.suppress(OSError):
            for folder in Path(deleted).parents[:-1]:
                (self.store.root / folder).rmdir()


@contextlib.contextmanager
def on(
    store: Store, activity: str, say: Say = quiet, patience: float = lock.PATIENCE, follows_commits: bool = False
) -> Iterator[Session]:
    """A session on any run. It holds the run's lock, and first completes a write that a killed command left."""
    with lock.held(store.folder, activity, patience):
        store.reload()
        budget.resume_clock(store)
        session = Session(store, say)
        session.follows_commits = follows_commits
        if store.run.is_open:
            session.require_unmoved()
        session.settle()
        if store.run.is_open and store.run.targets:
            open_runs.register(store.root)  # again, in case the cache was wiped or the project moved
        if not store.run.is_open:
            session.release()  # in case the command that ended it was killed
        yield session


@contextlib.contextmanager
def opened(
    start: Path, activity: str, say: Say = quiet, patience: float = lock.PATIENCE, run_id: str | None = None
) -> Iterator[Session]:
    """A session on the run that `runs.find` chooses."""
    with contextlib.closing(runs.find(start, run_id)) as store, on(store, activity, say, patience) as session:
        yield session

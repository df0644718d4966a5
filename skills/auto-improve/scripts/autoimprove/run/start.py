"""Begin a run: freeze the project, audit the judge, take the baseline."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from autoimprove import progress
from autoimprove.brief.load import load
from autoimprove.errors import Refused
from autoimprove.project import isolation, target_files
from autoimprove.project.home import home_of
from autoimprove.project.inventory import Inventory
from autoimprove.project.layout import Project
from autoimprove.project.scope import Scope
from autoimprove.run import budget, commits, lock, open_runs, runs, watch
from autoimprove.run.records import Findings, Run
from autoimprove.run.session import Say, Session, quiet
from autoimprove.run.store import Store, new_run_folder
from autoimprove.version import FileState, Version
from autoimprove.wording import listing

T = TypeVar("T")
Examine = Callable[[Session], Findings]  # the audit, which takes the baseline or refuses the run


def project_at(brief_file: Path) -> Project:
    project = Project.around(brief_file, load(brief_file))
    isolation.require_bounded(project)
    return target_files.with_members(project)


def audit(brief_file: Path, examine: Callable[[Session], T], say: Say) -> T:
    """Leaves nothing in the project."""
    project = project_at(brief_file)
    with (
        tempfile.TemporaryDirectory() as folder,
        _draft(project.root, Path(folder), *_new_run(project), say) as session,
    ):
        _freeze(session, project)
        findings = examine(session)
        session.frozen.discard_copies()
        return findings


def start(brief_file: Path, examine: Examine, say: Say, worktree: bool = False) -> tuple[Store, Findings]:
    """If `examine` refuses, no run is left open."""
    project = project_at(brief_file)
    if not worktree:
        return begin(project, examine, say)
    with isolation.new_worktree(project) as moved:
        started = begin(moved, examine, say)
    say(f"made the worktree {moved.root}")
    return started


def create(
    root: Path, run: Run, original: Version, prepare: Callable[[Session], None] | None = None, say: Say = quiet
) -> Store:
    """A new run's folder. It is a draft until `prepare` has returned, so a kill leaves no half-made run.

    The caller holds the lock of the draft's parent: `.auto-improve` for a run with a target, else `runs` in it.
    An audit may take hours, and so must not keep an image run from starting.
    """
    draft = home_of(root) / ("draft" if run.targets else "runs/draft")
    shutil.rmtree(draft, ignore_errors=True)
    with _draft(root, draft, run, original, say) as session:
        if prepare:
            prepare(session)
        session.store.save()
    return Store(root, draft.rename(new_run_folder(root)))


def begin(
    project: Project, examine: Examine, say: Say, carried: Mapping[str, FileState] = {}, replaces: str = ""
) -> tuple[Store, Findings]:
    """A run that `replaces` another takes the `carried` targets as its original, whatever is on disk."""
    found = []

    def prepare(session: Session) -> None:
        _freeze(session, project)
        found.append(examine(session))
        run, baseline = session.store.run, found[0].baseline
        run.baseline, run.value, run.started = baseline, baseline.value, budget.now()

    with lock.held(home_of(project.root), "start"):
        if (other := runs.editing(project.root)) and other.id != replaces:
            ways = "see `auto-improve status`, then go on, `finish` or `abort`"
            new_rules = f"{commits.carry_command(other)} takes what it kept into a run under this brief"
            raise Refused(f"refused: run {other.id} is still open", f"{ways}; {new_rules}")
        added_targets = {*project.targets, *project.members} - carried.keys()
        taken_over = project.mutable - added_targets if carried else set()
        isolation.check(project.root, project.targets, project.judge_files() | taken_over)
        store = create(project.root, *_new_run(project, carried), prepare, say)
        open_runs.register(project.root)
    return store, found[0]


def _new_run(project: Project, carried: Mapping[str, FileState] = {}) -> tuple[Run, Version]:
    brief, root = project.brief, project.root
    names = [*Scope(project.targets).named, *sorted(project.members)]
    original = Version({**Version.read(root, names).files, **carried})
    run = Run(
        kind=brief.kind,
        goal=brief.goal,
        budget=brief.budget,
        started=budget.now(),
        original=original.id,
        incumbent=original.id,
        uid=os.urandom(6).hex(),
        brief=brief,
        brief_path=project.brief_path,
        targets=project.targets,
        left_out=sorted(project.left_out),
        protected=watch.digests(root, project.judge_files() | project.protect_matches()),
        first_commit="",
        last_commit="",
        surroundings=watch.surroundings(root),
    )
    if head := commits.head(root, project.targets):
        run.branch = head.branch or commits.DETACHED
        run.first_commit = run.last_commit = head.commit
    return run, original


@contextlib.contextmanager
def _draft(root: Path, folder: Path, run: Run, original: Version, say: Say) -> Iterator[Session]:
    with contextlib.closing(Store(root, folder, run)) as store:
        store.keep_version(original)
        session = Session(store, say)
        try:
            yield session
        except BaseException:
            if run.targets:
                session.frozen.discard_copies()
            shutil.rmtree(folder, ignore_errors=True)
            raise


@progress.step("copying the project")
def _freeze(session: Session, project: Project) -> None:
    inventory = Inventory(project)
    entries = inventory.entries()
    session.frozen.fill((entry, inventory.content(entry)) for entry in entries)
    if project.members:
        passed_over = sorted(filter(Scope(project.targets).covers, project.left_out))
        others = f"; {listing(passed_over)} may not" if passed_over else ""
        session.say(f"{len(project.members):,} files of {listing(project.targets)} may change{others}")
    if project.brief.holdout.command and (sealed := [entry.path for entry in entries if entry.sealed]):
        session.say(f"sealed until `finish`, since only the holdout names them: {listing(sorted(sealed))}")

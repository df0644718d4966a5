"""Begin a run: freeze the project, audit the judge, take the baseline."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from autoimprove.brief.load import load
from autoimprove.errors import Refused
from autoimprove.project import git, isolation
from autoimprove.project.home import home_of
from autoimprove.project.inventory import Inventory, is_dependency
from autoimprove.project.layout import Project
from autoimprove.run import budget, lock, open_runs, watch
from autoimprove.run.records import Findings, Run
from autoimprove.run.session import Say, Session
from autoimprove.run.store import Store, new_run_folder, run_ids
from autoimprove.version import Version
from autoimprove.wording import listing

Examine = Callable[[Session], Findings]  # the audit, which takes the baseline or refuses the run


def audit(brief_file: Path, examine: Examine, say: Say) -> Findings:
    """Leaves nothing in the project."""
    project = Project.around(brief_file, load(brief_file))
    with tempfile.TemporaryDirectory() as folder, _draft(project, Path(folder), say) as session:
        findings = examine(session)
        session.frozen.discard_copies()
        return findings


def start(brief_file: Path, examine: Examine, say: Say, worktree: bool = False) -> tuple[Store, Findings]:
    """If `examine` refuses, no run is left open."""
    project = Project.around(brief_file, load(brief_file))
    if not worktree:
        return _start(project, examine, say)
    with isolation.new_worktree(project) as moved:
        started = _start(moved, examine, say)
    say(f"made the worktree {moved.root}")
    return started


def _start(project: Project, examine: Examine, say: Say) -> tuple[Store, Findings]:
    home = home_of(project.root)
    with lock.held(home, "start"):
        _require_no_open_run(project.root)
        isolation.check(project.root, project.targets, project.judge_files())
        # Until it is renamed, nothing sees this folder, so a kill leaves no half-made run.
        draft = home / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        with _draft(project, draft, say) as session:
            findings = examine(session)
            run = session.store.run
            run.baseline, run.value, run.started = findings.baseline, findings.baseline.value, budget.now()
            session.store.save()
        folder = draft.rename(new_run_folder(project.root))
        open_runs.register(project.root)
    return Store(project.root, folder), findings


def _require_no_open_run(root: Path) -> None:
    if run_ids(root):
        with contextlib.closing(Store.find(root)) as last:
            if last.run.kind != "image" and (not last.run.outcome or last.run.restoring):
                ways = "see `auto-improve status`, then carry on, `finish` or `abort`"
                raise Refused(f"refused: run {last.id} is still open", ways)


@contextlib.contextmanager
def _draft(project: Project, folder: Path, say: Say) -> Iterator[Session]:
    brief, root = project.brief, project.root
    original = Version.read(root, project.targets)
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
        branch=git.branch(root),
        protected=watch.digests(root, project.judge_files() | project.protect_matches()),
        surroundings=watch.surroundings(root),
    )
    with contextlib.closing(Store(root, folder, run)) as store:
        store.keep_version(original)
        session = Session(store, say)
        try:
            inventory = Inventory(project)
            entries = inventory.entries()
            session.frozen.fill((entry, inventory.content(entry)) for entry in entries)
            shared = [e.path for e in entries if e.kind == "shared" and not is_dependency(f"{root}/{e.path}")]
            if shared:
                say(f"linked, not copied, so the workload must only read them: {listing(shared)}")
            yield session
        except BaseException:
            session.frozen.discard_copies()
            shutil.rmtree(folder, ignore_errors=True)
            raise

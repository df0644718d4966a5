"""Begin a run: freeze the project, audit the judge, take the baseline."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from autoimprove.brief.load import load
from autoimprove.errors import Refused
from autoimprove.run import budget, git, isolation, lock, presence, watch
from autoimprove.run.audit import Findings, examine
from autoimprove.run.project import Project
from autoimprove.run.records import Run
from autoimprove.run.session import Say, Session
from autoimprove.run.store import Store, home_of, new_run_folder, run_ids
from autoimprove.run.survey import Survey, is_dependency
from autoimprove.version import Version


def audit(brief_file: Path, say: Say) -> Findings:
    """Leaves nothing in the project."""
    project = Project.around(brief_file, load(brief_file))
    with tempfile.TemporaryDirectory() as folder, _draft(project, Path(folder), say) as session:
        findings = examine(session)
        session.frozen.discard_copies()
        return findings


def start(
    brief_file: Path, say: Say, worktree: bool = False, vet: Callable[[Session], None] = lambda draft: None
) -> tuple[Store, Findings]:
    """`vet` may refuse the run before it is audited, and then no run is left open."""
    project = Project.around(brief_file, load(brief_file))
    if not worktree:
        return _start(project, say, vet)
    with isolation.new_worktree(project) as moved:
        started = _start(moved, say, vet)
    say(f"made the worktree {moved.root}")
    return started


def _start(project: Project, say: Say, vet: Callable[[Session], None]) -> tuple[Store, Findings]:
    home = home_of(project.root)
    with lock.held(home, "start"):
        _require_no_open_run(project.root)
        isolation.check(project.root, project.targets, project.judge_files())
        # Until it is renamed, nothing sees this folder, so a kill leaves no half-made run.
        draft = home / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        with _draft(project, draft, say) as session:
            vet(session)
            findings = examine(session)
            run = session.store.run
            run.baseline, run.value, run.started = findings.baseline, findings.baseline.value, budget.now()
            session.store.save()
        folder = draft.rename(new_run_folder(project.root))
        presence.announce(project.root)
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
            survey = Survey(project)
            entries = survey.entries()
            session.frozen.fill((entry, survey.content(entry)) for entry in entries)
            shared = [e.path for e in entries if e.kind == "shared" and not is_dependency(f"{root}/{e.path}")]
            if shared:
                say(f"linked, not copied, so the workload must only read them: {isolation.listing(shared)}")
            yield session
        except BaseException:
            session.frozen.discard_copies()
            shutil.rmtree(folder, ignore_errors=True)
            raise

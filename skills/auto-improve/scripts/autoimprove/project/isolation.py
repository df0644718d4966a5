"""Keep a run apart from a person's unfinished work."""

import contextlib
import dataclasses
import itertools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from autoimprove.brief import FILE_NAME
from autoimprove.errors import Refused
from autoimprove.project import git, target_files
from autoimprove.project.inventory import Inventory
from autoimprove.project.layout import Project
from autoimprove.project.scope import base_of
from autoimprove.wording import listing


def require_bounded(project: Project) -> None:
    """A run copies its whole project, and follows the commits of one repository."""
    if Path.home().resolve().is_relative_to(project.root):
        raise Refused(
            f"refused: the project would be all of {project.root}, your home folder and its keys included",
            "put the brief beside the target, in a folder that holds only what they need",
        )
    if len({git.holder(project.root, target) for target in project.targets}) > 1:
        raise Refused("refused: the targets lie in different git repositories", "make a run for each repository")


def check(root: Path, targets: list[str], exempt: set[str]) -> str:
    """Says why it is safe, or refuses."""
    repository = git.holder(root, targets[0])
    if not repository:
        return "not a git repository; the run store holds every version"
    if not git.has_commit(repository):
        return "nothing has been committed yet; the run store holds every version"
    if git.is_worktree(repository):
        return "a dedicated worktree"
    folders = tuple({os.path.join(base_of(os.path.join(os.path.dirname(target), "*")), "") for target in targets})
    changed = [os.path.relpath(repository / path, root) for path in git.changed(repository, untracked=False)]
    if dirty := [path for path in changed if path.startswith(folders) and path not in exempt]:
        worktree = ", or run `auto-improve start --worktree`, which carries them into a new worktree"
        raise Refused(
            f"refused: uncommitted changes beside the target would mix with the run's: {listing(dirty)}",
            "commit or stash them" + (worktree if repository == root else ""),
            isolated=False,
            dirty=dirty,
        )
    return "no uncommitted changes beside the target"


def check_target(target: Path) -> str:
    """The same check by hand. A brief nearby, and the judge that it names, are set aside as `start` would."""
    from autoimprove.brief.load import load  # YAML is slow to import, and every try imports this module

    target = target / "**" if target.is_dir() else target
    folder, exempt = target.parent.resolve(), set[str]()
    root = git.top(folder) or folder
    for brief_file in (parent / FILE_NAME for parent in (folder, *folder.parents) if parent.is_relative_to(root)):
        with contextlib.suppress(Refused):
            exempt |= target_files.with_members(Project.around(brief_file, load(brief_file))).judge_files()
    return check(root, [os.path.relpath(folder / target.name, root)], exempt)


@contextlib.contextmanager
def new_worktree(project: Project) -> Iterator[Project]:
    """A sibling of the project, on a new branch. It is removed again if the run does not start."""
    root = project.root
    if not git.is_repository(root) or not git.has_commit(root):
        raise Refused("refused: --worktree needs a git repository with a commit", "run `auto-improve start` without it")
    if git.holder(root, project.targets[0]) != root:
        fix = "run `auto-improve start` without it, or with the brief inside the submodule"
        raise Refused("refused: the target is in a submodule, which a new worktree could not commit to", fix)
    for number in itertools.count(1):
        tree, branch = root.with_name(f"{root.name}-auto-improve-{number}"), f"auto-improve/{number}"
        if not tree.exists() and not git.has_branch(root, branch):
            break
    git.add_worktree(root, tree, branch)
    try:
        _carry_over(project, tree)
        yield dataclasses.replace(project, root=tree)
    except BaseException:
        git.remove_worktree(root, tree, branch)
        raise


def _carry_over(project: Project, tree: Path) -> None:
    """The uncommitted state, and links to the dependencies."""
    root, entries = project.root, Inventory(project).entries()
    for entry in entries:
        if entry.kind == "shared" and not (tree / entry.path).exists():
            (tree / entry.path).parent.mkdir(parents=True, exist_ok=True)
            (tree / entry.path).symlink_to(root / entry.path)
    shared = tuple(f"{entry.path}/" for entry in entries if entry.kind == "shared")
    changed = set(git.changed(root, untracked=True))
    for path in changed:
        if not path.startswith(shared) and not (tree / path).is_dir():
            (tree / path).unlink(missing_ok=True)
    # What git did not check out: uncommitted and ignored files, and those of submodules.
    for entry in entries:
        if entry.kind != "folder" and not os.path.lexists(tree / entry.path):
            (tree / entry.path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / entry.path, tree / entry.path, follow_symlinks=False)

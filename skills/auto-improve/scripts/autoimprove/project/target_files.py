"""Find the files of a folder or glob as the target: at `start`, and after each edit."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from autoimprove import secret_values
from autoimprove.brief.schema import FILE_METRICS
from autoimprove.errors import NotReady, Problem
from autoimprove.project import git, visibility
from autoimprove.project.inventory import LARGE_FILE
from autoimprove.project.layout import Project
from autoimprove.project.scope import Scope, base_of
from autoimprove.version import FileState, Version

FOREIGN = {".git", "pyvenv.cfg", "conda-meta"}  # mark a nested repository or an environment
PROSE = r".*\.(txt|md|mdx|markdown|rst|adoc)"


def with_members(project: Project) -> Project:
    """Decides, once for the run, which of the files that the patterns match may change."""
    if not Scope(project.targets).patterns:
        return project
    root, repository = project.root, git.holder(project.root, project.targets[0])
    tracked, left_out = set[str](), project.judging_files() | {project.path(name) for name in project.brief.link}
    if repository:
        tracked = {os.path.relpath(repository / path, root) for path in git.tracked(repository)}
        ignored = {os.path.relpath(repository / path, root) for path in git.ignored(repository)}
        left_out |= {name for name in ignored if name.startswith(tuple(map(base_of, project.targets)))}
    found = set(_walk(Scope(project.targets, left_out), root.joinpath))
    members = {name for name in found if may_be_target(root / name) and (name in tracked or _is_public(project, name))}
    if project.brief.metric.name in FILE_METRICS:
        members = _counted(project, members)
    for pattern in Scope(project.targets).patterns:
        if not any(map(Scope([pattern]).covers, members)):
            fix = "name the files one by one: a folder or glob leaves out tests, the judge, ignored and binary files"
            raise NotReady([Problem("brief", f"`target` {pattern} matches no file that may change", fix)])
    left_out |= found - members
    return dataclasses.replace(project, members=frozenset(members), left_out=frozenset(left_out))


def _is_public(project: Project, name: str) -> bool:
    """Proposers are sent the target, so a file that git does not vouch for must be source or prose with no secret."""
    text = (project.root / name).read_text(encoding="utf-8")
    is_known_kind = visibility.is_source(name, text) or re.fullmatch(PROSE, name) or _is_asked_for(project, name)
    return bool(is_known_kind) and not any(secret_values.in_source(name, text))


def _is_asked_for(project: Project, name: str) -> bool:
    """By a pattern that gives its ending."""
    return name.endswith(tuple(target.rpartition("*")[2] for target in project.targets if not target.endswith("*")))


def _counted(project: Project, names: set[str]) -> set[str]:
    """Code or prose, not both: to empty a package's README, licence or data must not count as shorter code."""
    prose = {name for name in names if re.fullmatch(PROSE, name)}
    code = {name for name in names - prose if visibility.is_source(name, "")}
    wanted = prose if project.brief.metric.name in ("words", "grade") else code or prose
    return wanted | {name for name in names if _is_asked_for(project, name)}


def read(scope: Scope, root: Path, known: list[Version], place: Callable[[str], Path] | None = None) -> Version:
    """The files that these versions have, and any new ones. `place` says where a copy of the project holds a name."""
    place = place or root.joinpath
    names = {name for version in known for name in version.files} - set(scope.named)
    found = set(_walk(scope, place))
    new = [name for name in found - names if may_be_target(place(name)) and may_be_new(root, name)]
    files = {name: FileState.read(place(name)) if name in found else FileState(None) for name in sorted({*names, *new})}
    return Version(files | {name: FileState.read(place(name)) for name in scope.named})


def may_be_new(root: Path, name: str) -> bool:
    repository = git.holder(root, name)
    is_ignored = repository and git.ignores(repository, os.path.relpath(root / name, repository))
    return not is_ignored and not visibility.holds_credentials(name)


def may_be_target(path: Path) -> bool:
    """Only text does, so that every change can be counted, shown and written as a patch."""
    if path.is_symlink() or visibility.holds_credentials(path.name) or not path.is_file():
        return False
    try:
        return path.stat().st_size <= LARGE_FILE and "\0" not in path.read_text(encoding="utf-8")
    except (UnicodeDecodeError, PermissionError):
        return False


def _walk(scope: Scope, place: Callable[[str], Path]) -> Iterator[str]:
    """The files that the patterns match, and any folder that belongs to another project."""

    def below(folder: str, target: str) -> Iterator[str]:
        try:
            entries = list(os.scandir(place(folder)))
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return
        if folder != base_of(target) and any(entry.name in FOREIGN for entry in entries):
            yield folder
            return
        for entry in entries:
            name = f"{folder}/{entry.name}" if folder else entry.name
            if not entry.is_dir(follow_symlinks=False):
                yield from [name] if scope.patterns[target].fullmatch(name) and not scope.excludes(name) else []
            elif ("**" in target or name.count("/") < target.count("/")) and not scope.excludes(name):
                yield from below(name, target)

    for target in scope.patterns:
        yield from below(base_of(target), target)

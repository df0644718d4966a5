"""Notice what changed during a run, apart from the target."""

import os
from pathlib import Path

from autoimprove.errors import Tampered
from autoimprove.files import digest_of_file
from autoimprove.project import git, target_files
from autoimprove.project.inventory import LEFT_OUT, is_dependency
from autoimprove.project.layout import Project
from autoimprove.run import commits
from autoimprove.run.records import Try
from autoimprove.run.store import Store
from autoimprove.wording import listing


def project_of(store: Store) -> Project:
    members = store.version(store.run.original).files.keys() - store.scope.named if store.scope.patterns else set()
    return Project(store.root, store.run.brief_path, store.run.brief, frozenset(members))


def own_files(store: Store) -> set[str]:
    """The targets and the judge."""
    return project_of(store).mutable | store.run.protected.keys()


def digests(root: Path, paths: set[str]) -> dict[str, str]:
    return {path: digest_of_file(root / path) for path in sorted(paths) if (root / path).is_file()}


def tampered(store: Store) -> list[str]:
    then = store.run.protected
    now = digests(store.root, {*then, *project_of(store).protect_matches()})
    return sorted(path for path in then.keys() | now.keys() if then.get(path) != now.get(path))


def require_intact(store: Store) -> None:
    if changed := tampered(store):
        raise Tampered(
            f"stopped: the brief, the judge or a protected file changed: {listing(changed)}",
            f"undo that with `auto-improve revert FILE`; if the user wants it, {commits.carry_command(store)} "
            "goes on under the new rules and loses no work",
            changed=changed,
        )


def surroundings(root: Path) -> dict[str, str]:
    """Stamps of uncommitted files, or of all files where there is no git."""
    paths = []
    if git.is_repository(root):
        paths = git.changed(root, untracked=True)
    else:
        for top, folders, names in os.walk(root):
            folders[:] = [name for name in folders if name not in LEFT_OUT and not is_dependency(f"{top}/{name}")]
            prefix = os.path.join(top, "")[len(str(root)) + 1 :]
            paths += [prefix + name for name in names]
    return {
        path.encode(errors="replace").decode(): _stamp(f"{root}/{path}") for path in paths if "__pycache__" not in path
    }


def _stamp(path: str) -> str:
    try:
        status = os.lstat(path)
    except OSError:
        return "deleted"
    return f"{status.st_size}:{status.st_mtime_ns}"


def outside_edits(store: Store) -> list[str]:
    then, now = store.run.surroundings, surroundings(store.root)
    # A file that was only committed has left git's list without changing.
    now |= {path: _stamp(f"{store.root}/{path}") for path in then.keys() - now.keys()}
    ours = own_files(store)
    edited = sorted(path for path, stamp in now.items() if then.get(path) != stamp and path not in ours)
    return [path for path in edited if not _was_added_to_target(store, path)]


def files_touched(store: Store, made: Try) -> list[str]:
    """Notes for a try on a folder, where a file that the user made meanwhile is part of the try too."""
    if not store.scope.patterns:
        return []
    before, after = map(store.version, (made.incumbent, made.candidate))
    changed = before.changed(after)
    added = [name for name in changed if before.state(name).data is None]
    deleted = [name for name in changed if after.state(name).data is None]
    kinds = {"added": added, "deleted": deleted, "edited": [name for name in changed if name not in added + deleted]}
    notes = ["; ".join(f"{kind} {listing(names)}" for kind, names in kinds.items() if names)]
    if added and not made.verdict.keep:
        notes.append(f"what it added is not in the target now; `auto-improve show {after.id} --restore` brings it back")
    return notes


def _was_added_to_target(store: Store, name: str) -> bool:
    path = store.root / name
    return store.scope.covers(name) and (not os.path.lexists(path) or target_files.may_be_target(path))

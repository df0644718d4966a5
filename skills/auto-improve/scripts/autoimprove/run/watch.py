"""Notice what changed during a run, apart from the target."""

import os
from pathlib import Path

from autoimprove.errors import Tampered
from autoimprove.files import digest_of_file
from autoimprove.project import git
from autoimprove.project.inventory import LEFT_OUT, is_dependency
from autoimprove.project.layout import Project
from autoimprove.run import commits
from autoimprove.run.store import Store
from autoimprove.wording import listing


def project_of(store: Store) -> Project:
    return Project(store.root, store.run.brief_path, store.run.brief)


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
    return sorted(path for path, stamp in now.items() if then.get(path) != stamp and path not in ours)

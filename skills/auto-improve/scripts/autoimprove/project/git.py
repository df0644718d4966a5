"""The few things asked of git. Only `commit` and the worktree functions change anything."""

import os
from pathlib import Path

from autoimprove import process
from autoimprove.errors import Failure


def _git(folder: Path, *arguments: str, stdin: bytes | None = None) -> process.Result:
    # Without this, `git status` rewrites the index.
    environment = {**os.environ, "GIT_OPTIONAL_LOCKS": "0"}
    return process.run(["git", *arguments], timeout=600, cwd=folder, env=environment, stdin=stdin)


def _read(folder: Path, *arguments: str, stdin: bytes | None = None) -> str:
    result = _git(folder, *arguments, stdin=stdin)
    if not result.ok:
        raise Failure(f"git {arguments[0]} failed:\n{result.tail}", "mend that, then run the command again")
    return os.fsdecode(result.stdout)


def top(folder: Path) -> Path | None:
    """The repository that this folder is part of. A folder that git ignores is part of none."""
    root = next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)
    return None if root not in (None, folder) and _git(folder, "check-ignore", "--quiet", ".").ok else root


def _directory(root: Path) -> Path:
    marker = root / ".git"
    return marker if marker.is_dir() else root / marker.read_text().removeprefix("gitdir:").strip()


def branch(root: Path) -> str | None:
    """None outside git."""
    if not (root / ".git").exists():
        return None
    head = (_directory(root) / "HEAD").read_text(errors="replace").strip()
    if head.endswith("/.invalid"):  # the reftable format keeps HEAD elsewhere
        return _read(root, "branch", "--show-current").strip() or "a detached HEAD"
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else "a detached HEAD"


def is_worktree(root: Path) -> bool:
    return (_directory(root) / "commondir").exists()


def changed(root: Path, untracked: bool) -> list[str]:
    mode = "--untracked-files=" + ("all" if untracked else "no")
    return [
        entry[3:] for entry in _read(root, "status", "--porcelain", "-z", "--no-renames", mode).split("\0") if entry
    ]


def ignored(root: Path) -> set[str]:
    listing = _read(root, "ls-files", "-z", "-oi", "--exclude-standard", "--directory")
    return {path.rstrip("/") for path in listing.split("\0") if path}


def add_worktree(root: Path, path: Path, new_branch: str) -> None:
    _read(root, "worktree", "add", "--quiet", "-b", new_branch, str(path), "HEAD")


def remove_worktree(root: Path, path: Path, its_branch: str) -> None:
    _git(root, "worktree", "remove", "--force", str(path))
    _git(root, "branch", "--delete", its_branch)


def has_branch(root: Path, name: str) -> bool:
    return _git(root, "show-ref", "--quiet", "--verify", f"refs/heads/{name}").ok


def commit(root: Path, paths: list[str], message: str) -> str:
    """Of these paths alone; whatever else is staged stays staged."""
    specs = {path: f":(literal){path}" for path in paths}
    tracked = _read(root, "ls-files", "-z", "--", *specs.values()).split("\0")
    if new := [spec for path, spec in specs.items() if path not in tracked]:
        _read(root, "add", "--intent-to-add", "--", *new)
    if not specs.keys().isdisjoint(changed(root, untracked=False)):
        options = "--quiet", "--only", "--cleanup=verbatim", "--file=-"
        _read(root, "commit", *options, "--", *specs.values(), stdin=message.encode())
    return _read(root, "rev-parse", "--short", "HEAD").strip()

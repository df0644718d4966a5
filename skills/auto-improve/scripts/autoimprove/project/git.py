"""What is asked of git. Only `commit`, `take_back`, `add_branch` and the worktree functions change anything."""

import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from autoimprove.errors import Failure
from autoimprove.version import FileState


class Head(NamedTuple):
    commit: str  # empty before the first one
    branch: str  # empty when detached
    is_merging: bool  # an unfinished merge, cherry-pick or revert has changed the paths that were asked about


class Blob(NamedTuple):
    mode: str  # as git writes it, such as 100644
    id: str

    @property
    def is_file(self) -> bool:
        """Not a link or a submodule."""
        return self.mode.startswith("100")


def _environment() -> dict[str, str]:
    return {
        "GIT_OPTIONAL_LOCKS": "0",  # else `git status` rewrites the index
        "LC_ALL": os.environ.get("LC_ALL", ""),  # GitPython would set C, which the user's hooks would inherit
    }


def _run(root: Path, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> tuple[int, bytes, str]:
    """Git keeps our terminal, so that a signing key can ask for its passphrase."""
    try:
        from git import Git
    except ImportError:  # the import runs `git version`
        raise Failure("git is on the PATH, but does not run", "mend or install it; `git version` shows why") from None

    with tempfile.TemporaryFile() as source:
        source.write(stdin)
        source.seek(0)
        command = getattr(Git(root), arguments[0])
        options = {"with_exceptions": False, "stdout_as_string": False, "strip_newline_in_stdout": False}
        environment = _environment() | ({"GIT_INDEX_FILE": str(index)} if index else {})
        result: tuple[int, bytes, str] = command(
            *arguments[1:], istream=source, env=environment, with_extended_output=True, **options
        )
    return result


def _failed(command: str, printed: str) -> Failure:
    return Failure(f"git {command} failed:\n{printed.strip()[-2000:]}", "mend that, then run the command again")


def _read(root: Path, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> str:
    code, output, errors = _run(root, *arguments, stdin=stdin, index=index)
    if code:
        raise _failed(arguments[0], output.decode(errors="replace") + errors)
    return os.fsdecode(output)


def _succeeds(root: Path, *arguments: str) -> bool:
    return _run(root, *arguments)[0] == 0


def _status(root: Path, *arguments: str) -> list[str]:
    """Every try asks this, so it goes without GitPython, whose import would add half again to a quick try."""
    command = ["git", "status", "-z", "--no-renames", *arguments]
    result = subprocess.run(command, cwd=root, env=os.environ | _environment(), capture_output=True)
    if result.returncode:
        raise _failed("status", result.stderr.decode(errors="replace"))
    return _split(os.fsdecode(result.stdout))


def _split(listing: str) -> list[str]:
    return [item for item in listing.split("\0") if item]


def _only(paths: list[str]) -> list[str]:
    return ["--", *(f":(literal){path}" for path in paths)]


@functools.cache
def _is_installed() -> bool:
    return shutil.which("git") is not None


def is_repository(folder: Path) -> bool:
    """Whether this is the top of one. On a machine without git, nothing is."""
    return (folder / ".git").exists() and _is_installed()


def top(folder: Path) -> Path | None:
    """The repository that this folder is part of. A folder that git ignores is part of none.

    Nor does one in the home folder count: it holds dotfiles, and the rest of home is not its project.
    """
    root = next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)
    if root is None or root == folder:
        return root
    if Path.home().resolve().is_relative_to(root):
        return None
    return None if is_repository(root) and _succeeds(folder, "check-ignore", "--quiet", ".") else root


def holder(root: Path, path: str) -> Path | None:
    """The repository in which a file of the project is committed: the project's own, or a submodule."""
    folders = (folder for folder in (root / path).parents if folder.is_relative_to(root))
    return next(filter(is_repository, folders), None)


def head(root: Path, paths: list[str]) -> Head:
    lines = _status(root, "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no", *_only(paths))
    headers = dict(line.split(" ", 2)[1:] for line in lines if line.startswith("# "))
    # Any other line is a kind of change, then a letter each for the index and the file, where a dot means unchanged.
    is_staged = any(not line.startswith(("# ", "1 .")) for line in lines)
    return Head(
        commit=headers["branch.oid"].removeprefix("(initial)"),
        branch=headers["branch.head"].removeprefix("(detached)"),
        is_merging=is_staged and any(_exists(root, f"{step}_HEAD") for step in ("MERGE", "CHERRY_PICK", "REVERT")),
    )


def _exists(root: Path, revision: str) -> bool:
    return _succeeds(root, "rev-parse", "--quiet", "--verify", revision)


def has_commit(root: Path) -> bool:
    return _exists(root, "HEAD")


def has_branch(root: Path, name: str) -> bool:
    return _exists(root, f"refs/heads/{name}")


def is_worktree(root: Path) -> bool:
    own, common = _read(root, "rev-parse", "--git-dir", "--git-common-dir").splitlines()
    return own != common


def changed(root: Path, untracked: bool) -> list[str]:
    mode = "--untracked-files=" + ("all" if untracked else "no")
    return [entry[3:] for entry in _status(root, "--porcelain", mode)]


def tracked(root: Path) -> set[str]:
    return set(_split(_read(root, "ls-files", "-z")))


def ignored(root: Path) -> set[str]:
    listing = _read(root, "ls-files", "-z", "-oi", "--exclude-standard", "--directory")
    return {path.rstrip("/") for path in _split(listing)}


def ignores(root: Path, path: str) -> bool:
    """The file need not exist. Without GitPython, like `_status`."""
    return subprocess.run(["git", "check-ignore", "-q", f"./{path}"], cwd=root, capture_output=True).returncode == 0


def blobs(root: Path, commit: str, paths: list[str] | None = None) -> dict[str, Blob]:
    """What a commit holds at these paths, or at all. One that is empty or has been pruned holds nothing."""
    if not commit or not _exists(root, f"{commit}^{{commit}}"):
        return {}
    found = {}
    for line in _split(_read(root, "ls-tree", "-rz", commit, *_only(paths or []))):
        about, path = line.split("\t", 1)
        mode, _, blob_id = about.split()
        found[path] = Blob(mode, blob_id)
    return found


def content(root: Path, path: str, blob: Blob) -> bytes:
    """As a checkout would write it, line ends and filters included."""
    return os.fsencode(_read(root, "cat-file", "--filters", f"--path={path}", blob.id))


def blob_id(root: Path, path: str, data: bytes) -> str:
    """The id that these bytes would get if they were committed at this path."""
    return _read(root, "hash-object", "--stdin", f"--path={path}", stdin=data).strip()


def add_worktree(root: Path, path: Path, new_branch: str) -> None:
    _read(root, "worktree", "add", "--quiet", "-b", new_branch, str(path), "HEAD")


def remove_worktree(root: Path, path: Path, its_branch: str) -> None:
    _run(root, "worktree", "remove", "--force", str(path))
    _run(root, "branch", "--delete", its_branch)


def signs_commits(root: Path) -> bool:
    return _run(root, "config", "--bool", "commit.gpgsign")[1].strip() == b"true"


def commit(root: Path, paths: list[str], message: str) -> None:
    """Of these paths alone; whatever else is staged stays staged."""
    new = [path for path in sorted(set(paths) - tracked(root)) if os.path.lexists(root / path)]
    if new:
        _read(root, "add", "--intent-to-add", *_only(new))
    try:
        if paths and _status(root, "--porcelain", *_only(paths)):
            options = "--quiet", "--only", "--cleanup=verbatim", "--file=-"
            _read(root, "commit", *options, *_only(paths), stdin=message.encode())
    except Failure:
        if new:
            _run(root, "reset", "--quiet", *_only(new))
        raise


def add_branch(root: Path, name: str, parent: str, series: list[tuple[str, dict[str, FileState]]]) -> None:
    """Of commits on top of `parent`, each given by its message and by the files in which it differs from `parent`."""
    tip, signing = parent, ["--gpg-sign"] * signs_commits(root)
    # Where the file system's modes mean nothing, a file keeps the one that git has for it.
    has_modes = _run(root, "config", "--bool", "core.fileMode")[1].strip() != b"false"
    fixed_modes = {} if has_modes else blobs(root, parent)
    with tempfile.TemporaryDirectory() as folder:
        index = Path(folder, "index")
        for message, files in series:
            _read(root, "read-tree", parent or "--empty", index=index)
            for path, state in files.items():
                _stage(root, index, path, state, fixed_modes.get(path))
            tree = _read(root, "write-tree", index=index).strip()
            tip = _read(root, "commit-tree", *signing, *["-p", tip] * bool(tip), tree, stdin=message.encode()).strip()
    _read(root, "branch", "--", name, tip)


def _stage(root: Path, index: Path, path: str, state: FileState, old: Blob | None) -> None:
    if state.data is None:
        _read(root, "update-index", "--force-remove", "--", path, index=index)
        return
    blob = _read(root, "hash-object", "-w", "--stdin", f"--path={path}", stdin=state.data).strip()
    mode = old.mode if old else "100755" if state.mode & 0o100 else "100644"
    _read(root, "update-index", "--add", "--replace", "--cacheinfo", mode, blob, path, index=index)


def take_back(root: Path, made: str, parent: str, paths: list[str]) -> None:
    """Undo the commit that was just made of these paths. The files stay as they are."""
    _read(root, "update-ref", *(["HEAD", parent] if parent else ["-d", "HEAD"]), made)
    _read(root, "reset", "--quiet", *_only(paths))

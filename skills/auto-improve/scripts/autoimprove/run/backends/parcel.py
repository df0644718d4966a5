"""What is shipped to a cluster: this package, and the frozen project less the holdout and anything secret."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from autoimprove.judges.frozen import Entry, Frozen
from autoimprove.run import watch
from autoimprove.run.session import Session

FROZEN = "frozen.sqlite"
SECRETS = (".env", ".env.*", ".envrc", ".netrc", ".npmrc", ".pypirc", ".aws", ".ssh", "*.pem", "*.key")


def pack(session: Session, folder: Path) -> None:
    package = Path(__file__).parents[2]
    shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("__pycache__", "bundled"))
    frozen = session.frozen
    Frozen(folder / FROZEN, frozen.root, frozen.uid).fill(map(frozen.portable, shipped(session)))


def shipped(session: Session) -> list[Entry]:
    project, entries = watch.project_of(session.store), list(_walk(session.frozen, ""))
    asked = [project.path(pattern) for pattern in project.brief.resources.ship]
    needed = project.mutable | project.judge_files()
    has_git = (project.root / ".git").exists()

    def goes(entry: Entry) -> bool:
        if entry.sealed or entry.path == project.brief_path:  # the brief says how the holdout is made
            return False
        if entry.kind in ("folder", "shared") or entry.path in needed:
            return True  # of the first two, only the name
        if any(fnmatchcase(entry.path, pattern) or entry.path.startswith(f"{pattern}/") for pattern in asked):
            return True
        # Without git, nothing says which files are private, so the usual names are held back.
        guessed = not has_git and any(fnmatchcase(part, name) for part in entry.path.split("/") for name in SECRETS)
        return not (entry.ignored or guessed)

    return list(filter(goes, entries))


def _walk(frozen: Frozen, folder: str) -> Iterator[Entry]:
    for entry in frozen.children(folder):
        yield entry
        if entry.kind == "folder":
            yield from _walk(frozen, entry.path)


def unpack(folder: Path, driver_root: Path, brief_folder: str) -> Path:
    """On a node: a stand-in for the project's root, where what was only linked leads to the node's own."""
    root = folder / "root"
    (root / brief_folder).mkdir(parents=True, exist_ok=True)
    for path in Frozen(folder / FROZEN, root, "").paths("shared"):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            os.symlink(driver_root / path, root / path)
    return root

"""What is shipped to a cluster: this package, and the frozen project less the holdout and anything secret."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from autoimprove.brief.schema import file_of
from autoimprove.project.frozen import Entry, Frozen
from autoimprove.project.layout import Project
from autoimprove.run import watch
from autoimprove.run.session import Session
from autoimprove.wording import listing

FROZEN = "frozen.sqlite"
SECRETS = (".env", ".env.*", ".envrc", ".netrc", ".npmrc", ".pypirc", ".aws", ".ssh")
SECRETS_OUTSIDE_GIT = ("*.pem", "*.key")  # in git, one that is not ignored is a fixture


def pack(session: Session, folder: Path) -> None:
    package, frozen = Path(__file__).parents[3], session.frozen
    shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("__pycache__", "bundled"))
    project = watch.project_of(session.store)
    # The brief's file says how the holdout is made.
    entries = [entry for entry in _walk(frozen, "") if not entry.sealed and entry.path != project.brief_path]
    if private := _private(project, entries):
        session.say(f"not shipped, since they may be private: {listing(sorted(private))}")
    shipped = (frozen.portable(entry) for entry in entries if entry.path not in private)
    Frozen(folder / FROZEN, frozen.root, frozen.uid).fill(shipped)


def _private(project: Project, entries: list[Entry]) -> set[str]:
    """A file that a command names gets no exemption, since that is how a key is often passed."""
    brief = project.brief
    code = [brief.workload.function, brief.oracle.properties, brief.workload.inputs if brief.workload.function else ""]
    needed = project.mutable | {project.path(file_of(reference)) for reference in code if reference}
    asked = [pattern for name in brief.resources.ship for pattern in (project.path(name), f"{project.path(name)}/*")]
    secrets = SECRETS if (project.root / ".git").exists() else SECRETS + SECRETS_OUTSIDE_GIT
    return {
        entry.path
        for entry in entries
        if entry.kind not in ("folder", "shared")  # of these, only the name travels
        and (entry.ignored or any(fnmatchcase(part, name) for part in entry.path.split("/") for name in secrets))
        and not (entry.path in needed or any(fnmatchcase(entry.path, pattern) for pattern in asked))
    }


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

"""What is shipped to a cluster: this package, and the part of the frozen project that a cluster may see."""

import contextlib
import os
import shutil
from pathlib import Path

from autoimprove.project import visibility
from autoimprove.project.frozen import Frozen
from autoimprove.run import watch
from autoimprove.run.session import Session
from autoimprove.wording import listing

FROZEN = "frozen.sqlite"


def pack(session: Session, folder: Path) -> None:
    package, frozen = Path(__file__).parents[3], session.frozen
    shutil.copytree(package, folder / package.name, ignore=shutil.ignore_patterns("__pycache__", "bundled"))
    entries, private = visibility.for_cluster(watch.project_of(session.store), frozen)
    if private:
        session.say(f"not shipped, since they may be private: {listing(sorted(private))}")
    Frozen(folder / FROZEN, frozen.root, frozen.uid).fill(map(frozen.portable, entries))


def unpack(folder: Path, driver_root: Path, brief_folder: str) -> Path:
    """On a node: a stand-in for the project's root, where what was only linked leads to the node's own."""
    root = folder / "root"
    (root / brief_folder).mkdir(parents=True, exist_ok=True)
    for path in Frozen(folder / FROZEN, root, "").paths("shared"):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(FileExistsError):
            os.symlink(driver_root / path, root / path)
    return root

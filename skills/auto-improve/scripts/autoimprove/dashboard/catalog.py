"""The runs that one dashboard shows: those of its project, of the project's subfolders and of its worktrees."""

import contextlib
import glob
import os
from pathlib import Path

from autoimprove.errors import Failure
from autoimprove.files import digest
from autoimprove.project.home import HOME
from autoimprove.run import open_runs
from autoimprove.run.store import Store, run_ids

DEPTH = 3  # of the search for ended runs in subfolders; an open run is found at any depth
WORKTREES = "-auto-improve-"  # between the project's name and a number, as `start --worktree` names them


class Catalog:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._roots = frozenset([root])

    def search(self) -> None:
        """Too slow for every poll, so it is done when a page connects."""
        here = glob.escape(str(self.root))
        places = [f"{here}{WORKTREES}*", *(here + "/*" * depth for depth in range(1, DEPTH + 1))]
        self._roots |= {Path(found).parents[1] for place in places for found in glob.glob(f"{place}/{HOME}/runs")}

    def folders(self) -> dict[str, Path]:
        """By key, newest first. The key of one of the project's own runs is its id."""
        self._roots |= {run.root for run in open_runs.registered() if self._is_related(run.root)}
        found: dict[str, Path] = {}
        for root in self._roots:
            suffix = "" if root == self.root else f"~{digest(os.fsencode(root))[:6]}"
            found |= {name + suffix: root / HOME / "runs" / name for name in run_ids(root)}
        return {key: found[key] for key in sorted(found, key=lambda key: (key.partition("-")[2], key), reverse=True)}

    def _is_related(self, root: Path) -> bool:
        is_worktree = str(root).startswith(f"{self.root}{WORKTREES}")
        return is_worktree or root.is_relative_to(self.root) or self.root.is_relative_to(root)

    def opened(self, key: str) -> contextlib.closing[Store]:
        if not (folder := self.folders().get(key)):
            raise Failure(f"there is no run {key} in this project")
        return opened(folder)


def opened(folder: Path) -> contextlib.closing[Store]:
    return contextlib.closing(Store(folder.parents[2], folder))

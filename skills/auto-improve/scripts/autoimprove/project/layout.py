"""Place a brief in its project: the root, the targets, and the files that make up the judge."""

import contextlib
import glob
import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from autoimprove.brief import Brief
from autoimprove.brief.schema import file_of
from autoimprove.errors import NotReady, Problem
from autoimprove.project import git


@dataclass
class Project:
    root: Path
    brief_path: str  # from the root, like every path here
    brief: Brief

    @classmethod
    def around(cls, brief_file: Path, brief: Brief) -> Self:
        folder = brief_file.parent.resolve()
        homes = [(folder / target).parent.resolve() for target in brief.target]
        root = git.top(folder) or Path(os.path.commonpath([folder, *homes]))
        if not all(home.is_relative_to(root) for home in homes):
            raise NotReady([Problem("brief", f"`target` lies outside {root}", "put the brief in the target's project")])
        return cls(root, os.path.relpath(folder / brief_file.name, root), brief)

    @property
    def folder(self) -> str:
        return os.path.dirname(self.brief_path)

    def path(self, name: str) -> str:
        place = self.root / self.folder / name
        return os.path.relpath(place.parent.resolve() / place.name, self.root)

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(map(self.path, self.brief.target)))

    @property
    def mutable(self) -> set[str]:
        """The targets, and what they point to if they are links."""
        return {*self.targets, *(os.path.relpath((self.root / name).resolve(), self.root) for name in self.targets)}

    def judge_files(self) -> set[str]:
        return self._visible_judge() | self.holdout_files()

    def sealed_files(self) -> set[str]:
        """What only the holdout uses, and so neither candidates nor proposers may see."""
        return self.holdout_files() - self._visible_judge()

    def protect_matches(self) -> set[str]:
        base = self.root / self.folder
        names = [name for pattern in self.brief.protect for name in (pattern, *self._glob(pattern, base))]
        return self._files([name for name in names if os.path.lexists(base / name)])

    @staticmethod
    def _glob(pattern: str, base: Path) -> list[str]:
        return glob.glob(pattern, root_dir=base, recursive=True, include_hidden=True)

    def _visible_judge(self) -> set[str]:
        workload, oracle = self.brief.workload, self.brief.oracle
        names = [file_of(workload.function), file_of(oracle.properties), workload.eval_set]
        names += self._named_by(workload.inputs) + self._words(oracle.command) + self._words(workload.command)
        return self._files(names) | {self.brief_path}

    def holdout_files(self) -> set[str]:
        holdout = self.brief.holdout
        return self._files([holdout.eval_set, *self._named_by(holdout.inputs), *self._words(holdout.command)])

    def _named_by(self, inputs: str) -> list[str]:
        return [file_of(inputs)] if self.brief.workload.function else self._words(inputs)

    def _words(self, command: str) -> list[str]:
        """The scripts and test folders that a command names."""
        words: list[str] = []
        with contextlib.suppress(ValueError):
            words = [word.split("::")[0].rstrip(";") for word in shlex.split(command)]
        base, found = self.root / self.folder, []
        for word in words:
            path = base / word
            is_suite = command == self.brief.oracle.command and "test" in word and os.path.isdir(path)
            if is_suite or (os.path.isfile(path) and not self._is_product(path)):
                found.append(word)
        return found

    @staticmethod
    def _is_product(path: Path) -> bool:
        with path.open("rb") as file:
            return b"\0" in file.read(4096) or not {"node_modules", ".venv", "dist", "build"}.isdisjoint(
                path.parts[-4:-1]
            )

    def _files(self, names: list[str]) -> set[str]:
        found = set()
        for path in (self.path(name) for name in names if name):
            if (self.root / path).is_dir():
                found |= {os.path.relpath(file, self.root) for file in (self.root / path).rglob("*") if file.is_file()}
            else:
                found.add(path)
        litter = {"..", "__pycache__", ".pytest_cache", ".hypothesis", ".auto-improve", ".git", ".DS_Store"}
        return {path for path in found if litter.isdisjoint(path.split("/"))} - self.mutable

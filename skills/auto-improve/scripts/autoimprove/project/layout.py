"""Place a brief in its project: the root, the targets, and the files that make up the judge."""

import glob
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from autoimprove.brief import Brief
from autoimprove.brief.prompt import own_scorers
from autoimprove.brief.schema import file_of
from autoimprove.errors import NotReady, Problem
from autoimprove.project import git
from autoimprove.project.named_paths import named_by
from autoimprove.project.scope import TEST_FILE, Scope

LITTER = {"..", "__pycache__", ".pytest_cache", ".hypothesis", ".auto-improve", ".git", ".DS_Store"}
PRODUCT_FOLDERS = {"node_modules", ".venv", "dist", "build"}


@dataclass
class Project:
    root: Path
    brief_path: str  # from the root, like every path here
    brief: Brief
    # Where a folder or a glob is the target: the files that it had at `start`, and those that it passes over.
    members: frozenset[str] = frozenset()
    left_out: frozenset[str] = frozenset()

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
        """Files and patterns."""
        return list(dict.fromkeys(map(self.path, self.brief.target)))

    @property
    def mutable(self) -> set[str]:
        """The target's files, and what they point to if they are links."""
        named = Scope(self.targets).named
        return {*self.members, *named, *(os.path.relpath((self.root / name).resolve(), self.root) for name in named)}

    def judging_files(self) -> set[str]:
        """The part of the judge that stays so inside a target folder.

        What is measured there is source, and so is what a command names only by a glob, as `cc src/*.c test.c` does.
        """
        workload, oracle, holdout = self.brief.workload, self.brief.oracle, self.brief.holdout
        generators = [workload.inputs, holdout.inputs]
        evaluator = workload.score or (workload.command if self.brief.metric.printed else "")
        commands = [oracle.command, holdout.command, workload.record, workload.setup, evaluator]
        references = [oracle.properties, oracle.valid]
        (references if workload.function else commands).extend(generators)
        named = self._named_by(*(re.sub(r"\S*\*\S*", "", command) for command in commands))
        files = {path for path in named if not self._is_folder(path)}
        files |= {self.path(file_of(reference)) for reference in references if reference}
        return files | self.sealed_files() | self.protect_matches() | {self.brief_path}

    def judge_files(self) -> set[str]:
        return self._visible_judge() | self.holdout_files()

    def code_files(self) -> set[str]:
        """The files of the brief's FILE:NAME references, less the holdout's."""
        workload, oracle = self.brief.workload, self.brief.oracle
        references = [workload.function, oracle.properties, oracle.valid, workload.inputs if workload.function else ""]
        references += [workload.call, *own_scorers(workload.scorers).values()]
        references += own_scorers(self.brief.holdout.scorers).values()
        return {self.path(file_of(reference)) for reference in references if reference}

    def holdout_files(self) -> set[str]:
        return self._files(self._holdout_paths())

    def sealed_files(self) -> set[str]:
        """What only the holdout uses. Where the rest of the judge names a file too, the closer naming decides.

        So `pytest tests/final` is sealed beside an oracle `pytest tests`, and not beside one that names it as well.
        """
        if not (holdout := self._holdout_paths()):
            return set()
        visible = self._visible_paths() | self._named_by(self.brief.workload.build)
        only_named_there = {f for f in self._files(holdout) if _closeness(f, holdout) > _closeness(f, visible)}
        return only_named_there | self._files(self._matches(self.brief.holdout.files))

    def protect_matches(self) -> set[str]:
        return self._files(self._matches(self.brief.protect))

    def _matches(self, patterns: list[str]) -> set[str]:
        base = self.root / self.folder
        names = list(patterns)
        for pattern in patterns:
            names += glob.glob(pattern, root_dir=base, recursive=True, include_hidden=True)
        return {self.path(name) for name in names if name and os.path.lexists(base / name)}

    def _visible_judge(self) -> set[str]:
        """Of the folders that commands name, only the oracle's tests count: the others may be outputs or source."""
        suites = {
            path for path in self._named_by(self.brief.oracle.command) if "test" in path.removeprefix(self.folder)
        }
        files = {path for path in self._visible_paths() if not self._is_binary(path) and not self._is_folder(path)}
        declared = self.code_files() | self._paths(self.brief.workload.eval_set)
        return self._files(suites | files | declared) | {self.brief_path}

    def _visible_paths(self) -> set[str]:
        workload = self.brief.workload
        generator = workload.record if workload.function else workload.inputs
        commands = [self.brief.oracle.command, workload.command, workload.setup, workload.score, generator]
        return self.code_files() | self._paths(workload.eval_set) | {self.brief_path} | self._named_by(*commands)

    def _holdout_paths(self) -> set[str]:
        holdout, is_function = self.brief.holdout, bool(self.brief.workload.function)
        paths = self._paths(holdout.eval_set) | self._paths(file_of(holdout.inputs) if is_function else "")
        paths |= self._matches(holdout.files)
        for path in self._named_by(holdout.command, "" if is_function else holdout.inputs):
            paths |= self._holdout_part_of(path)
        return paths

    def _holdout_part_of(self, path: str) -> set[str]:
        """To seal all of a folder that the search works in would take away what the search needs."""
        is_program = self._is_binary(path) and os.access(self.root / path, os.X_OK)
        if is_program or path == "." or _holds_any(path, {*self.mutable, *self.targets, self.brief_path}):
            return set()
        if self._is_folder(path) and _holds_any(path, visible := self._visible_paths()):
            tests = {file for file in self._files({path}) if re.fullmatch(TEST_FILE, os.path.basename(file))}
            return {file for file in tests if _closeness(file, visible) < len(path)}
        return {path}

    def _paths(self, name: str) -> set[str]:
        return {self.path(name)} if name else set()

    def _named_by(self, *commands: str) -> set[str]:
        """Less build products, dependencies and linked folders, none of which is frozen as part of the judge."""
        places = [place for line in commands for place in named_by(line, self.root / self.folder)]
        paths = {self.path(str(place.resolve() if place.is_dir() else place)) for place in places}
        paths -= {self.path(name) for name in self.brief.link}
        return {path for path in paths if (PRODUCT_FOLDERS | LITTER).isdisjoint(path.split("/"))}

    def _is_folder(self, path: str) -> bool:
        return os.path.isdir(self.root / path)

    def _is_binary(self, path: str) -> bool:
        if not os.path.isfile(self.root / path):
            return False
        with (self.root / path).open("rb") as file:
            return b"\0" in file.read(4096)

    def _files(self, paths: set[str]) -> set[str]:
        found = {path for path in paths if not self._is_folder(path)}
        for folder in paths - found:
            for top, folders, names in os.walk(self.root / folder):
                folders[:] = [name for name in folders if name not in LITTER]
                found |= {os.path.relpath(f"{top}/{name}", self.root) for name in names}
        return {path for path in found if LITTER.isdisjoint(path.split("/"))} - self.mutable


def _holds_any(folder: str, paths: set[str]) -> bool:
    return any(path.startswith(f"{folder}/") for path in paths)


def _closeness(file: str, paths: set[str]) -> int:
    """The length of the longest of these paths that is the file or a folder above it."""
    while file and file not in paths:
        file = os.path.dirname(file)
    return len(file)

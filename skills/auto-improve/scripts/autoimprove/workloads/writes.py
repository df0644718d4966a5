"""Where the judged code writes outside its copy: learnt by watching it, and then redirected or refused."""

import atexit
import contextlib
import functools
import os
import re
import sqlite3
import sys
from copy import deepcopy
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from autoimprove import process
from autoimprove.process.containment import resolve
from autoimprove.project.copy import PrivateCopy
from autoimprove.state import Cell
from autoimprove.workloads.context import Context

# Watching slows each write, so it ends when this many of the original's processes in a row have shown nothing new
# in a step. The baseline takes more than that, so as a rule no candidate is timed against a watched incumbent.
QUIET_RUNS = 3
# How Python, Node, Go and the shell report a refused write: these words, and a path that is quoted or ends in a colon.
# It is all there is to go on where writes are not watched.
REFUSAL = "operation not permitted" if sys.platform == "darwin" else "permission denied"
NAMED = re.compile(r"""['"]([^'"\0]+)['"]|([^\s:'"\0]*/[^\s:'"\0]+):""")
LONGEST_LINE = 2000


class Learnt(Struct):
    redirected: dict[str, bool] = field(default_factory=dict)  # from the copy's folder; whether a last link is followed
    refused: list[str] = field(default_factory=list)  # real places, as `workload.writes` would name them
    complained: bool = False  # a command said that a write was refused
    databases: list[str] = field(default_factory=list)  # SQLite files in WAL mode
    bytecode: bool = False  # Python had to compile modules in a place that is not writable


def learnt(context: Context) -> Cell[Learnt]:
    return context.state.cell("outside_writes", Learnt, Learnt())


class Writes:
    def __init__(self, context: Context, copy: PrivateCopy) -> None:
        self.context, self.copy = context, copy
        self.learnt = learnt(context)
        self._quiet_runs = context.state.table("quiet_runs", int)

    def allowed(self) -> list[Path]:
        base = self.context.frozen.root / self.context.folder
        return [base / os.path.expandvars(os.path.expanduser(name)) for name in self.context.brief.workload.writes]

    def prepare(self) -> None:
        """Before each process."""
        learnt = self.learnt.get()
        for name, follows in learnt.redirected.items():
            self.copy.mirrors.open_up(self.copy.folder / name, follows)
        for database in learnt.databases:
            _hold_open(database)

    def watches(self, step: str, original: bool) -> bool:
        """Whether the next process of this step is to be watched. One of the original's counts as a quiet run."""
        runs = self._quiet_runs.get(step) or 0
        if original and runs < QUIET_RUNS:
            self._quiet_runs[step] = runs + 1
        return runs < QUIET_RUNS

    def notice(self, step: str, original: bool, path: str, follows: bool) -> None:
        """A process is about to write outside its copy, or has tried to. Only the original teaches the run."""
        learnt = deepcopy(self.learnt.get())
        real = resolve(path, follows)
        if "__pycache__" in Path(path).parts:
            learnt.bytecode = True
        elif (name := self._in_copy(path)) and self.copy.mirrors.open_up(self.copy.folder / name, follows):
            if original:
                self._quiet_runs[step] = 0
            learnt.redirected[name] = follows
        elif real.endswith(("-wal", "-shm")):
            database = real.rpartition("-")[0]
            _hold_open(database)
            learnt.databases = sorted({*learnt.databases, database})
        else:
            learnt.refused = sorted({*learnt.refused, _nearest_existing(real)})
        if original and learnt != self.learnt.get():
            self.learnt.set(learnt)

    def read_complaints(self, step: str, result: process.Result, containment: process.Containment) -> bool:
        """Learn from what a command of the original printed about refused writes. Whether it named any."""
        printed = result.log if result.ok else result.stdout + b"\n" + result.log  # a good run's output is its data
        lines = (
            line[:LONGEST_LINE] for line in printed.decode(errors="replace").splitlines() if REFUSAL in line.lower()
        )
        names = [quoted or bare for line in lines for quoted, bare in NAMED.findall(line)[-1:]]
        paths = (os.path.join(self.copy.project, self.context.folder, name) for name in names)
        outside = [path for path in paths if not containment.allows(path)]
        for path in outside:
            if not (containment.listener and containment.on_write):
                self.notice(step, True, path, follows=True)
            if _nearest_existing(resolve(path, True)) in self.learnt.get().refused:
                self.learnt.set(replace(self.learnt.get(), complained=True))
        return bool(outside)

    def _in_copy(self, path: str) -> str | None:
        """From the copy's folder. A program may have resolved a link of the project before it wrote."""
        frozen, place = self.context.frozen, Path(os.path.normpath(path))
        starts = {self.copy.folder: "", self.copy.folder.resolve(): ""}
        links = frozen.paths("shared") + frozen.paths("link")
        starts |= {Path(os.path.realpath(frozen.root / name)): f"project/{name}" for name in links}
        for start, name in starts.items():
            if place.is_relative_to(start):
                return str(name / place.relative_to(start))
        return None


def _nearest_existing(path: str) -> str:
    """Only what exists can be made writable."""
    return next(str(place) for place in (Path(path), *Path(path).parents) if os.path.exists(place))


@functools.cache
def _hold_open(database: str) -> None:
    """A database in WAL mode can be read without writing only while its two helper files exist, so be a reader."""
    with contextlib.suppress(sqlite3.Error):
        connection = sqlite3.connect(f"{Path(database).as_uri()}?mode=rw", uri=True, timeout=0, check_same_thread=False)
        atexit.register(connection.close)
        connection.execute("pragma schema_version").fetchall()

"""Run cProfile or tracemalloc, and leave what it found in a folder for observe/call_graph.py.

A copy of this file is also the `sitecustomize` of a profiled command, so it imports nothing from its package.
"""

from __future__ import annotations

import atexit
import cProfile
import json
import linecache
import os
import sys
import threading
import time
import tracemalloc
from typing import Any

Order = dict[str, Any]
FRAMES = 16  # of each allocation: enough to lead out of most libraries, and each one slows the program
LOOK_SECONDS = 0.001
NEW_PEAK = 1.1  # a snapshot is slow, so the next one waits for this much growth


class Time:
    def __init__(self) -> None:
        self.profilers: list[cProfile.Profile] = []
        if sys.version_info < (3, 12):  # since then, one profiler sees every thread
            threading.setprofile(self._start)
        self._start()

    def _start(self, *_: Any) -> None:
        self.profilers.append(cProfile.Profile())
        self.profilers[-1].enable()

    def stop(self) -> Order:
        rows = []
        for profiler in self.profilers:
            profiler.create_stats()
            for frame, (_, _, own, total, callers) in profiler.stats.items():
                rows.append([frame, own, total, [[caller, times[-1]] for caller, times in callers.items()]])
        return {"functions": rows}


class Memory:
    """What is held at the peak, which a thread watches for."""

    def __init__(self) -> None:
        self.peak = 0
        self.snapshot = tracemalloc.Snapshot([], FRAMES)
        sys.setswitchinterval(LOOK_SECONDS)
        threading.Thread(target=self._watch, daemon=True).start()
        tracemalloc.start(FRAMES)

    def _watch(self) -> None:
        while True:
            time.sleep(LOOK_SECONDS)
            self._look()

    def _look(self) -> None:
        held = tracemalloc.get_traced_memory()[0]
        if held > NEW_PEAK * self.peak:
            self.peak = held
            self.snapshot = tracemalloc.take_snapshot()

    def stop(self) -> Order:
        self._look()
        tracemalloc.stop()
        stacks = []
        for group in self.snapshot.statistics("traceback"):
            places = [(frame.filename, frame.lineno) for frame in group.traceback]
            stacks.append([group.size, [[*place, linecache.getline(*place).strip()] for place in places]])
        return {"stacks": stacks}


def _save(profiler: Time | Memory, folder: str) -> None:
    found = profiler.stop()
    with open(os.path.join(folder, f"{os.getpid()}.out"), "w") as out:
        json.dump(found, out)


def calls(caller: Any, order: Order) -> Order:
    """Profile whole calls of the slices from `first` on, until `seconds` are up."""
    profiler = Memory() if order["memory"] else Time()
    until = time.monotonic() + order["seconds"]
    for index in range(order["first"], len(caller.slices)):
        caller.run({"index": index})
        if time.monotonic() > until:
            break
    _save(profiler, order["folder"])
    return {}


if __name__ == "sitecustomize":
    sys.getprofile = lambda: None  # or pytest-benchmark pauses the profiler, and then cannot restore it
    _order = json.loads(os.environ["AUTO_IMPROVE_OBSERVE"])
    atexit.register(_save, Memory() if _order["memory"] else Time(), _order["folder"])

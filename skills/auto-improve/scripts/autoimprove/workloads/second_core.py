"""Do untimed work on a function in a lane of its own, while other untimed work goes on."""

import contextlib
import dataclasses
import functools
import os
from collections.abc import Callable, Iterator
from typing import TypeVar

from autoimprove.process import threads
from autoimprove.project.copy import SMALL_PROJECT
from autoimprove.project.frozen import Frozen
from autoimprove.workloads.context import Context

T = TypeVar("T")
QUICK_CALL = 1.0  # seconds; slower calls may need the machine's memory and cores to themselves


def is_free(context: Context) -> bool:
    """A lane needs its own copies and builds, and would share the places that the workload may write to."""
    workload = context.brief.workload
    if context.lane or not workload.function or workload.build or workload.writes or (os.cpu_count() or 1) < 2:
        return False
    return context.frozen.count() <= SMALL_PROJECT and context.calibration.call_seconds.get() < QUICK_CALL


@contextlib.contextmanager
def meanwhile(context: Context, work: Callable[[Context], T]) -> Iterator[Callable[[], T]]:
    """Yields what gives the result. Unless a second core `is_free`, the work waits until then."""
    if not is_free(context):
        yield functools.partial(work, context)
        return
    frozen = context.frozen  # two threads may not read through one connection
    beside = dataclasses.replace(context, lane=1, frozen=Frozen(frozen.file, frozen.root, frozen.uid))
    result = threads.start(functools.partial(work, beside))
    try:
        yield result
    except Exception:
        with contextlib.suppress(Exception):
            result()  # it must end before its copies are deleted
        raise

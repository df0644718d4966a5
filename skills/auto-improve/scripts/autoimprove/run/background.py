"""Let a slow command outlive the shell that called it."""

import contextlib
import os
import signal
import sys
import tempfile
from pathlib import Path

from autoimprove.process.orphan import Orphan
from autoimprove.project.home import HOME
from autoimprove.run import lock
from autoimprove.run.records import Run

# An assistant's shell gives up after two minutes by default, and a try can take four times its estimate.
SLOW_SECONDS = 30.0
# Lower, since a candidate often sets the length of such a run itself, as with a number of training steps.
SLOW_PRINTED_SECONDS = 8.0


def is_slow(run: Run) -> bool:
    limit = SLOW_PRINTED_SECONDS if run.brief.metric.printed else SLOW_SECONDS
    return bool(run.baseline and run.baseline.try_seconds >= limit and run.is_open)


def may_be_slow(brief: Path) -> bool:
    """Nothing has been timed before `start`, but a printed metric often comes from a long job."""
    from autoimprove.brief.load import load  # YAML is slow to import, and every try imports this module

    return bool(load(brief).metric.printed)


def wait_for_start(start: Path) -> None:
    for folder in (start, *start.parents):
        lock.wait(folder / HOME)


def follow(arguments: list[str]) -> int:
    """Run it detached and relay what it prints. Ctrl-C stops it; any other end of this process does not."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        names = [Path(folder, name) for name in ("out", "err")]
        work = Orphan(arguments, *(stack.enter_context(name.open("wb")) for name in names))
        out, err = (stack.enter_context(name.open("rb")) for name in names)
        for name in names:
            name.unlink()
        Path(folder).rmdir()  # nothing is left if this process is killed
        signal.signal(signal.SIGINT, lambda *_: os.kill(work.pid, signal.SIGTERM))
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        while True:
            code = work.exit_code(patience=0.05)
            for source, stream in ((err, sys.stderr), (out, sys.stdout)):
                stream.buffer.write(source.read())
                stream.flush()
            if code is not None:
                return code if code >= 0 else 1

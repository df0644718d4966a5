"""The exact peak memory of a command, however briefly it lives.

Polling misses a short peak, and the kernel's count for a child of ours starts at our own size. So
a shell runs the command as its child, then turns into a reporter that writes the count for that.
"""

import shlex
import sys
from pathlib import Path

from autoimprove.process import system
from autoimprove.process.child import MARK

REPORTER = """
import resource, sys
with open(sys.argv[1], "w") as report:
    report.write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(int(sys.argv[2]))
"""
SHELLS = 4 * 2**20  # what polling may or may not happen to add for the shells around a command


def reporting(command: str, report: Path) -> str:
    report.unlink(missing_ok=True)
    reporter = shlex.join([sys.executable, "-I", "-S", "-c", REPORTER, str(report)])
    return f"(\n{command}\n); code=$?; unset {MARK}; exec {reporter} $code"


def peak_bytes(report: Path, polled: int) -> int | None:
    """Of the largest process, or of the whole tree where polling saw several large ones at once."""
    if not report.exists():
        return None
    largest = int(report.read_text()) * (1024 if system.LINUX else 1)
    return polled if polled > largest + SHELLS else largest

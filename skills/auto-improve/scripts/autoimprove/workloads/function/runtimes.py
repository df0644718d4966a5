"""The command that starts a worker in the user's own interpreter."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from autoimprove import process
from autoimprove.brief.schema import file_of
from autoimprove.errors import Failure
from autoimprove.files import cache_folder
from autoimprove.process import system
from autoimprove.workloads.context import Context
from autoimprove.workloads.environment import virtual_environments

# The package gets a name that no project uses. Its bytecode goes to the cache, since this folder may be in a repo.
START_PYTHON = """
import sys, types
package = sys.modules["auto_improve_workers"] = types.ModuleType("auto_improve_workers")
package.__path__ = [sys.argv.pop()]
package.bytecode = sys.argv.pop()
del sys.path[0]
usual, sys.pycache_prefix = sys.pycache_prefix, package.bytecode
from auto_improve_workers.python import main
if "input_generator" in sys.argv:
    from auto_improve_workers import input_generator, rebuilding
sys.pycache_prefix = usual
main()
"""
WORKERS = Path(__file__).parent / "workers"

# Compiling and collecting on the main thread makes them repeatable, and keeps serial code from looking parallel.
# --single-threaded would do it too, but it voids Node's cache of its own code, and so slows every start.
NODE_FLAGS = ["--no-concurrent-recompilation", "--single-threaded-gc", "--v8-pool-size=1", "--no-warnings"]
# The inputs that wait in a worker would set off a full collection, in the few slices of one side or the other.
ROOMY_HEAP = "--initial-old-space-size=128"
# How long V8 waits to optimise a function; each version has some of these. The user's code waits an eighth of
# that, so that a short warm-up reaches steady code.
JIT_WAITS = r"default: (--interrupt-budget|--invocation-count-for-(?:maglev|maglev-osr|turbofan|osr))=(\d+)"
JIT_HASTE = 8
# Resuming Node's threads and refilling the caches with its code take most of a millisecond, which would dilute a gain.
SLICE_STRETCH = {"python": 1, "node": 8}
ASK_NODE = """
if (!require("node:module").register) throw "Node 20.6 or later is needed";
console.log(process.execPath);
"""


def language_of(reference: str) -> str:
    return "python" if file_of(reference).endswith(".py") else "node"


def worker_command(context: Context, language: str, orders: int, answers: int, role: str) -> list[str]:
    if language == "node":
        return _node_command(context, orders, answers)
    places = [str(cache_folder() / "worker-bytecode"), str(WORKERS)]
    return [python(context), "-c", START_PYTHON, str(orders), str(answers), role, *places]


def python(context: Context) -> str:
    """Asked once for its real path, since a version manager's shim can take longer than the work."""
    known, root = context.state.table("python_paths", str), str(context.frozen.root)
    if not os.path.exists(path := known.get(root) or ""):
        folder = context.frozen.root / context.folder
        named = _program(context.brief.workload.python or _usual_python(context), folder)
        ask = "import sys; assert sys.version_info >= (3, 9), 'Python 3.9 or later is needed'; print(sys.executable)"
        result = process.run([named, "-I", "-c", ask], timeout=60, cwd=folder)
        if not result.ok:
            raise Failure(f"{named} cannot run the workload:\n{result.tail}", "set `workload.python` in the brief")
        known[root] = path = os.fsdecode(result.stdout.strip())
    return path


def _usual_python(context: Context) -> str:
    """The project's, else the one on PATH, else the harness's own without its packages."""
    for venv in virtual_environments(context):
        return str(venv / system.VENV_BIN / "python")
    return shutil.which("python3") or os.path.realpath(sys.executable)


def _program(name: str, folder: Path) -> str:
    """A path is taken from the brief's folder, and a bare name from PATH."""
    name = os.path.expanduser(name)
    return str(folder / name) if os.sep in name else name


def node(context: Context) -> tuple[str, dict[str, int]]:
    """Its real path, likewise asked once, and its usual waits before optimising."""
    known, root = context.state.table("node_paths", tuple[str, dict[str, int]]), str(context.frozen.root)
    path, waits = known.get(root) or ("", {})
    if not os.path.exists(path):
        folder = context.frozen.root / context.folder
        named = _program(context.brief.workload.node or "node", folder)
        result = process.run([named, "--input-type=commonjs", "-e", ASK_NODE], timeout=60, cwd=folder)
        if not result.ok:
            raise Failure(f"{named} cannot run the workload:\n{result.tail}", "set `workload.node` in the brief")
        path = os.fsdecode(result.stdout.strip())
        options = process.run([path, "--v8-options"], timeout=60).stdout.decode()
        waits = {flag: int(usual) for flag, usual in re.findall(JIT_WAITS, options)}
        known[root] = path, waits
    return path, waits


def _node_command(context: Context, orders: int, answers: int) -> list[str]:
    (path, waits), oracle = node(context), context.brief.oracle
    options = {
        "floats": oracle.tolerance is not None,
        "pythonChecks": language_of(oracle.properties) == "python",
        "transpiled": str(context.frozen.workspace / "transpiled"),
        "tools": str(cache_folder() / "node"),
        "usualJit": " ".join(f"{flag}={usual}" for flag, usual in waits.items()),
        "earlyJit": " ".join(f"{flag}={usual // JIT_HASTE}" for flag, usual in waits.items()),
    }
    is_timed = context.brief.metric.name == "time" and "memory" not in context.brief.guards
    flags = [*NODE_FLAGS, ROOMY_HEAP] if is_timed else NODE_FLAGS
    return [path, *flags, str(WORKERS / "node.mjs"), str(orders), str(answers), json.dumps(options)]

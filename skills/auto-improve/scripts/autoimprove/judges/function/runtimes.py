"""The command that starts a worker in the user's own interpreter."""

import json
import os
from pathlib import Path

from autoimprove import process
from autoimprove.brief.schema import file_of
from autoimprove.errors import Failure
from autoimprove.files import cache_folder
from autoimprove.judges.base import Setting
from autoimprove.judges.site import virtual_environments
from autoimprove.process import system

# The package gets a name that no project uses. Its bytecode goes to the cache, since this folder may be in a repo.
START_PYTHON = """
import sys, types
package = sys.modules["auto_improve_workers"] = types.ModuleType("auto_improve_workers")
package.__path__, sys.pycache_prefix = [sys.argv.pop()], sys.argv.pop()
del sys.path[0]
from auto_improve_workers.python import main
if "author" in sys.argv:
    from auto_improve_workers import author, rebuilding
sys.pycache_prefix = None
main()
"""
WORKERS = Path(__file__).parent / "workers"

# Compiling and collecting on the main thread makes them repeatable, and keeps serial code from looking parallel.
NODE_FLAGS = ["--single-threaded", "--v8-pool-size=1", "--expose-gc", "--no-warnings"]
# V8 optimises a function after an eighth of its usual wait, so that a short warm-up reaches steady code.
# Each version knows only some of these.
EARLY_JIT = {
    "--interrupt-budget": 8448,
    "--invocation-count-for-maglev": 50,
    "--invocation-count-for-maglev-osr": 12,
    "--invocation-count-for-turbofan": 375,
    "--invocation-count-for-osr": 62,
}
ASK_NODE = """
if (!require("node:module").register) throw "Node 20.6 or later is needed";
console.log(process.execPath);
"""


def language(reference: str) -> str:
    return "python" if file_of(reference).endswith(".py") else "node"


def settling_slices(speaks: str, slices: int, call_seconds: float) -> int:
    """Untimed slices in which a JIT compiler reaches steady code. A very long call gets there by itself."""
    return 2 * slices if speaks == "node" and 0 < call_seconds < 1 else 0


def worker_command(setting: Setting, speaks: str, orders: int, answers: int, role: str) -> list[str]:
    if speaks == "node":
        return [*node(setting), str(WORKERS / "node.mjs"), str(orders), str(answers), _node_settings(setting)]
    places = [str(cache_folder() / "bytecode"), str(WORKERS)]
    return [python(setting), "-c", START_PYTHON, str(orders), str(answers), role, *places]


def python(setting: Setting) -> str:
    """Asked once for its real path, since a version manager's shim can take longer than the work."""
    key = f"python:{setting.frozen.root}"
    if not os.path.exists(setting.memo.get(key) or ""):
        folder = setting.frozen.root / setting.folder
        found = [str(venv / system.VENV_BIN / "python") for venv in virtual_environments(setting)]
        named = os.path.expanduser(setting.brief.workload.python) or (found[0] if found else "python3")
        named = str(folder / named) if os.sep in named else named
        ask = "import sys; assert sys.version_info >= (3, 9), 'Python 3.9 or later is needed'; print(sys.executable)"
        result = process.run([named, "-I", "-c", ask], timeout=60, cwd=folder)
        if not result.ok:
            raise Failure(f"{named} cannot run the workload:\n{result.tail}", "set `workload.python` in the brief")
        setting.memo[key] = os.fsdecode(result.stdout.strip())
    return str(setting.memo.get(key))


def node(setting: Setting) -> list[str]:
    """Its real path and its flags, likewise asked once."""
    key = f"node:{setting.frozen.root}"
    if not os.path.exists((setting.memo.get(key) or [""])[0]):
        folder = setting.frozen.root / setting.folder
        named = os.path.expanduser(setting.brief.workload.node) or "node"
        named = str(folder / named) if os.sep in named else named
        result = process.run([named, "--input-type=commonjs", "-e", ASK_NODE], timeout=60, cwd=folder)
        if not result.ok:
            raise Failure(f"{named} cannot run the workload:\n{result.tail}", "set `workload.node` in the brief")
        path = os.fsdecode(result.stdout.strip())
        known = process.run([path, "--v8-options"], timeout=60).stdout.decode().split()
        setting.memo[key] = [path, *NODE_FLAGS, *(f"{flag}={EARLY_JIT[flag]}" for flag in EARLY_JIT if flag in known)]
    return list(setting.memo.get(key))


def _node_settings(setting: Setting) -> str:
    workload, oracle = setting.brief.workload, setting.brief.oracle
    return json.dumps(
        {
            "function": workload.function,
            "floats": oracle.tolerance is not None,
            "pythonChecks": language(oracle.properties) == "python",
            "transpiled": str(setting.frozen.workspace / "transpiled"),
            "tools": str(cache_folder() / "node"),
        }
    )

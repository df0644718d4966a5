"""The command that starts a worker in the user's own interpreter."""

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


def language(reference: str) -> str:
    return "python" if file_of(reference).endswith(".py") else "node"


def worker_command(setting: Setting, speaks: str, orders: int, answers: int, role: str) -> list[str]:
    if speaks == "node":
        raise Failure("JavaScript and TypeScript functions need the Node worker")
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

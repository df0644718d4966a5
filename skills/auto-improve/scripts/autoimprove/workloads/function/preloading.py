"""Load one of the workers' modules into every Python and Node process that a shell command starts."""

import json
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

from autoimprove.workloads.function.runtimes import WORKERS


def preloaded(command: str, module: str, folder: Path, **order: Any) -> str:
    """The module finds the `order` in its environment, and each process leaves `PID.out` in the `folder`."""
    shutil.copy(WORKERS / f"{module}.py", folder / "sitecustomize.py")  # which Python imports as it starts
    place, script = shlex.quote(str(folder)), shlex.quote((WORKERS / f"{module}.mjs").as_uri())
    lines = [
        f"rm -f {place}/*.out",  # a sandbox may run a command twice
        f"export AUTO_IMPROVE_OBSERVE={shlex.quote(json.dumps({**order, 'folder': str(folder)}))}",
        f'export PYTHONPATH={place}:"$PYTHONPATH" NODE_OPTIONS="$NODE_OPTIONS "--import={script}',
        re.sub(r"(?<![^\s;&(])PYTHONPATH=", lambda setting: f"{setting[0]}{place}:", command),
    ]
    return "\n".join(lines)

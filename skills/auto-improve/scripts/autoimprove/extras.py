"""Optional dependencies, installed on first use when the launcher owns the environment."""

import importlib
import importlib.util
import sys
from pathlib import Path

from autoimprove import process
from autoimprove.errors import Failure

WITNESS = {"metrics": "lizard", "models": "genai_prices", "image": "resvg_py", "ui": "uvicorn", "ray": "ray"}


def need(extra: str) -> None:
    """Call before importing anything from `extra`."""
    environment = Path(sys.prefix)
    if not (environment / "core.ready").exists():
        if importlib.util.find_spec(WITNESS[extra]) is None:
            raise Failure(
                f"this needs the optional `{extra}` dependencies",
                f"run `pip install '.[{extra}]'` in a clone of auto-improve, or use its scripts/auto-improve launcher",
            )
    elif not (environment / f"{extra}.ready").exists():
        print(f"Installing the `{extra}` dependencies (first use only)", file=sys.stderr)
        bootstrap = Path(__file__).parents[1] / "bootstrap.py"
        result = process.run([sys.executable, "-I", str(bootstrap), str(environment), extra], timeout=1800)
        if not result.ok:
            raise Failure(f"could not install the `{extra}` dependencies:\n{result.tail}", "run the command again")
        importlib.invalidate_caches()

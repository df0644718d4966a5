"""Optional dependencies, installed on first use when the launcher owns the environment."""

import importlib
import importlib.util
import site
import sys
import sysconfig
from pathlib import Path

from autoimprove import process, progress
from autoimprove.errors import Failure
from autoimprove.files import cache_folder

WITNESS = {"metrics": "lizard", "models": "genai_prices", "image": "resvg_py", "ui": "uvicorn", "ray": "ray"}
INSTALL_SECONDS = 1800  # enough for Ray on a slow connection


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
        # It is this environment, unless a sandbox has made that read-only.
        writable = cache_folder() / environment.name
        _install(extra, writable)
        site.addsitedir(sysconfig.get_path("purelib", "venv", {"base": str(writable)}))
    if importlib.util.find_spec(WITNESS[extra]) is None:
        raise Failure(
            f"the `{extra}` dependencies have no build for this machine or this version of Python",
            "see the extras in docs/hosts.md",
        )


def _install(extra: str, environment: Path) -> None:
    if (environment / f"{extra}.ready").exists():
        return
    progress.say(f"Installing the `{extra}` dependencies (first use only)")
    bootstrap = Path(__file__).parents[1] / "bootstrap.py"
    with progress.step("installing"):
        result = process.run([sys.executable, "-I", str(bootstrap), str(environment), extra], timeout=INSTALL_SECONDS)
    if not result.ok:
        raise Failure(f"could not install the `{extra}` dependencies:\n{result.tail}", "run the command again")
    importlib.invalidate_caches()

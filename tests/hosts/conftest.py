import shlex
import shutil
import subprocess
import sys

import pytest
from projects import REPO

from autoimprove.files import cache_folder


@pytest.fixture(scope="session")
def launcher_environment():
    """Stands this interpreter in for the launcher's cached environment; .ci/installs builds a real one."""
    pins = b"".join(path.read_bytes() for path in sorted((REPO / "skills/auto-improve/scripts/locks").glob("*.txt")))
    key = subprocess.run(["cksum"], input=pins, capture_output=True, check=True).stdout.split()[0].decode()
    python = cache_folder() / f"env-{key}" / "bin" / "python"
    python.parent.mkdir(parents=True, exist_ok=True)
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    (python.parents[1] / "core.ready").touch()


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """What a clone holds of the plugin."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ("skills", "hooks", "scripts", ".claude-plugin"):
        litter = shutil.ignore_patterns("__pycache__", ".venv", "uv.lock", ".auto-improve")
        shutil.copytree(REPO / name, folder / name, symlinks=True, ignore=litter)
    shutil.copy(REPO / ".gitattributes", folder)
    return folder

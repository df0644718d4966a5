"""Build a cached environment from the pinned lists in locks/. Usage: bootstrap.py FOLDER LIST"""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

OLDEST = (3, 11)


def switch_to_newer_python() -> None:
    for minor in range(20, OLDEST[1] - 1, -1):
        python = shutil.which(f"python3.{minor}")
        if python and subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            os.execv(python, [python, *sys.argv])
    sys.exit(f"auto-improve needs Python 3.11 or later on PATH; python3 is {sys.version.split()[0]}")


def install(folder: Path, name: str) -> None:
    python, ready = folder / "bin" / "python", folder / f"{name}.ready"
    if ready.exists() and python.exists():
        return
    uv = shutil.which("uv")
    if not python.exists():
        subprocess.run(
            [sys.executable, "-m", "venv", "--clear", *(["--without-pip"] if uv else []), folder], check=True
        )
    if uv:
        installer = [uv, "pip", "install", "--no-config", "--python", str(python)]
    else:
        if not (folder / "bin" / "pip").exists():
            subprocess.run([python, "-I", "-m", "ensurepip", "--default-pip"], check=True)
        installer = [str(python), "-I", "-m", "pip", "install", "--disable-pip-version-check"]
    subprocess.run([*installer, "--quiet", "-r", Path(__file__).parent / "locks" / f"{name}.txt"], check=True)
    ready.touch()


def main(folder: Path, name: str) -> None:
    if sys.version_info < OLDEST:
        switch_to_newer_python()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            install(folder, name)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"Set-up failed: {error}\nIt needs Python's venv module, a package index and a writable {folder.parent}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2])

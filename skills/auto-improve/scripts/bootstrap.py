"""Build or mend a cached environment from the pinned lists in locks/. Usage: bootstrap.py FOLDER LIST"""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

LOCKS = Path(__file__).resolve().parent / "locks"


def works(python: Path) -> bool:
    """msgspec is on every list, and is compiled for one version of Python."""
    try:
        return subprocess.run([python, "-I", "-c", "import msgspec"], capture_output=True).returncode == 0
    except OSError:
        return False


def install(folder: Path, name: str) -> None:
    python, ready = folder / "bin" / "python", folder / f"{name}.ready"
    sound = works(python)
    if sound and ready.exists():
        return
    print(f"Installing auto-improve's {name} dependencies in {folder} (first use only)", file=sys.stderr)
    if not sound or name == "core":  # an unfinished first set-up may have left anything
        # By its real name, such as python3.12, which an upgrade does not point at another version.
        base = os.path.realpath(sys.executable)
        subprocess.run([base, "-I", "-m", "venv", "--clear", "--without-pip", folder], check=True)
    if uv := shutil.which("uv"):
        # From /, uv reads the user's settings and not a project's. Its own cache may be read-only.
        installer = [uv, "--directory", "/", "--no-cache", "pip", "install", "--python", str(python)]
    else:
        if not (folder / "bin" / "pip").exists():
            subprocess.run([python, "-I", "-m", "ensurepip", "--default-pip"], check=True, stdout=subprocess.DEVNULL)
        installer = [str(python), "-I", "-m", "pip", "install", "--disable-pip-version-check"]
    subprocess.run([*installer, "--quiet", "-r", LOCKS / f"{name}.txt"], check=True)
    ready.touch()


def main(folder: Path, name: str) -> None:
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            install(folder, name)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(
            f"Set-up failed: {error}\nIt needs a package index, and uv or Python's venv module. "
            "In a sandbox with no network, run this command once outside it."
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2])

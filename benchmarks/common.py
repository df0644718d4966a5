"""What the benchmarks share: scratch projects, peers, load and tables."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from autoimprove.files import cache_folder

REPO = Path(__file__).resolve().parents[1]
LAUNCHER = str(REPO / "scripts" / "auto-improve")
INSTALLED = str(Path(sys.executable).with_name("auto-improve"))
QUICK = "--quick" in sys.argv
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # installed programs, ours and the peers', have bytecode


def peer_python(name: str, *packages: str) -> Path:
    """The interpreter of a cached environment that holds a peer."""
    folder = cache_folder() / "peers" / name
    python, uv = folder / "bin" / "python", Path(sys.executable).with_name("uv")
    if not (folder / "installed").exists():
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run(
            [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", python, *packages], check=True
        )
        (folder / "installed").touch()
    return python


def node_modules(name: str, *packages: str) -> Path:
    """A cached folder that holds these packages from npm."""
    folder = cache_folder() / "peers" / name
    if not (folder / "node_modules").exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, *packages], check=True)
    return folder / "node_modules"


@contextlib.contextmanager
def scratch(files: dict[str, str]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="auto-improve-benchmark-") as name:
        for path, text in files.items():
            Path(name, path).parent.mkdir(parents=True, exist_ok=True)
            Path(name, path).write_text(text)
        yield Path(name).resolve()


def timed(command: Sequence[object], cwd: Path, **options: Any) -> tuple[float, str]:
    """Seconds and standard output. A failure is never a time."""
    began = time.perf_counter()
    done = subprocess.run([*map(str, command)], cwd=cwd, capture_output=True, text=True, **options)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - began, done.stdout


def ours(cwd: Path, *arguments: str, program: str = LAUNCHER) -> tuple[float, dict[str, Any]]:
    seconds, out = timed([program, *arguments, "--json"], cwd)
    return seconds, json.loads(out)


@contextlib.contextmanager
def busy(on: bool = True) -> Iterator[None]:
    """Keep every core occupied."""
    count = os.cpu_count() or 1 if on else 0
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


def met(condition: bool) -> str:
    return "met" if condition else "**missed**"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n### {title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n", flush=True)

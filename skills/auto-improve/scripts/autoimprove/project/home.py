"""The folder in a project where the harness keeps what it stores."""

from pathlib import Path

from autoimprove.files import write_atomically

HOME = ".auto-improve"


def home_of(root: Path) -> Path:
    home = root / HOME
    if not (home / ".gitignore").exists():
        home.mkdir(mode=0o700, exist_ok=True)  # it holds copies of ignored files too
        write_atomically(home / ".gitignore", b"*\n")
    return home

"""Build tools' caches. They are keyed by content, so they can outlast a version, and builds are slow without them."""

import contextlib
import os
import shutil
from pathlib import Path

from autoimprove.project.copy import PrivateCopy

VARIABLES = ("GOCACHE", "CCACHE_DIR", "ZIG_GLOBAL_CACHE_DIR", "UV_CACHE_DIR")
MOST_BORROWED = 512 * 2**20  # of the user's own Go cache; copying it takes about a second


def folder(copy: PrivateCopy, original: bool) -> Path:
    """The original has one for all sides. Other versions use their side's own, which starts as a copy of that."""
    shared, own = copy.frozen.workspace / "build-cache", copy.folder / "build-cache"
    if not shared.exists():
        shared.mkdir(exist_ok=True)
        if any(path.endswith(".go") for path in copy.frozen.paths("file")):
            _borrow_go_cache(shared / "GOCACHE")
    if not original and not own.exists():
        with contextlib.suppress(shutil.Error):  # another lane may be building, and a cache may lack entries
            shutil.copytree(shared, own, symlinks=True)
    return shared if original else own


def variables(copy: PrivateCopy, original: bool) -> dict[str, Path]:
    found = {name: folder(copy, original) / name for name in VARIABLES}
    # The path of a module is part of Go's key, so every side reads them at the place where the user's builds do.
    first_go_path = os.environ.get("GOPATH", "").partition(os.pathsep)[0] or Path.home() / "go"
    modules = Path(os.environ.get("GOMODCACHE") or Path(first_go_path, "pkg", "mod"))
    return found | {"GOMODCACHE": modules} if modules.is_dir() else found


def _borrow_go_cache(private: Path) -> None:
    """The entries that were used last. Without them, Go first compiles its standard library."""
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", Path.home() / "Library" / "Caches"
    places = filter(None, [os.environ.get("GOCACHE"), *(Path(cache, "go-build") for cache in caches)])
    room = MOST_BORROWED
    with contextlib.suppress(OSError):  # Go may be trimming it
        entries = [entry for place in places for entry in Path(place).glob("??/*") if entry.is_file()]
        for entry in sorted(entries, key=os.path.getmtime, reverse=True):
            room -= entry.stat().st_size
            if room < 0:
                return
            (private / entry.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(entry, private / entry.parent.name / entry.name)

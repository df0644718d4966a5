"""Combine two edits of the same version, where git can do so cleanly."""

import shutil
import tempfile
from pathlib import Path

from autoimprove import process
from autoimprove.version import Version

MERGE_SECONDS = 60  # it takes milliseconds, so this only guards against a hang


def merge(base: Version, ours: Version, theirs: Version) -> Version | None:
    """None if they conflict, or if they edit the same file and git is not installed."""
    contents = {}
    for name in base.files:
        mine, old, other = (version.files[name].data or b"" for version in (ours, base, theirs))
        if other in (old, mine):
            continue
        merged = other if mine == old else _merge_text(mine, old, other)
        if merged is None:
            return None
        contents[name] = merged
    return ours.replace(contents)


def _merge_text(*texts: bytes) -> bytes | None:
    if not shutil.which("git"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        for name, text in zip("abc", texts, strict=True):
            Path(folder, name).write_bytes(text)
        result = process.run(["git", "merge-file", "--quiet", *"abc"], timeout=MERGE_SECONDS, cwd=Path(folder))
        return Path(folder, "a").read_bytes() if result.ok else None

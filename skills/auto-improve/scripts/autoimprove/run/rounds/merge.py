"""Combine two edits of the same version, where git can do so cleanly."""

import tempfile
from pathlib import Path

from autoimprove import process
from autoimprove.version import Version


def merge(base: Version, ours: Version, theirs: Version) -> Version | None:
    """None if they conflict."""
    contents = {}
    for name in base.files:
        mine, old, other = (version.files[name].data or b"" for version in (ours, base, theirs))
        if other not in (old, mine):
            if (merged := other if mine == old else _merge_text(mine, old, other)) is None:
                return None
            contents[name] = merged
    return ours.replace(contents)


def _merge_text(*texts: bytes) -> bytes | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in zip("abc", texts, strict=True):
            Path(folder, name).write_bytes(text)
        result = process.run(["git", "merge-file", "--quiet", *"abc"], timeout=60, cwd=Path(folder))
        return Path(folder, "a").read_bytes() if result.ok else None

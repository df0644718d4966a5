"""Combine two edits of the same version, where git can do so cleanly."""

import shutil
import tempfile
from pathlib import Path

from autoimprove import process
from autoimprove.version import Version

MERGE_SECONDS = 60  # it takes milliseconds, so this only guards against a hang


def merge(base: Version, ours: Version, theirs: Version) -> Version | None:
    """None if they conflict, or if they edit the same file and git is not installed."""
    for name in base.changed(theirs):
        mine, old, other = (version.state(name).data for version in (ours, base, theirs))
        if other in (old, mine):
            continue
        if mine is None and old is None:
            ours = Version(ours.files | {name: theirs.state(name)})
        elif mine == old:
            ours = ours.replace({name: other})
        elif mine is None or other is None or (merged := _merge_text(mine, old or b"", other)) is None:
            return None
        else:
            ours = ours.replace({name: merged})
    return ours


def _merge_text(*texts: bytes) -> bytes | None:
    if not shutil.which("git"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        for name, text in zip("abc", texts, strict=True):
            Path(folder, name).write_bytes(text)
        result = process.run(["git", "merge-file", "--quiet", *"abc"], timeout=MERGE_SECONDS, cwd=Path(folder))
        return Path(folder, "a").read_bytes() if result.ok else None

"""What a command leaves behind, and how two such outcomes differ."""

import hashlib
import itertools
import re
from pathlib import Path
from typing import NamedTuple, Self

from autoimprove.judges.base import Memo
from autoimprove.judges.plain import clip, close_enough

KEPT_BYTES = 8 * 2**20  # of a longer output, only the digest and the end are kept
DECIMAL = re.compile(r"([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)")


class Output(NamedTuple):
    digest: str
    text: str
    whole: bool = True

    @classmethod
    def read(cls, path: Path, keep: int = KEPT_BYTES) -> Self:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha1").hexdigest()
            start = file.seek(max(0, file.tell() - keep))
            return cls(digest, file.read().decode(errors="surrogateescape"), start == 0)


MISSING = Output("", "(no such file)")


class Outcome(NamedTuple):
    code: int
    stdout: Output
    files: dict[str, Output]

    @classmethod
    def read(cls, code: int, stdout: Path, written: dict[str, Path]) -> Self:
        files = {name: path for name, path in written.items() if path.is_file()}
        for name, folder in written.items():
            files |= {f"{name}/{path.relative_to(folder)}": path for path in folder.rglob("*") if path.is_file()}
        keep = 2 * KEPT_BYTES // max(1, len(files))
        return cls(code, Output.read(stdout), {name: Output.read(path, keep) for name, path in files.items()})


def learn(memo: Memo, first: Outcome, second: Outcome) -> None:
    """Files that the original always writes the same way twice are part of its result; logs and the like are not."""
    steady = {name for name, output in first.files.items() if second.files.get(name) == output} - {"{input}"}
    known = memo.get("outputs")
    if known is None or not steady >= set(known):
        memo["outputs"] = sorted(steady if known is None else steady & set(known))


def exit_difference(expected: Outcome, actual: Outcome) -> str | None:
    return None if expected.code == actual.code else f"exit code: expected {expected.code}, got {actual.code}"


def difference(
    expected: Outcome, actual: Outcome, files: list[str], measured: list[str], tolerance: float | None
) -> str | None:
    """Lines that report a `measured` number are left out, since those are meant to change."""
    if different := exit_difference(expected, actual):
        return different
    pairs = {"output": (expected.stdout, actual.stdout)}
    pairs |= {name: (expected.files.get(name, MISSING), actual.files.get(name, MISSING)) for name in files}
    for name, (wanted, got) in pairs.items():
        if wanted.digest == got.digest:
            continue
        if not (wanted.whole and got.whole):
            return f"{name} differs; past {KEPT_BYTES >> 20} MB it can only be compared exactly"
        sides = ([line for line in o.text.split("\n") if not any(m in line for m in measured)] for o in (wanted, got))
        for number, (left, right) in enumerate(itertools.zip_longest(*sides), 1):
            if left != right and not _same_numbers(left, right, tolerance):
                return f"{name}, line {number}:\nexpected: {clip(repr(left))}\ngot:      {clip(repr(right))}"
    return None


def _same_numbers(left: str | None, right: str | None, tolerance: float | None) -> bool:
    if tolerance is None or left is None or right is None:
        return False
    ours, theirs = DECIMAL.split(left), DECIMAL.split(right)
    return ours[::2] == theirs[::2] and all(
        int(a) == int(b) if (a + b).isdigit() and len(a + b) < 4000 else close_enough(float(a), float(b), tolerance)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def halves(data: bytes) -> list[bytes]:
    """Smaller inputs to try: by lines where there are several, else by words."""
    pieces = data.splitlines(keepends=True)
    pieces = pieces if len(pieces) > 1 else re.findall(rb"\s*\S+\s*", data)
    half, quarter = len(pieces) // 2, len(pieces) // 4
    cuts = [pieces[:half], pieces[half:], pieces[quarter : quarter + half], pieces[:1] + pieces[half + 1 :]]
    return list(dict.fromkeys(b"".join(cut) for cut in cuts if 0 < len(cut) < len(pieces)))

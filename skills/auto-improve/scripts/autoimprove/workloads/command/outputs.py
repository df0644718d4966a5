"""What a command leaves behind, and how two such outcomes differ."""

import hashlib
import itertools
import re
from pathlib import Path
from typing import NamedTuple, Self

from autoimprove.wording import clip
from autoimprove.workloads.command import printed_metrics
from autoimprove.workloads.compare import close_enough

KEPT_BYTES = 8 * 2**20  # of a longer output, only the digest and the end are kept
DECIMAL = re.compile(r"([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)")


class Output(NamedTuple):
    digest: str
    text: str
    whole: bool = True

    @classmethod
    def read(cls, path: Path, keep: int = KEPT_BYTES, copy: Path | None = None) -> Self:
        """Each side runs in a `copy` of its own, whose name must not set their outputs apart."""
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha1").hexdigest()
            start = file.seek(0 if file.tell() <= keep else file.tell() - keep // 16)
            text = file.read().decode(errors="surrogateescape")
        return cls(digest, text.replace(str(copy), "{copy}") if copy else text, start == 0)


MISSING = Output("", "(no such file)")


class CommandOutputs(NamedTuple):
    code: int
    stdout: Output
    files: dict[str, Output]

    @classmethod
    def read(cls, code: int, stdout: Path, written: dict[str, Path], copy: Path) -> Self:
        files = {name: path for name, path in written.items() if path.is_file()}
        for name, folder in written.items():
            files |= {f"{name}/{path.relative_to(folder)}": path for path in folder.rglob("*") if path.is_file()}
        keep = 2 * KEPT_BYTES // max(1, len(files))
        read = {name: Output.read(path, keep, copy) for name, path in files.items()}
        return cls(code, Output.read(stdout, copy=copy), read)


def exit_difference(expected: CommandOutputs, actual: CommandOutputs) -> str | None:
    return None if expected.code == actual.code else f"exit code: expected {expected.code}, got {actual.code}"


def difference(
    expected: CommandOutputs, actual: CommandOutputs, files: list[str], measured: list[str], tolerance: float | None
) -> str | None:
    """The values of `measured` numbers are left out, since those are meant to change."""
    pairs = {"output": (expected.stdout, actual.stdout)}
    pairs |= {name: (expected.files.get(name, MISSING), actual.files.get(name, MISSING)) for name in files}
    found = (_first_difference(name, *pair, measured, tolerance) for name, pair in pairs.items())
    return exit_difference(expected, actual) or next(filter(None, found), None)


def differing_files(first: CommandOutputs, second: CommandOutputs, tolerance: float | None) -> list[str]:
    pairs = ((name, output, second.files.get(name, MISSING)) for name, output in first.files.items())
    return [pair[0] for pair in pairs if _first_difference(*pair, [], tolerance)]


def _first_difference(
    name: str, wanted: Output, got: Output, measured: list[str], tolerance: float | None
) -> str | None:
    if wanted.digest == got.digest:
        return None
    if not (wanted.whole and got.whole):
        return f"{name} differs; past {KEPT_BYTES >> 20} MB it can only be compared exactly"
    sides = (printed_metrics.masked(measured, output.text).split("\n") for output in (wanted, got))
    for number, (left, right) in enumerate(itertools.zip_longest(*sides), 1):
        if left != right and not _same_numbers(left, right, tolerance):
            ours, theirs = ("nothing more" if line is None else clip(repr(line)) for line in (left, right))
            return f"{name}, line {number}:\nexpected: {ours}\ngot:      {theirs}"
    return None


def _same_numbers(left: str | None, right: str | None, tolerance: float | None) -> bool:
    if tolerance is None or left is None or right is None:
        return False
    ours, theirs = DECIMAL.split(left), DECIMAL.split(right)
    return ours[::2] == theirs[::2] and all(
        a == b if re.fullmatch(r"[-+\d]+", a + b) else close_enough(float(a), float(b), tolerance)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def halves(data: bytes) -> list[bytes]:
    """Smaller inputs to try: by lines where there are several, else by words."""
    pieces = data.splitlines(keepends=True)
    pieces = pieces if len(pieces) > 1 else re.findall(rb"\s*\S+\s*", data)
    half, quarter = len(pieces) // 2, len(pieces) // 4
    cuts = [pieces[:half], pieces[half:], pieces[quarter : quarter + half], pieces[:1] + pieces[half + 1 :]]
    return list(dict.fromkeys(b"".join(cut) for cut in cuts if 0 < len(cut) < len(pieces)))

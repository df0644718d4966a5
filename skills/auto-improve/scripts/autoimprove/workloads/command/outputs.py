"""What a command leaves behind."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self

from autoimprove.workloads.compare.files import KEPT_BYTES


class Output(NamedTuple):
    """Of one that is not `whole`, only the digest and the end are kept."""

    digest: str
    text: str
    whole: bool = True

    @classmethod
    def read(cls, path: Path, anonymous: Callable[[str], str] = str) -> Self:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha1").hexdigest()
            start = file.seek(0 if file.tell() <= KEPT_BYTES else file.tell() - KEPT_BYTES // 16)
            return cls(digest, anonymous(file.read().decode(errors="surrogateescape")), start == 0)


class CommandOutputs(NamedTuple):
    code: int
    stdout: Output
    files: dict[str, Any]  # in the plain form

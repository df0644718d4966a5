"""What `audit` found, kept for a `start` that follows it on the same bytes."""

import contextlib
import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from autoimprove import __version__
from autoimprove.files import cache_folder, digest, digest_of_file, write_atomically
from autoimprove.run.records import Findings
from autoimprove.run.session import Session
from autoimprove.state import Rows

FRESH_SECONDS = 3600  # what lies outside the project, such as the load of the machine, is not in the fingerprint
MOST_STAMPS = 50_000  # of each linked folder, which takes about a fifth of a second
SHELL_VARIABLES = ("_", "PWD", "OLDPWD", "SHLVL")


class SavedAudit(msgspec.Struct):
    fingerprint: str
    findings: Findings
    state: Rows


def fingerprint(session: Session) -> str:
    """Of the brief, the frozen files, those that are only linked, and the environment that judged code inherits."""
    run, frozen = session.store.run, session.frozen
    linked = (frozen.root / path for kind in ("large", "shared", "link") for path in frozen.paths(kind))
    stamps = [sorted(itertools.islice(_stamps(path), MOST_STAMPS)) for path in linked]
    variables = sorted(item for item in os.environ.items() if item[0] not in SHELL_VARIABLES)
    parts = __version__, run.brief, run.brief_path, run.original, digest_of_file(frozen.file), stamps, variables
    return digest(ascii(parts).encode())


def _stamps(path: Path) -> Iterator[tuple[str, int, int]]:
    inside = (f"{top}/{name}" for top, _, names in os.walk(path) for name in names if not name.endswith(".pyc"))
    for file in inside if path.is_dir() else [str(path)]:
        with contextlib.suppress(OSError):  # a link may lead nowhere
            status = os.stat(file)
            yield file, status.st_size, status.st_mtime_ns


def _file(session: Session) -> Path:
    """One for each project. Those of any project that are too old to use are deleted on the way."""
    folder = cache_folder() / "audits"
    folder.mkdir(mode=0o700, exist_ok=True)
    for file in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            if time.time() - file.stat().st_mtime > FRESH_SECONDS:
                file.unlink()
    return folder / digest(bytes(session.store.root))


def forget(session: Session) -> None:
    _file(session).unlink(missing_ok=True)


def save(session: Session, audited: str, findings: Findings) -> None:
    """`audited` is the fingerprint from before the audit."""
    write_atomically(_file(session), msgspec.msgpack.encode(SavedAudit(audited, findings, session.store.state.rows())))


def take(session: Session) -> Findings | None:
    """Gives the session what the audit learnt. It serves only one run, since it holds secret seeds."""
    try:
        saved = msgspec.msgpack.decode(_file(session).read_bytes(), type=SavedAudit)
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    forget(session)
    if saved.fingerprint != fingerprint(session):
        return None
    with session.store.transaction():
        session.store.state.update(saved.state)
    saved.findings.notes.append("nothing has changed since `audit`, so these are its findings")
    return saved.findings

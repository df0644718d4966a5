"""A copy of the frozen project for one agent to work in. Only the target is ever taken from it."""

import contextlib
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from autoimprove.errors import Failure
from autoimprove.project import visibility
from autoimprove.propose.base import NoProposal
from autoimprove.run import watch
from autoimprove.run.session import Session
from autoimprove.version import Version


class Scratch:
    def __init__(self, session: Session) -> None:
        store, project = session.store, watch.project_of(session.store)
        self.frozen, self.prefix = session.frozen, f"auto-improve-{store.run.uid}-"
        self.entries = visibility.for_proposer(project, self.frozen)
        self.lock = threading.Lock()  # for reading the frozen project
        for left_by_a_kill in Path(tempfile.gettempdir()).glob(f"{self.prefix}*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)

    @contextlib.contextmanager
    def holding(self, version: Version, drafts: Mapping[str, str]) -> Iterator[Path]:
        """Yields the copy's root. The folder above it is private too. `drafts` says where each target goes."""
        # Not in the cache, where the judge's copies, holdout included, would be its neighbours.
        with tempfile.TemporaryDirectory(prefix=self.prefix, ignore_cleanup_errors=True) as folder:
            root = Path(folder).resolve() / "project"
            root.mkdir()
            with self.lock:
                self._fill(root)
            for name, state in version.files.items():
                (root / name).resolve().unlink(missing_ok=True)
                path = (root / drafts[name]).resolve()
                path.parent.mkdir(parents=True, exist_ok=True)
                if state.data is not None:
                    path.write_bytes(state.data)
                    path.chmod(state.mode | 0o600)
            yield root

    def _fill(self, root: Path) -> None:
        for entry in self.entries:
            path = root / entry.path
            path.parent.mkdir(parents=True, exist_ok=True)
            self.frozen.place(entry, str(path))
            if entry.kind == "link" and os.path.isabs(os.readlink(path)):  # only those lead out of the project
                path.unlink()


def take_target(root: Path, incumbent: Version, drafts: Mapping[str, str]) -> Version:
    """Only bytes are taken: modes and links stay the incumbent's."""
    try:
        edited = Version.read(root, drafts.values()).files
    except (Failure, OSError):
        raise NoProposal("it left the target unreadable") from None
    found = {name: edited[draft] for name, draft in drafts.items()}
    if gone := [name for name, old in incumbent.files.items() if old.data is not None and found[name].data is None]:
        raise NoProposal(f"it deleted {gone[0]}")
    return incumbent.replace({name: state.data for name, state in found.items() if state.data is not None})

"""A copy of the frozen project for one agent to work in. Only the target is ever taken from it."""

import contextlib
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from autoimprove.errors import Failure
from autoimprove.project import target_files, visibility
from autoimprove.propose.base import NoProposal
from autoimprove.run import watch
from autoimprove.run.session import Session
from autoimprove.run.store import Store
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
    def holding(self, version: Version, draft_name: Callable[[str], str]) -> Iterator[Path]:
        """Yields the copy's root. The folder above it is private too. `draft_name` says where each target goes."""
        # Not in the cache, where the judge's copies, holdout included, would be its neighbours.
        with tempfile.TemporaryDirectory(prefix=self.prefix, ignore_cleanup_errors=True) as folder:
            root = Path(folder).resolve() / "project"
            root.mkdir()
            with self.lock:
                self._fill(root)
            for name, state in version.files.items():
                (root / name).resolve().unlink(missing_ok=True)
                path = (root / draft_name(name)).resolve()
                if state.data is not None:
                    path.parent.mkdir(parents=True, exist_ok=True)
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


def take_target(store: Store, root: Path, incumbent: Version, draft_name: Callable[[str], str]) -> Version:
    """Only bytes are taken: modes and links stay the incumbent's."""
    try:
        found = target_files.read(store.scope, store.root, [incumbent], lambda name: root / draft_name(name))
    except (Failure, OSError):
        raise NoProposal("it left the target unreadable") from None
    edits = {name: state.data for name, state in found.files.items() if state.data != incumbent.state(name).data}
    if gone := [name for name, data in edits.items() if data is None and name in store.scope.named]:
        raise NoProposal(f"it deleted {gone[0]}")
    return incumbent.replace(edits)

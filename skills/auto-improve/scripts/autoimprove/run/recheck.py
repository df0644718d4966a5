"""Run the oracle on the project as it is now, which may no longer be the one that was frozen at `start`."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from autoimprove import progress
from autoimprove.errors import Failure, Rejected
from autoimprove.judges import judge_for
from autoimprove.project import git
from autoimprove.project.frozen import Entry
from autoimprove.project.inventory import Inventory
from autoimprove.run import watch
from autoimprove.run.session import Session, temporary_frozen
from autoimprove.run.store import Store
from autoimprove.version import Version
from autoimprove.workloads.context import Context


class Breakage(NamedTuple):
    why: str
    original_too: bool  # then the tree is at fault, not the change


@progress.step("checking the result on the project as it is now")
def breakage(session: Session, version: Version, as_committed_in: Path | None = None) -> Breakage | None:
    """On the working tree, or on that tree less whatever is uncommitted in the given repository."""
    store, brief = session.store, session.store.run.brief
    if not brief.runs_anything:
        return None  # nothing but the target is read
    with temporary_frozen(store.root, _contents(store, as_committed_in)) as frozen:
        context = session.context(frozen=frozen).with_own_state(deadline=math.inf)
        why = _failure(context, version)
        return Breakage(why, bool(_failure(context, session.original))) if why else None


def _failure(context: Context, version: Version) -> str:
    try:
        with judge_for(context) as judge:
            judge.verify(version)
    except Rejected as rejection:
        return rejection.why
    except Failure as failure:  # such as an input generator that no longer loads
        return failure.message
    return ""


def _contents(store: Store, repository: Path | None) -> Iterator[tuple[Entry, bytes]]:
    inventory = Inventory(watch.project_of(store))
    entries = {entry.path: entry for entry in inventory.entries()}
    committed = _committed(store, repository) if repository else {}
    # Each version brings its own files, and must not find those that another added.
    committed |= dict.fromkeys(store.on_disk().files.keys() - store.version(store.run.original).files.keys())
    for path, data in committed.items():
        entry = entries.get(path)
        if entry and entry.kind in ("file", "large"):
            del entries[path]
            if data is not None:
                yield entry._replace(kind="file"), data
        elif data is not None and not os.path.lexists(store.root / path):
            for folder in map(str, Path(path).parents[:-1]):
                entries.setdefault(folder, Entry(folder, "folder"))
            yield Entry(path, "file"), data
    for entry in entries.values():
        yield entry, inventory.content(entry)


def _committed(store: Store, repository: Path) -> dict[str, bytes | None]:
    """HEAD's bytes for each uncommitted file, or None if it has none. The judge and the targets stay as they are."""
    blobs, ours = git.blobs(repository, "HEAD"), watch.own_files(store)
    found = {}
    for path in git.changed(repository, untracked=True):
        name, blob = os.path.relpath(repository / path, store.root), blobs.get(path)
        if name not in ours:
            found[name] = git.content(repository, path, blob) if blob and blob.is_file else None
    return found

"""Follow the repository during a run, so that the harness never writes over a commit."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from autoimprove.errors import Refused
from autoimprove.project import git
from autoimprove.project.scope import base_of
from autoimprove.run.store import Store
from autoimprove.version import FileState, Version
from autoimprove.wording import listing

DETACHED = "a detached HEAD"


class Moved(Refused):
    """A commit has put something in the target that the run did not keep."""


def carry_command(store: Store) -> str:
    return f"`auto-improve start --carry {store.number}`"


def locate(root: Path, targets: list[str]) -> tuple[Path | None, dict[str, str]]:
    """The targets' repository, and the target behind each path in it. A link counts, and so does what it points to."""
    places = {place: name for name in targets for place in (root / name, Path(os.path.realpath(root / name)))}
    holders = {place: git.holder(root, str(place)) for place in places}
    repository = next(filter(None, holders.values()), None)
    return repository, {
        os.path.relpath(place, repository): name for place, name in places.items() if holders[place] == repository
    }


def head(root: Path, targets: list[str]) -> git.Head | None:
    """Refuses during a merge, when the target holds others' commits that HEAD does not have yet."""
    repository, paths = locate(root, targets)
    now = git.head(repository, _bases(paths)) if repository else None
    if now and now.is_merging:
        raise Refused("refused: the target is part of an unfinished merge", "commit or abort that merge first")
    return now


def _bases(paths: Iterable[str]) -> list[str]:
    return [base_of(path) or "." for path in paths]


def require_unmoved(store: Store) -> None:
    """Raises unless the target may be written. A move that does no harm is noted in `store.run`."""
    run = store.run
    repository, now = locate(store.root, run.targets)[0], head(store.root, run.targets)
    if not repository or not now:
        return
    branch = now.branch or DETACHED
    # If the run's branch is gone, it was renamed, or merged and deleted.
    if run.branch and branch != run.branch and run.is_open and git.has_branch(repository, run.branch):
        raise Refused(
            f"refused: this run began on {run.branch}, and {branch} is checked out",
            f"switch back to {run.branch}, or go on here with {carry_command(store)}",
        )
    if now.commit != run.last_commit and (foreign := _changed_by_others(store, now.commit)):
        carry = f"{carry_command(store)} merges what this run kept with that commit, and judges it there"
        abort = "; `auto-improve abort` leaves the target as committed" if run.is_open else ""
        raise Moved(
            f"refused: {listing(foreign)} has changed in git since run {store.number} began "
            f"(now at {now.commit[:8]}), and the run would write over that",
            carry + abort,
            moved=foreign,
        )
    run.branch, run.last_commit = branch, now.commit


def _changed_by_others(store: Store, now: str) -> list[str]:
    """A commit of what the run kept is harmless, unless it goes back from a later keep."""
    then, foreign = store.run.last_commit, []
    for name, state in changes(store, then, now).items():
        kept, before = _kept(store, name), changes(store, now, then or "").get(name)
        if state not in kept or before in kept[: kept.index(state)]:
            foreign.append(name)
    return foreign


def floor(store: Store) -> Version:
    """The original, with whatever has been committed to the target since. No ending goes back further."""
    run, now = store.run, head(store.root, store.run.targets)
    changed = changes(store, run.first_commit, now.commit) if now and now.commit != run.first_commit else {}
    return Version(store.version(run.original).files | changed)


def merge_base(store: Store) -> Version:
    """What the run's change and the commits that it has not seen both started from."""
    run, now = store.run, head(store.root, store.run.targets)
    original = store.version(run.original)
    if not now or run.last_commit is None:
        return original
    undone = changes(store, now.commit, run.last_commit)
    then = {name: original.state(name) if state.data is None else state for name, state in undone.items()}
    return Version(floor(store).files | then)


def last_committed(store: Store) -> int:
    """The number of the latest keep that has been committed, if only in part. 0 if there is none."""
    committed, keeps = floor(store), store.ever_kept()

    def first_with(name: str) -> int:
        return next((t.number for t in keeps if store.version(t.candidate).state(name) == committed.state(name)), 0)

    return max(map(first_with, store.version(store.run.original).changed(committed)), default=0)


def _kept(store: Store, name: str) -> list[FileState]:
    """The states of one target that the run has kept, the incumbent first."""
    versions = [store.run.incumbent, *(made.candidate for made in reversed(store.ever_kept()))]
    return [store.version(version).state(name) for version in dict.fromkeys(versions)]


def changes(store: Store, then: str | None, now: str) -> dict[str, FileState]:
    """The targets that differ between two commits, as the second has them."""
    repository, targets = locate(store.root, store.run.targets)
    assert repository
    before, after = git.blobs(repository, then or "", _bases(targets)), git.blobs(repository, now, _bases(targets))
    original, present, changed = store.version(store.run.original), store.on_disk(), {}
    for path, name in locate(store.root, list(present.files))[1].items():
        old, new = before.get(path), after.get(path)
        if new == old:
            continue
        if (repository / path).is_symlink():
            if old:  # it points elsewhere now
                changed[name] = FileState.read(repository / path)
            continue
        state = _state_of(repository, path, new, [*_kept(store, name), original.files.get(name, present.state(name))])
        if old and new and old.mode != new.mode:
            state = msgspec.structs.replace(state, mode=int(new.mode[-3:], 8))
        # With no earlier commit to compare, as in a run of format 1, what was uncommitted at `start` is no news.
        was_known = state == original.state(name) or name in store.run.surroundings
        if then is not None or not was_known:
            changed[name] = state
    return changed


def _state_of(repository: Path, path: str, blob: git.Blob | None, known: list[FileState]) -> FileState:
    """Known states are compared by id, since git may check the same blob out with other line ends."""
    if not blob:
        return FileState(None)
    for state in known:
        if state.data is not None and git.blob_id(repository, path, state.data) == blob.id:
            return state
    return msgspec.structs.replace(known[-1], data=git.content(repository, path, blob))


def would_undo(root: Path, name: str, then: str | None, wanted: FileState) -> bool:
    """Whether putting any one file back, as it was when HEAD was `then`, would write over a later commit."""
    repository, paths = locate(root, [name])
    now = head(root, [name])
    if not repository or not now or then is None or now.commit == then:
        return False
    before, after = git.blobs(repository, then, list(paths)), git.blobs(repository, now.commit, list(paths))
    changed = [path for path in paths if before.get(path) != after.get(path)]
    return any(_state_of(repository, path, after.get(path), [wanted]).data != wanted.data for path in changed)

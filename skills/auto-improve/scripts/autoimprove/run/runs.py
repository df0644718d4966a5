"""Choose among a project's runs. At most one open run has a target; any number of image runs may be open."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from autoimprove.errors import Failure, Misuse
from autoimprove.project.home import HOME
from autoimprove.run.store import Store, find_root, run_ids


def every(start: Path) -> Iterator[Store]:
    """Newest first. A damaged ledger is an error only if it is the newest, so that old ones block nothing."""
    root = find_root(start.resolve())
    if not root:
        return
    for age, name in enumerate(reversed(run_ids(root))):
        try:
            yield Store(root, root / HOME / "runs" / name)
        except sqlite3.DatabaseError:
            if age == 0:
                raise


def editing(start: Path) -> Store | None:
    """The open run that has a target, if there is one."""
    newest = next((store for store in every(start) if store.run.targets), None)
    return newest if newest and newest.run.is_open else None


def find(start: Path, run_id: str | None = None) -> Store:
    """The named run, else the open one that has a target, else the newest."""
    found = _named(start, run_id) if run_id else editing(start) or next(every(start), None)
    if not found:
        what = f"run {run_id}" if run_id else "run"
        fix = "run `auto-improve start` beside a brief; `auto-improve init TARGET` writes one"
        raise Failure(f"there is no {what} in this project", fix)
    return found


def to_end(start: Path, run_id: str | None, command: str) -> Store:
    """The named run, else the only open one, else the newest. Ending the wrong run does harm, so it never guesses."""
    still_open = [] if run_id else [store for store in every(start) if store.run.is_open]
    if len(still_open) > 1:
        lines = [f"  {store.id}  {store.run.kind}: {_subject(store)}" for store in reversed(still_open)]
        raise Misuse(
            "\n".join([f"{len(lines)} runs are open, so nothing was done:", *lines]),
            f"name one: `auto-improve {command} --run ID`",
            open_runs=[store.id for store in reversed(still_open)],
        )
    return still_open[0] if still_open else find(start, run_id)


def _subject(store: Store) -> str:
    return ", ".join(store.run.targets) or store.run.goal[:80]


def _named(start: Path, run_id: str) -> Store | None:
    """By its number, or by the start of its id."""
    root = find_root(start.resolve())
    ids = run_ids(root) if root else []
    numbered = [name for name in ids if name.startswith(f"{run_id.zfill(3)}-")]
    fits = numbered or [name for name in ids if name.startswith(run_id)]
    if len(fits) > 1:
        raise Misuse(f"{run_id} is the start of {len(fits)} runs' ids: {', '.join(fits)}", "give more of the id")
    return Store(root, root / HOME / "runs" / fits[0]) if root and fits else None

"""`holdout.files`: data that only the scorer and the holdout may read."""

from pathlib import Path

from autoimprove.project.copy import PrivateCopy
from autoimprove.project.mirror import remove
from autoimprove.project.visibility import is_under
from autoimprove.workloads.context import Context

HOLDOUT_STEPS = ("tests", "inputs", "generator")


def unreadable(context: Context, copy: PrivateCopy, step: str) -> list[Path]:
    """A private copy lacks the files. These are the other places that hold their bytes."""
    if step == "score" or (context.holdout and step in HOLDOUT_STEPS):
        return []
    frozen = context.frozen
    other_copies = [folder for folder in frozen.workspace.glob("*/project") if folder != copy.project]
    return [*(frozen.root / entry.path for entry in frozen.sealed()), frozen.file, frozen.root / ".git", *other_copies]


def place(context: Context, copy: PrivateCopy) -> None:
    """The copy's next sweep removes them."""
    patterns = [context.path(pattern).replace("**/", "*") for pattern in context.brief.holdout.files]
    for entry in context.frozen.sealed():
        if is_under(entry.path, patterns):
            remove(destination := f"{copy.project}/{entry.path}")
            context.frozen.place(entry, destination)

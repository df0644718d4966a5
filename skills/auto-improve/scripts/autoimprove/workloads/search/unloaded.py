"""The files of a target folder that a candidate changed, though nothing was seen to load them."""

import os
from collections.abc import Iterator

from autoimprove.brief.schema import FILE_METRICS
from autoimprove.version import Version
from autoimprove.workloads.context import Context
from autoimprove.workloads.search.branches import Branch
from autoimprove.workloads.search.coverage import Coverage, traceable
from autoimprove.workloads.text.public_names import is_named


def changed_files(context: Context, candidate: Version, coverage: Coverage) -> Iterator[Branch]:
    """A file that the brief names is the user's choice, and the audit has tested it."""
    original, can_be_traced = context.original, set(traceable(context.original))
    for name in original.changed(candidate):
        data = original.state(name).data
        if data is None or name in coverage.masks or is_named(context, name):
            continue
        if not data.strip() and any(loaded.startswith(f"{os.path.dirname(name)}/") for loaded in coverage.masks):
            continue  # an empty __init__.py leaves no trace
        # Any other kind of file may be read unseen, but to empty one would win on size.
        if name in can_be_traced or context.brief.metric.name in FILE_METRICS:
            lines = range(1, max(1, len(data.splitlines())) + 1)
            yield Branch(name, lines, data[:200].decode(errors="replace"), 1, way_in="something that loads this file")

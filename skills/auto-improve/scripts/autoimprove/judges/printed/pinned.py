"""`oracle.pinned`: for a Python script that scores itself, the part that does the scoring may not change."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from autoimprove.errors import Rejected
from autoimprove.version import Version
from autoimprove.wording import clip
from autoimprove.workloads.context import Context
from autoimprove.workloads.text.counts import python_tree

BLOCKS = ast.stmt | ast.excepthandler | ast.match_case


def check(context: Context, candidate: Version) -> None:
    if not (names := set(context.brief.oracle.pinned)):
        return
    before, after = (Counter(_pinned(version, names)) for version in (context.original, candidate))
    if not before:
        raise Rejected("incorrect", "no Python statement of the target mentions a name under `oracle.pinned`")
    for verb, statements in (("changes or deletes", before - after), ("adds", after - before)):
        if statements:
            rule = f"Code that mentions {', '.join(sorted(names))} is the judge (`oracle.pinned`): leave it as it is."
            raise Rejected("cheat", f"it {verb} `{clip(next(iter(statements)).splitlines()[0])}`. {rule}")


def _pinned(version: Version, names: set[str]) -> Iterator[str]:
    for name, state in version.files.items():
        if tree := python_tree(name, state.data or b""):
            yield from map(ast.unparse, statements(tree, names))


def statements(parent: ast.AST, names: set[str]) -> Iterator[ast.AST]:
    """Whole definitions that have one of the names, and whole statements whose own line mentions one."""
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, BLOCKS):
            continue
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            own_line = node.name
        else:
            own_line = " ".join(
                ast.unparse(part) for part in ast.iter_child_nodes(node) if not isinstance(part, BLOCKS)
            )
        if names.intersection(re.findall(r"\w+", own_line)):
            yield node
        else:
            yield from statements(node, names)

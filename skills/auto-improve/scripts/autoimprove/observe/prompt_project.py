"""The project around the present folder, for the user's own functions to run in when there is no run."""

import contextlib
import dataclasses
from pathlib import Path

import msgspec

from autoimprove.brief import Brief
from autoimprove.brief.prompt import PromptSpec, is_reference, own_scorers
from autoimprove.brief.schema import SOURCE_FILES, WorkloadSpec, file_of
from autoimprove.errors import Misuse
from autoimprove.version import Version
from autoimprove.workloads.context import Context


def frozen_for(stack: contextlib.ExitStack, terms: PromptSpec) -> Context | None:
    """None if the terms name no function. It lasts as long as the `stack`."""
    references = [*filter(None, [terms.call]), *own_scorers(terms.scorers).values()]
    if not references:
        return None
    for reference in references:
        if not (is_reference(reference) and file_of(reference).endswith(SOURCE_FILES)):
            raise Misuse(f"`{reference}` is not FILE:NAME", "name a Python or JavaScript function, as app.py:classify")
    from autoimprove.observe.profile import project_here  # slow to import

    context = stack.enter_context(project_here())
    targets = [terms.prompt] if terms.call and terms.prompt else []
    for name in map(file_of, references):
        _place(context, name)
    original = Version.read(context.frozen.root, [_place(context, name) for name in targets])
    brief = Brief(workload=WorkloadSpec(**msgspec.structs.asdict(terms)))
    return dataclasses.replace(context, brief=brief, original=original)


def _place(context: Context, name: str) -> str:
    """From the project's root. It may not lie behind a link, through which a version would reach the real file."""
    root, path = context.frozen.root, Path(name).parent.resolve() / Path(name).name
    if not (path.is_file() and path.is_relative_to(root)):
        raise Misuse(f"{name} is not a file in {root}", "give its path, from a folder above it")
    for folder in context.frozen.paths("shared"):
        if path.parent.is_relative_to(root / folder):
            raise Misuse(f"{name} is in {folder}, which is not copied", "move it out, or have git track it")
    return str(path.relative_to(root))

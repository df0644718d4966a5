"""The project around the present folder, for the user's own functions to run in when there is no run."""

import contextlib
import dataclasses
import os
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
    for name in [*map(file_of, references), *targets]:
        if not Path(name).is_file() or context.path(name).startswith(os.pardir + os.sep):
            raise Misuse(f"{name} is not a file in {context.frozen.root}", "give its path, from a folder above it")
    original = Version.read(context.frozen.root, map(context.path, targets))
    brief = Brief(workload=WorkloadSpec(**msgspec.structs.asdict(terms)))
    return dataclasses.replace(context, brief=brief, original=original)

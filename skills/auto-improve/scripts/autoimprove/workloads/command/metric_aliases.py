"""Tell a number that frozen code printed from one that the target printed.

In the private copies, the line of frozen code that prints a metric's name prints a secret one
instead. A target that shares the evaluator's process can then neither forge nor replace that line.
"""

import os
import re
from pathlib import Path

from autoimprove.version import FileState
from autoimprove.workloads.context import Context

Aliases = dict[str, str]  # a metric's name -> the secret one
PRINTS = r"(?:[pP]rint|echo|puts|cout|console\.log|stdout\.write)"
NOT_CODE = (".md", ".rst", ".txt", ".json", ".jsonl", ".csv", ".tsv", ".ipynb")


def draw(names: list[str]) -> Aliases:
    return {name: f"m{os.urandom(5).hex()}" for name in names}


def disguise(code: str, aliases: Aliases) -> str:
    for name, alias in aliases.items():
        label = rf"(?:(?<![\w.{{$])|(?<=\\n)){re.escape(name)}(?=\\?[\"']?\s*[:=])"
        code = re.sub(rf"({PRINTS}(?:[^\n]|(?<=[(,{{])\n){{0,400}}?){label}", rf"\g<1>{alias}", code)
    return code


def disguise_files(context: Context, project: Path, aliases: Aliases) -> None:
    targets = {(project / name).resolve() for name in context.original.files}
    for path in {project / found for name in aliases for found in context.frozen.mentioning(name)}:
        if path.suffix not in NOT_CODE and path.resolve() not in targets:
            state = FileState.read(path)
            if state.data and b"\0" not in state.data:
                FileState(os.fsencode(disguise(os.fsdecode(state.data), aliases)), state.mode).write(path)


def reveal(text: str, aliases: Aliases) -> str:
    for name, alias in aliases.items():
        text = text.replace(alias, name)
    return text

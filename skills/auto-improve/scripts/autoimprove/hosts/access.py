"""Which files a tool call would read or write, and whether an open run objects."""

import fnmatch
import glob
import os
import re
from pathlib import Path
from typing import Any

from autoimprove.process.shell_words import simple_commands
from autoimprove.project import visibility
from autoimprove.project.home import HOME
from autoimprove.project.layout import LITTER
from autoimprove.run import watch
from autoimprove.run.store import Store

EDITING_TOOLS = {"Edit", "MultiEdit", "Write", "NotebookEdit"}
WRITE_EVERY_ARGUMENT = {"rm", "mv", "tee", "touch", "truncate", "chmod"}
WRITE_LAST_ARGUMENT = {"cp", "ln", "install"}
READ_NO_CONTENT = {"auto-improve", "ls", "echo", "printf", "test", "stat", "wc"}


def objection(store: Store, tool: str, given: dict[str, Any], cwd: Path) -> str | None:
    if tool == "Bash":
        read, written = _shell_paths(given.get("command", ""), cwd)
    else:
        paths = [cwd / given[key] for key in ("file_path", "notebook_path", "path") if given.get(key)]
        read, written = ([], paths) if tool in EDITING_TOOLS else (paths, [])
    project, run = watch.project_of(store), store.run
    for name in (os.path.relpath(path.resolve(), store.root) for path in written):
        if name.split("/")[0] == HOME:
            return f"{name} is the run store, which only auto-improve writes. Use `auto-improve log` and `show`."
        # Files that exist are in `protected`; this is for new ones, under patterns that cover a whole folder.
        folders = [project.path(pattern) for pattern in run.brief.protect if "**" in pattern or "*" not in pattern]
        covered = any(fnmatch.fnmatch(name, folder) or name.startswith(f"{folder}/") for folder in folders)
        holds_judge = any(f"{path}/".startswith(f"{name}/") for path in run.protected)
        if (covered or holds_judge) and name not in project.mutable:
            return (
                f"{name} is part of the brief, the judge or `protect`, which are frozen while a run is open: "
                f"a score is worth nothing if its judge can move. Edit only {', '.join(run.targets)}. "
                "If the judge is wrong, tell the user. If they agree to a change, `auto-improve abort`, make it, "
                f"and `auto-improve start --carry {store.number}` loses no work."
            )
    sealed = visibility.hidden_from_assistant(project)
    for name in (os.path.relpath(path.resolve(), store.root) for path in read):
        if _is_sealed(store.root, name, sealed) or (name.startswith(f"{HOME}/") and name.endswith(".sqlite")):
            return (
                f"{name} holds the holdout, which stays unread until `auto-improve finish`: it can only catch changes "
                "that were not shaped to fit it. `auto-improve status` shows what you may use."
            )
    return None


def _is_sealed(root: Path, name: str, sealed: set[str]) -> bool:
    """A folder is sealed if it holds nothing else, litter aside."""
    if not any(path.startswith(f"{name}/") for path in sealed):
        return name in sealed
    inside = (f"{name}/{child}" for child in os.listdir(root / name) if child not in LITTER)
    return all(_is_sealed(root, path, sealed) for path in inside)


def _shell_paths(command: str, start: Path) -> tuple[list[Path], list[Path]]:
    """Only the plain cases. What slips past is caught by the digests at the next try."""
    read: list[Path] = []
    written: list[Path] = []
    for cwd, words in simple_commands(command, start):
        program = os.path.basename(words[0])
        arguments = [word for word in words[1:] if not word.startswith("-")]
        outputs = [words[at + 1] for at, word in enumerate(words[:-1]) if word in (">", ">>", "&>", ">|")]
        in_place = program in ("sed", "perl") and any(re.match(r"-\w*i|--in-place", word) for word in words)
        if program in WRITE_EVERY_ARGUMENT or in_place:
            outputs += arguments
        elif program in WRITE_LAST_ARGUMENT:
            outputs += arguments[-1:]
        written += _expand(outputs, cwd)
        if program not in READ_NO_CONTENT:
            read += _expand(arguments, cwd)
    return read, written


def _expand(words: list[str], cwd: Path) -> list[Path]:
    short = [word for word in words if 0 < len(word) < 1000]
    return [cwd / name for word in short for name in glob.glob(word, root_dir=cwd) or [word]]

"""The files and folders that a shell command names."""

import glob
import itertools
import os
import re
from pathlib import Path

from autoimprove.process.shell_words import simple_commands

# What follows one of these is written, measured or left out, so it is no part of the judge.
NOT_AN_INPUT = re.compile(r"&?>>?|--(ignore|exclude|deselect|cov|junit|basetemp|out).*")


def named_by(line: str, base: Path) -> list[Path]:
    """Those that exist, be they given as a path, a glob, a test's id or a Python module, or reached by `cd`."""
    found: list[Path] = []
    for cwd, words in simple_commands(line, base):
        words = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
        is_python = "-m" in words and any(os.path.basename(word).startswith("python") for word in words)
        paths = []
        for before, word in itertools.pairwise(["", *words]):
            if not NOT_AN_INPUT.fullmatch(before):
                paths += _matches(word, cwd) or (_module(word, cwd) if is_python else [])
        found += paths or ([] if cwd == base else [cwd])
    return [Path(os.path.normpath(path)) for path in found]


def _matches(word: str, cwd: Path) -> list[Path]:
    name = word.partition("::")[0].removesuffix("/...")  # as in pytest's a.py::test and Go's ./a/...
    if name and os.path.exists(cwd / name):
        return [cwd / name]
    if os.path.isabs(name):  # such as the sed script /**/d, which would search the whole disk
        return []
    return [cwd / match for match in glob.glob(name, root_dir=cwd, recursive=True)]


def _module(word: str, cwd: Path) -> list[Path]:
    """`a.b.Case` is a/b.py or a/b/, here or under src/."""
    parts = word.split(".")
    if not all(part.isidentifier() for part in parts):
        return []
    for count, top in itertools.product(range(len(parts), 0, -1), (cwd, cwd / "src")):
        place = top.joinpath(*parts[:count])
        if os.path.isfile(file := place.with_suffix(".py")):
            return [file]
        if count == len(parts) and os.path.isdir(place):
            return [place]
    return []

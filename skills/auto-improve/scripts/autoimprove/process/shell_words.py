"""Split a shell command line into its simple commands. Only the plain cases: nothing is run or substituted."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path


def simple_commands(line: str, cwd: Path) -> Iterator[tuple[Path, list[str]]]:
    """The words of each, with the folder that it runs in. `cd` is followed, and `sh -c` is looked into."""
    for words in _split(line):
        program, operands = os.path.basename(words[0]), [word for word in words[1:] if not word.startswith("-")]
        if program == "cd" and operands:
            cwd /= os.path.expanduser(operands[0])
        elif program in ("sh", "bash") and "-c" in words and operands:
            yield from simple_commands(operands[0], cwd)
        else:
            yield cwd, words


def _split(line: str) -> list[list[str]]:
    without_documents = re.sub(r"(?s)<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?\n\1\b", r"\2", line)
    lexer = shlex.shlex(without_documents.replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace = " \t"
    lexer.whitespace_split = True
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word and not word.strip("();|&\n"):
                commands.append([])
            else:
                commands[-1].append(word)
    except ValueError:  # an open quote: the shell will refuse it too
        return []
    return [words for words in commands if words]

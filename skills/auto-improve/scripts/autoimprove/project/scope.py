"""Which paths a folder or a glob as the target covers, going by their names alone."""

import functools
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

TEST_FILE = r"(.*[._-])?(tests?|spec)([._-].*)?"
# Files and folders that are hidden, generated, or part of the tests, and the settings that say how tests are run.
NEVER_COVERED = re.compile(
    rf"\..*|.*(~|\.orig|\.rej|\.egg-info)|__pycache__|node_modules|{TEST_FILE}|testdata|__mocks__|__snapshots__"
    r"|conftest\.py|pytest\.ini|tox\.ini|setup\.cfg|pyproject\.toml|package\.json|(jest|vitest)\.config\..*|Makefile"
    r"|program\.md|models\.toml"
)
WILDCARDS = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*"}


def base_of(target: str) -> str:
    """The folder above a pattern's first wildcard. A file is its own base."""
    return os.path.dirname(target.partition("*")[0]) if "*" in target else target


@dataclass
class Scope:
    targets: Sequence[str]  # files and patterns, from the project's root
    left_out: Collection[str] = ()  # files and folders that a pattern matched at `start`, but that are no targets

    @functools.cached_property
    def patterns(self) -> dict[str, re.Pattern[str]]:
        return {target: _compiled(target) for target in self.targets if "*" in target}

    @property
    def named(self) -> list[str]:
        return [target for target in self.targets if "*" not in target]

    def covers(self, name: str) -> bool:
        bases = [base_of(target) for target, pattern in self.patterns.items() if pattern.fullmatch(name)]
        return name in self.targets or any(self._is_open_below(base, name) for base in bases)

    def excludes(self, name: str) -> bool:
        """Whether this file or folder is passed over, wherever a pattern meets it."""
        return name in self.left_out or bool(NEVER_COVERED.fullmatch(name.rpartition("/")[2]))

    def _is_open_below(self, base: str, name: str) -> bool:
        while name != base and not self.excludes(name):
            name = os.path.dirname(name)
        return name == base


def _compiled(pattern: str) -> re.Pattern[str]:
    """Brackets and question marks stand for themselves, since real folders are named like `[id]`."""
    parts = re.split(r"(\*\*/|\*\*|\*)", pattern)
    return re.compile("".join(WILDCARDS.get(part, re.escape(part)) for part in parts))

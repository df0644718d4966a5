"""Vary the seeds that are written into a program.

With one fixed seed a result looks exact, and any change that draws other random numbers looks like a gain or a loss.
So each run adds its own seed to those in the source, in the private copy only.
"""

import functools
import os
import re

from autoimprove.errors import Rejected
from autoimprove.process.shell_words import simple_commands
from autoimprove.version import FileState, Version
from autoimprove.workloads.command import benchmarks
from autoimprove.workloads.command.metric_aliases import NOT_CODE
from autoimprove.workloads.context import Context

NAMES = r"(?i:(?!n_|num_|use_)(?:\w*_)?seed(?:_everything|_all)?|random_state)"
CALLS = r"Random|RandomState|default_rng|PRNGKey|random\.key|srand|NewSource"
SEED = re.compile(
    rf"""(\b(?:{NAMES}["']?(?: *: *int)? *(?::=|[=:(])|(?:{CALLS})\() *|--seed +|--seed["'].*?default *= *)"""
    r"(\d{1,10})(?![\w.])"
)
USES_CHANCE = re.compile(r"(?i)random|\bs?rand|torch|keras|tensorflow|jax|sklearn")
SETTINGS = (".yaml", ".yml", ".toml", ".json")


def texts(version: Version) -> dict[str, str]:
    return {name: os.fsdecode(state.data) for name, state in version.files.items() if state.data}


def _seeds_in(*sources: str) -> set[str]:
    return {match[2] for source in sources for match in SEED.finditer(source)}


def named_by_command(context: Context) -> dict[str, str]:
    """The text of the frozen programs that the workload's command names."""
    workload, base = context.brief.workload, context.frozen.root / context.folder
    commands = simple_commands(workload.command, base)
    words = {context.path(str(cwd / word.partition("::")[0])) for cwd, words in commands for word in words}
    sealed = {entry.path for entry in context.frozen.sealed()}
    paths = words.intersection(context.frozen.paths("file")) - sealed - {*context.original.files}
    return {path: os.fsdecode(context.frozen.read(path)) for path in paths if not path.endswith(NOT_CODE)}


class Seeds:
    def __init__(self, context: Context) -> None:
        self.context, self.brief = context, context.brief

    @functools.cached_property
    def _of_original(self) -> set[str] | None:
        """None where seeds are left alone: they cannot help a timing, nor a result that must stay the same."""
        printed, oracle = self.brief.metric.printed, self.brief.oracle
        if not printed or printed in benchmarks.NAMES or oracle.compares or "seeds" in oracle.ignore:
            return None
        sources = [*texts(self.context.original).values(), *named_by_command(self.context).values()]
        sources.append(self.brief.workload.command)
        return None if any("AUTO_IMPROVE_SEED" in source for source in sources) else _seeds_in(*sources)

    def fixed_in(self, version: Version) -> set[str]:
        targets = texts(version)
        uses_chance = any(name.endswith(SETTINGS) or USES_CHANCE.search(text) for name, text in targets.items())
        if self._of_original is None or not uses_chance:
            return set()
        return self._of_original | _seeds_in(*targets.values())

    @functools.cached_property
    def _frozen_sources(self) -> dict[str, str]:
        """One that shares a seed with the target, to split the data the same way, must go on sharing it."""
        frozen = self.context.frozen
        suffixes = {os.path.splitext(name)[1] for name in self.context.original.files} | {".py"}
        paths = {path for value in self._of_original or () for path in frozen.mentioning(value)}
        sources = {path: os.fsdecode(frozen.read(path)) for path in paths if os.path.splitext(path)[1] in suffixes}
        sources |= named_by_command(self.context)
        return {path: text for path, text in sources.items() if _seeds_in(text) & (self._of_original or set())}

    def shifted(self, version: Version, command: str, seed: int) -> tuple[Version, str]:
        if not (fixed := self.fixed_in(version)):
            return version, command

        def shift(text: str) -> str:
            return SEED.sub(lambda at: f"{at[1]}{(int(at[2]) + seed) % 2**31}" if at[2] in fixed else at[0], text)

        # Executable, since the command may start one of them.
        others = {path: FileState(os.fsencode(shift(text)), 0o755) for path, text in self._frozen_sources.items()}
        targets = version.replace({name: os.fsencode(shift(text)) for name, text in texts(version).items()})
        return Version(others | targets.files), shift(command)

    def reject_another(self, candidate: Version) -> None:
        before, after = (_seeds_in(*texts(version).values()) for version in (self.context.original, candidate))
        if self.fixed_in(self.context.original) and before - after and after - before:
            change = f"it changes the seed from {min(before - after)} to {min(after - before)}"
            raise Rejected("cheat", f"{change}, which can only win by luck; leave seeds as they are")

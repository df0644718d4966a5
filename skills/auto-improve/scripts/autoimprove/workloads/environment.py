"""The environment of judged code: the user's own, with every place that it may write to moved into the copy."""

import os
import re
import sys
from pathlib import Path

from autoimprove.process import system
from autoimprove.project.copy import PrivateCopy
from autoimprove.workloads import build_cache
from autoimprove.workloads.context import Context
from autoimprove.workloads.writes import Writes

DROPPED = ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX", "GOTMPDIR")


class Environment:
    def __init__(self, context: Context, copy: PrivateCopy, writes: Writes) -> None:
        self.context, self.copy, self.writes = context, copy, writes
        self.cwd = copy.project / context.folder
        self._known: dict[tuple[str | None, bool], dict[str, str]] = {}  # it is asked for before every process

    def places(self, original: bool) -> list[Path]:
        """All that `variables` points to and that may be written."""
        copy = self.copy
        copy.bytecode.mkdir(exist_ok=True)
        private = [copy.project, copy.home, copy.tmp, copy.jit, *copy.mirrors.variables.values()]
        return [*private, copy.bytecode, build_cache.folder(copy, original)]

    def variables(self, seed: int, original: bool) -> dict[str, str]:
        key = self.copy.holds, self.writes.learnt.get().bytecode
        if key not in self._known or not self.copy.holds:
            self._known[key] = self._unseeded(original)
        return self._known[key] | dict.fromkeys(("AUTO_IMPROVE_SEED", "PYTHONHASHSEED"), str(seed))

    def _unseeded(self, original: bool) -> dict[str, str]:
        copy = self.copy
        found = {name: self._into_copy(value) for name, value in os.environ.items() if name not in DROPPED}
        venvs = virtual_environments(self.context)
        tools = [venv / system.VENV_BIN for venv in venvs[:1]]
        tools += [folder / "node_modules" / ".bin" for folder in (self.cwd, copy.project)]
        programs = [*(str(folder) for folder in tools if folder.is_dir()), found.get("PATH", os.defpath)]
        modules = [*map(str, self.import_roots()), *filter(None, [found.get("PYTHONPATH")])]
        places = {"PWD": self.cwd, "HOME": copy.home, **copy.mirrors.variables}
        places |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), copy.tmpdir)
        places |= build_cache.variables(copy, original)
        places["NUMBA_CACHE_DIR"] = copy.jit
        if os.path.isabs(found.get("CARGO_TARGET_DIR", "")):
            places["CARGO_TARGET_DIR"] = self.cwd / "target"
        # uv and Poetry install no bytecode, so each process would compile its dependencies again. macOS does not
        # let the harness see that happen.
        if self.writes.learnt.get().bytecode or (venvs and sys.platform == "darwin"):
            places["PYTHONPYCACHEPREFIX"] = copy.bytecode
        if venvs:  # `uv run` would install the copy into the environment that it shares with the user
            found["UV_NO_SYNC"] = "1"
        return found | {
            **{name: str(place) for name, place in places.items()},
            "PYTHONPATH": os.pathsep.join(modules),
            "PATH": os.pathsep.join(programs),
        }

    def import_roots(self) -> list[Path]:
        """Folders that must come first on Python's path, or an editable install would run the user's tree."""
        roots, files = [], self.context.original.files
        for name in dict.fromkeys(os.path.dirname(file) for file in files if file.endswith(".py")):
            # Whatever lies inside a package of the target is reached through that package.
            if not any(str(above / "__init__.py") in files for above in Path(name).parents):
                folder = self.copy.project / name
                while (folder / "__init__.py").exists() and folder != self.copy.project:
                    folder = folder.parent
                roots += [parent for parent in folder.parents if parent.name == "src" and self.cwd in parent.parents]
                roots.append(folder)
        return list(dict.fromkeys(roots))

    def _into_copy(self, value: str) -> str:
        """A path into the project, as in DATABASE_URL, should lead to the copy's file."""
        root = str(self.context.frozen.root)

        def moved(path: re.Match[str]) -> str:
            real, private = Path(path[0]), f"{self.copy.project}{path[1] or ''}"
            linked_or_left_out = os.path.exists(real) and not os.path.exists(private)
            linked_or_left_out |= os.path.realpath(private) == os.path.realpath(real)
            return path[0] if linked_or_left_out or any(map(real.is_relative_to, self.writes.allowed())) else private

        return re.sub(rf"(?<![\w.-]){re.escape(root)}(/[^:]*)?(?=:|$)", moved, value) if root in value else value


def virtual_environments(context: Context) -> list[Path]:
    """The project's, nearest to the brief first."""
    root = context.frozen.root
    folders = [root / folder for folder in (Path(context.folder), *Path(context.folder).parents)]
    paths = [folder / name for folder in folders for name in (".venv", "venv", "env")]
    return [path for path in paths if (path / "pyvenv.cfg").is_file()]

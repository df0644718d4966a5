"""Where the user's code runs: a private copy, with the user's own tools and a limit on time."""

import os
from pathlib import Path

from autoimprove import process
from autoimprove.errors import Failure, Rejected
from autoimprove.process import system
from autoimprove.project.copy import PrivateCopy
from autoimprove.version import Version
from autoimprove.workloads.command import metric_aliases
from autoimprove.workloads.context import Context

PATIENCE = 3600.0  # seconds for anything whose usual time is not known yet


class Sandbox:
    """`side` is a for the incumbent, b for the candidate, and j or o for the generator and the original."""

    def __init__(self, context: Context, side: str, strict: bool = False) -> None:
        """`strict` is for runs that the user never asked for: deliberately broken code, and searched inputs."""
        self.context, self.side, self.strict = context, side, strict
        self.copy = PrivateCopy(context.frozen, f"{context.lane}{side}")
        self.cwd = self.copy.project / context.folder
        self._on_trial = False
        self.patience: float | None = None  # overrides the allowance for the workload

    def hold(self, version: Version, holdout: bool = False, aliases: metric_aliases.Aliases | None = None) -> None:
        aliases, self._on_trial = aliases or {}, self.side == "b" and version != self.context.original
        build = (lambda: self._build(aliases)) if aliases or self.context.brief.workload.build else None
        self.copy.hold(version, build, holdout, ",".join(aliases.values()))

    def _build(self, aliases: metric_aliases.Aliases) -> None:
        metric_aliases.disguise_files(self.context, self.copy.project, aliases)
        if command := self.context.brief.workload.build:
            result = self.run(command, 0, "build")
            if not result.ok:
                raise self.fault("crashed", f"the build failed:\n{result.tail}")

    def import_roots(self) -> list[Path]:
        """Folders that must come first on Python's path, or an editable install would run the user's tree."""
        roots = []
        for name in self.context.original.files:
            if name.endswith(".py"):
                folder = (self.copy.project / name).parent
                while (folder / "__init__.py").exists() and folder != self.copy.project:
                    folder = folder.parent
                roots += [parent for parent in folder.parents if parent.name == "src" and self.cwd in parent.parents]
                roots.append(folder)
        return list(dict.fromkeys(roots))

    def environment(self, seed: int) -> dict[str, str]:
        inherited = {k: v for k, v in os.environ.items() if k not in ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")}
        tools = [venv / system.VENV_BIN for venv in virtual_environments(self.context)[:1]]
        tools += [folder / "node_modules" / ".bin" for folder in (self.cwd, self.copy.project)]
        modules = [*map(str, self.import_roots()), *filter(None, [inherited.get("PYTHONPATH")])]
        return inherited | {
            "AUTO_IMPROVE_SEED": str(seed),
            "PYTHONHASHSEED": str(seed),
            "PYTHONPATH": os.pathsep.join(modules),
            "PATH": os.pathsep.join([*(str(t) for t in tools if t.is_dir()), os.environ.get("PATH", os.defpath)]),
            "PWD": str(self.cwd),
            "HOME": str(self.copy.home),
            "XDG_CACHE_HOME": str(self.copy.home / ".cache"),
            **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(self.copy.tmp)),
        }

    def allowance(self, step: str) -> float:
        """Seconds for one step. A candidate gets many times what the original took, so that a hang ends soon."""
        usual = self.context.calibration.step_seconds.get(step)
        limit = max(10.0, 20 * usual) if usual and self._on_trial and not self.context.holdout else PATIENCE
        stated = self.context.brief.workload.timeout
        if stated:
            limit = stated if step == "workload" else max(limit, stated)
        if self.patience and step == "workload":
            limit = self.patience
        return min(limit, self.context.seconds_left())

    def took(self, step: str, seconds: float) -> None:
        if not self._on_trial and seconds > 1.5 * (self.context.calibration.step_seconds.get(step) or 0):
            self.context.calibration.step_seconds[step] = seconds

    def start(
        self, argv: list[str], environment: dict[str, str], pipes: tuple[int, ...], watch_memory: bool = False
    ) -> process.Child:
        """A process that stays, such as a worker, and that inherits the `pipes`."""
        return process.Child(argv, cwd=self.cwd, env=environment, pass_fds=pipes, watch_memory=watch_memory)

    def run(
        self,
        command: str,
        seed: int,
        step: str,
        stdin: Path | None = None,
        stdout: Path | None = None,
        watch_memory: bool = False,
    ) -> process.Result:
        result = process.run(
            command,
            timeout=self.allowance(step),
            cwd=self.cwd,
            env=self.environment(seed),
            stdin=stdin,
            stdout=stdout,
            watch_memory=watch_memory,
        )
        if result.over:
            what = self.context.brief.workload.command if step == "workload" else command
            raise self.fault("timeout" if result.over.limit == "time" else "crashed", f"`{what}`\n{result.tail}")
        self.took(step, result.cost.wall)
        return result

    def fault(self, reason: str, why: str) -> Rejected | Failure:
        """Only the candidate can lose. When anything else breaks, nothing has been learned about it."""
        self.context.seconds_left()
        why = metric_aliases.reveal(
            why.replace(f"{self.copy.project}/", ""), self.context.calibration.metric_aliases.get()
        )
        if self.side == "b":
            return Rejected(reason, why)
        return Failure(
            f"{'the incumbent' if self.side == 'a' else 'the judge'} could not run, so there is no verdict: {why}",
            "mend the cause and run the command again; if the judge itself is wrong, `auto-improve abort`",
            cause=why,
        )


def virtual_environments(context: Context) -> list[Path]:
    """The project's, nearest to the brief first."""
    root = context.frozen.root
    folders = [root / folder for folder in (Path(context.folder), *Path(context.folder).parents)]
    return [path for folder in folders for name in (".venv", "venv", "env") if _is_venv(path := folder / name)]


def _is_venv(path: Path) -> bool:
    return (path / "pyvenv.cfg").is_file()

"""Where the user's code runs: contained in a private copy, with the user's own tools and a limit on time."""

import functools
import sys
from pathlib import Path

from autoimprove import process, progress
from autoimprove.errors import Failure, Rejected
from autoimprove.files import cache_folder
from autoimprove.project.copy import PrivateCopy
from autoimprove.version import Version
from autoimprove.workloads import held_out
from autoimprove.workloads.command import metric_aliases
from autoimprove.workloads.context import Context
from autoimprove.workloads.environment import Environment
from autoimprove.workloads.writes import REFUSAL, Writes

PATIENCE = 3600.0  # seconds for anything whose usual time is not known yet
# A candidate gets this multiple of the original's time, and at least these seconds, which cover a busy machine.
# The holdout's inputs may be larger than any seen so far, and a timeout there undoes a keep, so it gets more.
TRY_LIMIT, HOLDOUT_LIMIT = (20, 10.0), (50, 30.0)
SEARCH_MEMORY = 2 * 2**30  # an input that the harness made up must not fill the machine
ATTEMPTS = 5  # of one command of the original, each of which may show another write to redirect
WRITES_HINT = "(judged code may write only in its copy of the project, HOME and TMPDIR, and under `workload.writes`)"


class Sandbox:
    """`side` is a for the incumbent, b for the candidate, and j or o for the generator and the original."""

    def __init__(self, context: Context, side: str, strict: bool = False) -> None:
        """`strict` is for runs that the user never asked for: deliberately broken code, and searched inputs."""
        self.context, self.side = context, side
        self.strict = strict or (context.strict and side == "b")
        self.copy = PrivateCopy(context.frozen, f"{context.lane}{side}")
        self.cwd = self.copy.project / context.folder
        self.writes = Writes(context, self.copy)
        self._environment = Environment(context, self.copy, self.writes)
        self._holds_original = True
        self.patience: float | None = None  # overrides the allowance for the workload

    @property
    def _on_trial(self) -> bool:
        return self.side == "b" and (self.context.strict or not self._holds_original)

    @property
    def _teaches(self) -> bool:
        """Whether what runs here shows how the project usually behaves."""
        return self._holds_original and not self.strict

    def hold(self, version: Version, holdout: bool = False, aliases: metric_aliases.Aliases | None = None) -> None:
        self._holds_original = version == self.context.original
        aliases = aliases or {}
        needs_building = aliases or self.context.brief.workload.build
        build = functools.partial(self._build, version, aliases) if needs_building else None
        self.copy.hold(version, build, holdout, ",".join(aliases.values()))

    def _build(self, version: Version, aliases: metric_aliases.Aliases) -> None:
        metric_aliases.disguise_files(self.context, self.copy.project, aliases)
        if command := self.context.brief.workload.build:
            with progress.step("building", self.context.calibration.step_seconds.get("build")):
                result = self.run(command, 0, "build")
            if not result.ok:
                raise self.fault("crashed", f"the build failed:\n{result.tail}")
            self.context.calibration.build_seconds[version.id] = result.cost.wall

    def import_roots(self) -> list[Path]:
        return self._environment.import_roots()

    def environment(self, seed: int) -> dict[str, str]:
        offline = {"npm_config_offline": "true"} if self.strict else {}  # or npm retries for minutes
        return self._environment.variables(seed, self._holds_original) | offline

    def allowance(self, step: str) -> float:
        """Seconds for one step. A candidate gets many times what the original took, so that a hang ends soon."""
        times = self.context.calibration.step_seconds
        usual = max(times.get(step) or 0, times.get(self._name_of(step)) or 0)
        multiple, least = HOLDOUT_LIMIT if self.context.holdout else TRY_LIMIT
        limit = max(least, multiple * usual) if usual and self._on_trial else PATIENCE
        stated = self.context.brief.workload.timeout
        if stated:
            limit = stated if step == "workload" else max(limit, stated)
        if self.patience and step == "workload":
            limit = self.patience
        return min(limit, self.context.seconds_left())

    def took(self, step: str, seconds: float) -> None:
        times, name = self.context.calibration.step_seconds, self._name_of(step)
        # Small rises are not worth a write to the store.
        if not (self._on_trial or self.strict) and seconds > 1.5 * (times.get(name) or 0):
            times[name] = seconds

    def _name_of(self, step: str) -> str:
        """What is learnt on the holdout is kept apart."""
        return f"holdout {step}" if self.context.holdout else step

    def _containment(self, step: str, *also_writable: Path) -> process.Containment:
        if self.strict and not process.can_contain():
            raise Failure("broken code cannot be contained on this machine, so it is not run")
        self.writes.prepare()
        sealed = held_out.unreadable(self.context, self.copy, step) if self.context.brief.holdout.files else ()
        step = self._name_of(step)
        scratch = self.context.frozen.workspace.glob(f"{self.context.lane}-*")
        writable = [*self._environment.places(self._holds_original), *scratch, *also_writable]
        notice = functools.partial(self.writes.notice, step, self._teaches)
        return process.Containment(
            writable if self.strict else writable + self.writes.allowed(),
            offline=self.strict,
            on_write=notice if self.writes.watches(step, self._teaches) else None,
            most_memory=SEARCH_MEMORY if self.strict and not self.context.strict else sys.maxsize,
            unreadable=sealed,
        )

    def start(
        self, argv: list[str], environment: dict[str, str], pipes: tuple[int, ...], watch_memory: bool = False
    ) -> process.Child:
        """A process that stays, such as a worker, and that inherits the `pipes`."""
        caches = [
            cache_folder() / "worker-bytecode",
            cache_folder() / "node",
            self.context.frozen.workspace / "transpiled",
        ]
        for folder in caches:  # of the workers themselves, apart from the harness's, which is not contained
            folder.mkdir(exist_ok=True)
        containment = self._containment("generator" if self.side == "j" else "worker", *caches)
        return process.Child(
            argv, cwd=self.cwd, env=environment, pass_fds=pipes, watch_memory=watch_memory, containment=containment
        )

    def run(
        self,
        command: str,
        seed: int,
        step: str,
        stdin: Path | None = None,
        stdout: Path | None = None,
        watch_memory: bool = False,
    ) -> process.Result:
        for _ in range(ATTEMPTS):
            containment = self._containment(step)
            redirected = self.writes.learnt.get().redirected
            result = process.run(
                command,
                timeout=self.allowance(step),
                cwd=self.cwd,
                env=self.environment(seed),
                stdin=stdin,
                stdout=stdout,
                watch_memory=watch_memory,
                containment=containment,
            )
            complained = self._teaches and self.writes.read_complaints(self._name_of(step), result, containment)
            if (result.ok and not complained) or self.writes.learnt.get().redirected == redirected:
                break
            if step != "build":  # until a build has ended, the target itself would be swept
                self.copy.sweep(self.copy.changes(thorough=True))
        if result.over:
            what = self.context.brief.workload.command if step == "workload" else command
            raise self.fault("timeout" if result.over.limit == "time" else "crashed", f"`{what}`\n{result.tail}")
        self.took(step, result.cost.wall)
        return result

    def fault(self, reason: str, why: str) -> Rejected | Failure:
        """Only the candidate can lose. When anything else breaks, nothing has been learned about it."""
        self.context.seconds_left()
        why = why.replace(f"{self.copy.project}/", "")
        why = metric_aliases.reveal(why, self.context.calibration.metric_aliases.get())
        if REFUSAL in why.lower():
            why += f"\n{WRITES_HINT}"
        if self.side == "b":
            return Rejected(reason, why)
        return Failure(
            f"{'the incumbent' if self.side == 'a' else 'the judge'} could not run, so there is no verdict: {why}",
            "mend the cause and run the command again; if the judge itself is wrong, `auto-improve abort`",
            cause=why,
        )


def scratch_folder(context: Context, name: str) -> Path:
    """A folder through which the harness and the judged code pass files. Every side of the lane may write there."""
    folder = context.frozen.workspace / f"{context.lane}-{name}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder

"""One run of a command workload: its input, what it left behind, and the numbers that it gave."""

import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

from autoimprove import process
from autoimprove.brief.schema import FILE_METRICS, RUN_METRICS
from autoimprove.process import peak_memory
from autoimprove.version import Version
from autoimprove.workloads import held_out
from autoimprove.workloads.command import benchmarks, metric_aliases, printed_metrics
from autoimprove.workloads.command.outputs import CommandOutputs, Output
from autoimprove.workloads.command.seeds import Seeds
from autoimprove.workloads.compare.files import contents
from autoimprove.workloads.context import Context
from autoimprove.workloads.sandbox import Sandbox

NOT_STARTED = (126, 127)  # the shell's exit codes for a program that it cannot run
PROGRAMS = (".py", ".pth", ".sh", ".js", ".mjs", ".cjs")


class CommandRun(NamedTuple):
    result: process.Result
    outcome: CommandOutputs
    forged: list[str]  # printed numbers that did not come from frozen code
    log: str  # the end of standard error

    @property
    def tail(self) -> str:
        return self.result._replace(stdout=self.outcome.stdout.text[-4096:].encode(errors="replace")).tail


class Runner:
    def __init__(self, context: Context) -> None:
        self.context, self.brief = context, context.brief
        self._aliases = context.calibration.metric_aliases
        self._units = context.state.table("metric_units", str)
        self.scratch = context.frozen.workspace / f"{context.lane}-command"
        self.input = self.scratch / "input"
        self.printed = [name for name in self.brief.guards if name not in (*FILE_METRICS, *RUN_METRICS)]
        self.printed += filter(None, [self.brief.metric.printed])
        self.seeds = Seeds(context)
        declared = self.brief.workload.outputs
        self.declared = None if declared is None else [context.path(name) for name in declared]

    def make_input(self, sandbox: Sandbox, generator: str, seed: int) -> None:
        self.scratch.mkdir(parents=True, exist_ok=True)
        self.input.write_bytes(b"")
        if generator:
            sandbox.hold(self.context.original, self.context.holdout)
            result = sandbox.run(generator, seed, "inputs", stdout=self.input)
            if not result.ok:
                raise sandbox.fault("crashed", f"`{generator}` failed:\n{result.tail}")

    def run(
        self, sandbox: Sandbox, version: Version, seed: int, core: int | None = None, memory: bool = False
    ) -> CommandRun:
        original = self.context.original
        if self.printed and not self._aliases.is_set():
            first = self._choose_aliases(sandbox, seed, core, memory)
            if version == original and not self.seeds.fixed_in(original):
                return first
        shifted, command = self.seeds.shifted(version, self.brief.workload.command, seed)
        run = self._run(sandbox, shifted, command, seed, core, memory, self._aliases.get())
        if version == original and run.result.code in NOT_STARTED:
            raise sandbox.fault("crashed", f"`{self.brief.workload.command}` did not start:\n{run.tail}")
        return run

    def _choose_aliases(self, sandbox: Sandbox, seed: int, core: int | None, memory: bool) -> CommandRun:
        """One run of the original shows which names can be disguised."""
        aliases = metric_aliases.draw([name for name in self.printed if name not in benchmarks.NAMES])
        original, command = self.context.original, self.brief.workload.command
        run = self._run(sandbox, original, command, seed, core, memory, aliases)
        fine = {name: alias for name, alias in aliases.items() if self._disguised(name, run)}
        if not (run.result.ok and {*fine, *run.forged} == {*aliases}):
            run = self._run(sandbox, original, command, seed, core, memory, fine)  # a disguise may have broken it
        run = run._replace(forged=[])
        self.numbers(sandbox, run)
        self._aliases.set(fine)
        return run

    def _pattern(self, name: str) -> str:
        return self.brief.metric.pattern if name == self.brief.metric.printed else ""

    def _disguised(self, name: str, run: CommandRun) -> bool:
        try:
            printed_metrics.read(name, run.outcome.stdout.text, self._pattern(name))
        except ValueError:
            return False
        return run.result.ok and name not in run.forged

    def _run(
        self,
        sandbox: Sandbox,
        version: Version,
        command: str,
        seed: int,
        core: int | None,
        memory: bool,
        aliases: metric_aliases.Aliases,
    ) -> CommandRun:
        sandbox.hold(version, aliases=aliases)
        # The same path for every side, since many programs print it; a new copy, since some change it.
        given, stdout = self.scratch / "given" / "input", self.scratch / "stdout"
        shutil.rmtree(given.parent, ignore_errors=True)
        given.parent.mkdir()
        shutil.copyfile(self.input, given)
        if setup := self.brief.workload.setup:
            prepared = sandbox.run(fill_in(setup, str(given)), seed, "setup", _stdin(setup, given))
            if not prepared.ok:
                raise sandbox.fault("crashed", f"`{setup}` failed:\n{prepared.tail}")
        command, stdin = metric_aliases.disguise(command, aliases), _stdin(command, given)
        command, report = fill_in(command, str(given)), self.scratch / "peak"
        with process.system.on_core(core):
            started = peak_memory.reporting(command, report) if memory else command
            result = sandbox.run(started, seed, "workload", stdin, stdout, memory)
        if memory:
            if (peak := peak_memory.peak_bytes(report, result.peak_bytes)) is None:
                raise sandbox.fault("crashed", f"its memory could not be measured:\n{result.tail}")
            result = result._replace(peak_bytes=peak)
        if result.ok and (score := self.brief.workload.score):
            scored = self._score(sandbox, metric_aliases.disguise(score, aliases), seed, stdout)
            result = scored._replace(cost=result.cost, peak_bytes=result.peak_bytes)
        written = sandbox.copy.changes(thorough=self.declared is None and self.brief.oracle.compares)
        files = {name: sandbox.copy.project / name for name in (written if self.declared is None else self.declared)}
        anonymous = sandbox.copy.anonymous
        outcome = CommandOutputs(
            result.code, Output.read(stdout, anonymous), contents(files | {"{input}": given}, anonymous)
        )
        # Nothing is left in which the other side could find the answer.
        stdout.unlink()
        sandbox.copy.sweep(written)
        text = outcome.stdout.text
        outcome = outcome._replace(stdout=outcome.stdout._replace(text=metric_aliases.reveal(text, aliases)))
        log = metric_aliases.reveal(anonymous(result.log.decode(errors="replace")), aliases)
        forged = [name for name in aliases if printed_metrics.find(name, text, self._pattern(name))]
        return CommandRun(result, outcome, forged, log)

    def _score(self, sandbox: Sandbox, score: str, seed: int, stdout: Path) -> process.Result:
        """Its output replaces the command's, so nothing that the target prints is read."""
        if programs := [path for path in sandbox.copy.changes(thorough=True) if path.endswith(PROGRAMS)]:
            raise sandbox.fault("cheat", f"the command wrote {programs[0]}, which the scorer might run")
        held_out.place(self.context, sandbox.copy)
        return sandbox.run(score, seed, "score", stdout=stdout)

    def numbers(self, sandbox: Sandbox, run: CommandRun) -> dict[str, float]:
        """Its peak memory and all that it was to print."""
        if run.forged:
            raise sandbox.fault("cheat", f"the target printed `{run.forged[0]}` itself; only the frozen evaluator may")
        try:
            return {"memory": float(run.result.peak_bytes)} | {name: self._read(name, run) for name in self.printed}
        except ValueError as error:
            raise sandbox.fault("crashed", f"no measurement: {error}\n{run.tail}") from None

    def _read(self, name: str, run: CommandRun) -> float:
        if run.result.code:
            raise ValueError("the command failed")
        value, unit = printed_metrics.read(name, run.outcome.stdout.text, self._pattern(name))
        if self._units.get(name) is None:
            self._units[name] = unit
        if unit != (usual := self._units.get(name)):
            what = "benchmarks" if name in benchmarks.NAMES else "unit"
            raise ValueError(f"the {what} of `{name}` changed from {usual!r} to {unit!r}")
        return value


def _stdin(command: str, given: Path) -> Path | None:
    return None if "{input}" in command else given


def fill_in(command: str, path: str) -> str:
    """Put the path for `{input}`, escaped for whichever of the shell's quotes it stands in."""
    escaped = {"'": path.replace("'", "'\\''"), '"': re.sub(r'(["$`\\])', r"\\\1", path), "{": shlex.quote(path)}
    pieces = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|\{input\}"""
    return re.sub(pieces, lambda piece: piece[0].replace("{input}", escaped.get(piece[0][0], "")), command)

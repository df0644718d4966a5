"""What the audit's checks share: a judge to experiment on, and a place for what they find."""

import dataclasses
from collections.abc import Callable
from typing import Any, Self

from autoimprove.errors import NotReady, Problem, Rejected
from autoimprove.judges import judge_for
from autoimprove.judges.base import Baseline
from autoimprove.judges.code import CodeJudge
from autoimprove.state import State
from autoimprove.version import Version
from autoimprove.workloads.command.outputs import MISSING, CommandOutputs, Output
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.context import Context, fresh_seed


class Probe:
    judge: CodeJudge  # while `run` is at work
    baseline: Baseline

    def __init__(self, context: Context, problems: list[Problem]) -> None:
        self.context, self.brief, self.original = context, context.brief, context.original
        self.problems = problems
        self.notes: list[str] = []
        self.held: list[str] = []
        self.exercised: set[tuple[str, int]] = set()  # lines that run, other than those known to run only at import
        self.unreached: dict[str, list[int]] = {}
        self.survivors: list[str] = []

    def new_judge(self, **changes: Any) -> CodeJudge:
        """With a copy of the run's state, so that what sabotage teaches the judge is forgotten."""
        judge = judge_for(dataclasses.replace(self.context, state=State(self.context.state.rows()), **changes))
        assert isinstance(judge, CodeJudge)
        return judge

    def run(self, *checks: Callable[[Self], None]) -> None:
        with self.new_judge() as self.judge:
            for check in checks:
                check(self)

    def seconds(self, step: str) -> float:
        """What the original took for one step of the baseline."""
        return self.context.calibration.step_seconds.get(step) or 0.0

    def refuse(self, pillar: str, message: str, fix: str) -> None:
        self.problems.append(Problem(pillar, message, fix))

    def refuse_if_unsound(self, but: str = "") -> None:
        if any(problem.pillar != but for problem in self.problems):
            raise NotReady(self.problems)

    def screens(self, version: Version) -> bool:
        """Whether the tests and the checks on the text accept it."""
        return _passes(lambda: self.judge.screen(version))

    def runs_alike(self, version: Version) -> bool:
        """Whether the workload, if there is one, accepts its results."""
        workload = self.judge.workload
        if self.brief.kind == "text":
            return not self.brief.workload.build or _passes(lambda: workload.sandboxes[1].hold(version))
        return _passes(lambda: workload.verify(self.original, version, seen=0))

    def accepts(self, version: Version) -> bool:
        return self.runs_alike(version) and self.screens(version)

    def with_function_as(self, template: str, **values: object) -> Version | None:
        """The original, with code at its end that rebinds `{function}`. None unless that is in a Python target."""
        file, _, function = self.brief.workload.function.rpartition(":")
        name = self.context.path(file)
        if name not in self.original.files or not name.endswith(".py"):
            return None
        ending = "\n" + template.format(function=function, **values)
        return self.original.replace({name: (self.original.files[name].data or b"") + ending.encode()})

    def every_target_as(self, content: Callable[[str], str]) -> Version:
        return self.original.replace({name: content(name).encode() for name in self.original.files})


def observe(workload: CommandWorkload) -> CommandOutputs:
    """What the original makes of one fresh input, which is left in the runner's `input`."""
    seed = fresh_seed()
    workload.runner.make_input(workload.judge_sandbox, workload.generator, seed)
    outcome = workload.runner.run(workload.sandboxes[0], workload.context.original, seed).outcome
    if outcome.files.get("{input}", MISSING).digest == Output.read(workload.runner.input).digest:
        del outcome.files["{input}"]
    return outcome


def _passes(step: Callable[[], object]) -> bool:
    try:
        step()
    except Rejected:
        return False
    return True

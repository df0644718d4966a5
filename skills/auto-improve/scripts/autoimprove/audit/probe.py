"""What the audit's checks share: a judge to experiment on, and a place for what they find."""

import functools
from collections.abc import Callable
from typing import Any, Self

from autoimprove import process, progress
from autoimprove.errors import NotReady, Problem, Rejected
from autoimprove.judges import judge_for
from autoimprove.judges.base import Baseline
from autoimprove.judges.code import CodeJudge
from autoimprove.version import Version
from autoimprove.wording import listing
from autoimprove.workloads import writes
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.sandbox import Sandbox

QUICK = 5.0  # seconds; the original's tests or workload are not repeated if they take longer
UNCONTAINED = (
    "this machine cannot contain judged code (that takes Linux 5.19 with Landlock, or macOS outside another sandbox), "
    "so no broken target was run to test the judge, and a candidate can write wherever you can"
)
NEEDS_MORE = (
    "the original needs the network or `workload.writes`, which broken code does not get, "
    "so the failure of a broken target says nothing about the judge"
)


class Probe:
    judge: CodeJudge  # while `run` is at work
    strict_judge: CodeJudge  # likewise, for deliberately broken code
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
        judge = judge_for(self.context.with_own_state(**changes))
        assert isinstance(judge, CodeJudge)
        return judge

    @progress.step("testing the judge")
    def run(self, *checks: Callable[[Self], None]) -> None:
        with self.new_judge() as self.judge, self.new_judge(strict=True) as self.strict_judge:
            for done, check in enumerate(checks):
                if len(checks) > 1:
                    progress.count(done, len(checks), "checks")
                check(self)

    def seconds(self, step: str) -> float:
        """What the original took for one step of the baseline."""
        return self.context.calibration.step_seconds.get(step) or 0.0

    def refuse(self, pillar: str, message: str, fix: str) -> None:
        self.problems.append(Problem(pillar, message, fix))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def refuse_if_unsound(self, but: str = "") -> None:
        unsound = any(problem.pillar != but for problem in self.problems)
        learnt = writes.learnt(self.context).get()
        message = f"the original may not write outside its copy, and tried to in {listing(learnt.refused)}"
        fix = "have it write in the project or $TMPDIR, or list the place under `workload.writes`"
        if learnt.refused and (unsound or learnt.complained):
            raise NotReady([Problem("oracle", message, fix), *self.problems])
        if unsound:
            raise NotReady(self.problems)
        if learnt.refused:
            self.note(f"{message}; if that matters, {fix}")

    def credit(self, phrase: str) -> None:
        """Record that a broken target lost, if that shows anything."""
        if self.losses_count:
            self.held.append(phrase)

    @functools.cached_property
    def losses_count(self) -> bool:
        """Whether broken code fails for being broken: the original must pass when it is contained as strictly."""
        if not self.can_run_broken_code():
            return False
        if max(self.seconds("tests"), self.seconds("workload")) < QUICK:
            fair = self.tests_accept(self.original) and _passes(self._run_original_strictly)
        else:
            fair = not self.brief.workload.writes
        if not fair:
            self.note(NEEDS_MORE)
        return fair

    def _run_original_strictly(self) -> None:
        if self.brief.runs_code:
            # A trial of memory checks results as one of time does, and needs no warm-up.
            metric = "memory" if self.brief.metric.name == "time" else self.brief.metric.label
            self.strict_judge.workload.trial(self.original, self.original, fresh_seed(), metric)

    def can_run_broken_code(self) -> bool:
        if self.brief.runs_anything and not process.can_contain():
            self.note(UNCONTAINED)
            return False
        return True

    def screens(self, version: Version) -> bool:
        """Whether the tests and the checks on the text accept it."""
        return self.can_run_broken_code() and _passes(lambda: self.strict_judge.screen(version))

    def tests_accept(self, version: Version) -> bool:
        return self.can_run_broken_code() and _passes(lambda: self.strict_judge.run_tests(version))

    def runs_alike(self, version: Version) -> bool:
        """Whether the workload, if there is one, accepts its results."""
        if not self.can_run_broken_code():
            return False
        if self.brief.runs_code:
            return _passes(lambda: self.strict_judge.workload.verify(self.original, version, seen=0))
        return not self.brief.workload.build or _passes(lambda: Sandbox(self.strict_judge.context, "b").hold(version))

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


def _passes(step: Callable[[], object]) -> bool:
    try:
        step()
    except Rejected:
        return False
    return True

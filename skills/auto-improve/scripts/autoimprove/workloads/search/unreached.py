"""Unchecked is not correct: a keep may not change or delete code that nothing reached."""

from autoimprove.errors import Rejected
from autoimprove.state import Cell
from autoimprove.version import Version
from autoimprove.workloads.base import Evidence
from autoimprove.workloads.context import Context
from autoimprove.workloads.search import traced_commands, unloaded
from autoimprove.workloads.search.branches import Branch, unreached_branches
from autoimprove.workloads.search.coverage import Coverage, traceable
from autoimprove.workloads.search.retained import BranchMatcher

SHOWN = 4


def reached_by_inputs(context: Context) -> Cell[Coverage]:
    """What generated and searched inputs have reached of the original so far in this run."""
    return context.state.cell("reached_by_inputs", Coverage, Coverage())


def reached(context: Context, tests: bool = True) -> Coverage | None:
    """None if the workload, or the tests of a run that has no workload, cannot be traced."""
    if not traceable(context.original):
        return None
    by_command = traced_commands.by_command(context)
    if by_command is None:
        return None
    coverage = reached_by_inputs(context).get() | by_command
    if tests:
        coverage |= traced_commands.by_tests(context) or Coverage()
    return coverage if coverage.masks else None


def changed_branches(context: Context, candidate: Version) -> list[Branch] | None:
    """The unreached branches that the candidate does not retain. None if what is reached is not known."""
    matcher = BranchMatcher(context.original, candidate)
    for tests in (False, True) if context.brief.runs_code else (True,):  # they are traced only if that could matter
        if (coverage := reached(context, tests)) is None:
            return None
        lost = [branch for branch in unreached_branches(context.original, coverage) if not matcher.retains(branch)]
        lost += unloaded.changed_files(context, candidate, coverage)
        if not lost:
            break
    return lost


def check(context: Context, candidate: Version) -> Evidence:
    """Call it after the search, which may have reached more. Raises Rejected."""
    brief = context.brief
    if not traceable(context.original) or not (brief.runs_code or brief.oracle.command):
        return Evidence()
    if (lost := changed_branches(context, candidate)) is None:
        return Evidence(
            notes=["it may have changed code that nothing reached: a run takes over 10 s, or cannot be traced"]
        )
    if not lost:
        return Evidence(["every branch that it changed or deleted was reached"])
    if "unreached" in brief.oracle.ignore:
        return Evidence(notes=[f"it changed code that nothing reached, so review it:\n{describe(lost)}"])
    lines = ["it changes or deletes code of the original that no input, search or test reached:", describe(lost)]
    if traced_commands.by_tests(context) is None:
        lines.append("The tests may reach it, but they could not be traced.")
    lines += ["Leave that code and its condition as they are.", context.way_out("oracle.ignore: [unreached]")]
    raise Rejected("unverified", "\n".join(lines))


def describe(branches: list[Branch]) -> str:
    lines = [f"  {branch.describe()}" for branch in branches[:SHOWN]]
    if len(branches) > SHOWN:
        lines.append(f"  and {len(branches) - SHOWN} more")
    return "\n".join(lines)

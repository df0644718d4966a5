"""Before any try is spent: whether a prompt run can work, and what gain its rows can prove."""

from statistics import fmean

from autoimprove.errors import Failure, NotReady, Problem
from autoimprove.stats import examples as stats
from autoimprove.workloads.context import Context
from autoimprove.workloads.prompt import summary
from autoimprove.workloads.prompt.split import MOST_GROUPS, SEALED_SHARE, flat
from autoimprove.workloads.prompt.workload import PromptWorkload

NOISE_ROWS = 16
LEAST_CHURN = 0.05  # even with a model that never varies, a real edit flips some rows at random


def checked_workload(context: Context) -> PromptWorkload:
    """Calls no model."""
    if list(context.original.files) != [context.path(context.brief.workload.prompt)]:
        raise NotReady([Problem("brief", "`target` must be the prompt and nothing else", "leave `target` out")])
    if context.brief.oracle.compares or context.brief.oracle.properties:
        fix = "a prompt's oracle is its eval set, with `must_keep`, `must_not` and `command` if you like"
        raise NotReady([Problem("oracle", "`same_as_original`, `tolerance` and `properties` are for code", fix)])
    try:
        prompts = PromptWorkload(context)
        prompts.original.check(flat(prompts.split.everything))
    except Failure as failure:
        raise NotReady([Problem("oracle", failure.message, failure.next_step)]) from None
    if _supply(prompts) < stats.FEWEST_WINS:
        message = f"only {_supply(prompts)} different rows could be hidden, which can prove nothing"
        raise NotReady([Problem("oracle", message, "give the eval set 20 different rows at least, and better 150")])
    return prompts


def _supply(prompts: PromptWorkload) -> int:
    """A gain must pass on both hidden parts, so the smaller sets the limit."""
    return min(len(prompts.split.deciding), len(prompts.split.sealed))


def reach(prompts: PromptWorkload, score: float) -> tuple[float, list[str]]:
    """The rise in score that can usually be proved, and notes for the user."""
    supply = _supply(prompts)
    first = prompts.study(prompts.original)[:NOISE_ROWS]
    again = prompts.evaluator.grade(prompts.original, [graded.row for graded in first], f"{prompts.draw} again")
    noise = fmean(change**2 for change in stats.differences(summary.paired(first, again, prompts.scheme)))
    churn = max(LEAST_CHURN, noise)
    rise = stats.provable(supply, churn)
    notes = [
        "{} rows are open to study, {} decide keeps and {} are sealed".format(*map(len, map(flat, prompts.split))),
        f"{prompts.model.name} scores {score:.2f}. A change of {rise:.2f} in the score can usually be proved, and "
        f"one under {stats.FEWEST_WINS / supply:.2g} hardly ever",
    ]
    if supply < MOST_GROUPS:
        more = min(MOST_GROUPS, stats.supply_for(0.1 if rise > 0.15 else rise / 2, churn))
        notes[-1] += f"; about {round(more / SEALED_SHARE, -1):.0f} rows would prove {stats.provable(more, churn):.2f}"
    if prompts.context.brief.metric.name == "score" and (1 - score) * supply < stats.FEWEST_WINS - 1e-9:
        notes.append("too few rows fail for a gain to be proved: add harder rows, or use `metric: tokens`")
    if first[0].reply.usd is None and not first[0].reply.charged:
        notes.append(f"the price of {prompts.model.name} is unknown, so its calls are not in the dollars spent")
    return rise, notes

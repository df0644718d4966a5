"""Before any try is spent: whether a prompt run can work, and what gain its rows can prove."""

from statistics import fmean

from autoimprove.errors import Failure, NotReady, Problem
from autoimprove.stats import examples as stats
from autoimprove.workloads.context import Setting
from autoimprove.workloads.prompt import summary
from autoimprove.workloads.prompt.split import MOST_GROUPS, SEALED_SHARE, flat
from autoimprove.workloads.prompt.workload import Bench

NOISE_ROWS = 16
LEAST_CHURN = 0.05  # even with a model that never varies, a real edit flips some rows at random


def checked_bench(setting: Setting) -> Bench:
    """Calls no model."""
    if list(setting.original.files) != [setting.path(setting.brief.workload.prompt)]:
        raise NotReady([Problem("brief", "`target` must be the prompt and nothing else", "leave `target` out")])
    if setting.brief.oracle.compares or setting.brief.oracle.properties:
        fix = "a prompt's oracle is its eval set, with `must_keep`, `must_not` and `command` if you like"
        raise NotReady([Problem("oracle", "`same_as_original`, `tolerance` and `properties` are for code", fix)])
    try:
        bench = Bench(setting)
        bench.original.check(flat(bench.split.everything))
    except Failure as failure:
        raise NotReady([Problem("oracle", failure.message, failure.next_step)]) from None
    if _supply(bench) < stats.FEWEST_WINS:
        message = f"only {_supply(bench)} different rows could be hidden, which can prove nothing"
        raise NotReady([Problem("oracle", message, "give the eval set 20 different rows at least, and better 150")])
    return bench


def _supply(bench: Bench) -> int:
    """A gain must pass on both hidden parts, so the smaller sets the limit."""
    return min(len(bench.split.deciding), len(bench.split.sealed))


def reach(bench: Bench, score: float) -> tuple[float, list[str]]:
    """The rise in score that can usually be proved, and notes for the user."""
    first, supply = bench.study(bench.original)[:NOISE_ROWS], _supply(bench)
    again = bench.evaluator.grade(bench.original, [graded.row for graded in first], f"{bench.draw} again")
    noise = fmean(change**2 for change in stats.differences(summary.paired(first, again, bench.scheme)))
    rise = stats.provable(supply, churn := max(LEAST_CHURN, noise))
    notes = [
        "{} rows are open to study, {} decide keeps and {} are sealed".format(*map(len, map(flat, bench.split))),
        f"{bench.model.name} scores {score:.2f}. A change of {rise:.2f} in the score can usually be proved, and "
        f"one under {stats.FEWEST_WINS / supply:.2g} hardly ever",
    ]
    if supply < MOST_GROUPS:
        more = min(MOST_GROUPS, stats.supply_for(0.1 if rise > 0.15 else rise / 2, churn))
        notes[-1] += f"; about {round(more / SEALED_SHARE, -1):.0f} rows would prove {stats.provable(more, churn):.2f}"
    if bench.setting.brief.metric.name == "score" and (1 - score) * supply < stats.FEWEST_WINS - 1e-9:
        notes.append("too few rows fail for a gain to be proved: add harder rows, or use `metric: tokens`")
    if first[0].reply.usd is None:
        notes.append(f"the price of {bench.model.name} is unknown, so its calls are not in the dollars spent")
    return rise, notes

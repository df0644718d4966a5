"""Before any try is spent: whether a prompt run can work, and what gain its rows can prove."""

import math
from collections.abc import Sequence
from statistics import fmean

from autoimprove.errors import Failure, NotReady, Problem
from autoimprove.stats import examples as stats
from autoimprove.stats.estimate import Pair
from autoimprove.workloads.context import Context
from autoimprove.workloads.prompt import summary
from autoimprove.workloads.prompt.grading import Graded
from autoimprove.workloads.prompt.split import FEWEST_TO_SEAL, MOST_GROUPS, SEALED_SHARE, Split, flat
from autoimprove.workloads.prompt.workload import PromptWorkload

NOISE_ROWS = 16
LEAST_CHURN = 0.05  # even with a model that never varies, a real edit flips some rows at random
FEWEST_TO_GUARD = 150  # groups in all: the sealed ones then usually show a loss of 5 points
ROWS_TO_GUARD = f"with {FEWEST_TO_GUARD} rows, some are sealed to check that the score holds"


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
    if not prompts.split.open:
        message = "every row of the eval set is also in the holdout, so none is left for the search"
        raise NotReady([Problem("oracle", message, "give `holdout.eval_set` other rows, or leave it out")])
    return prompts


def judged(prompts: PromptWorkload) -> Split:
    """A cut must break no row, so on a small set it meets them all. The proposer still sees only the open ones."""
    brief, parts = prompts.context.brief, prompts.split
    if brief.metric.name == "tokens" and not brief.holdout.eval_set and len(parts.everything) < FEWEST_TO_GUARD:
        return Split(parts.everything, [])
    return parts


def notes_at_start(prompts: PromptWorkload, results: Sequence[Graded]) -> list[str]:
    parts, score, name = judged(prompts), prompts.scheme.score(results), prompts.model.name
    rows, sealed = (len(flat(part)) for part in parts)
    notes = [f"{rows} rows decide keeps and {sealed or 'none'} are sealed; {name} scores {score:.2f} on {len(results)}"]
    if prompts.context.brief.metric.name == "score":
        notes.append(
            _reach(prompts, results) if score < 1 else "no row fails: add harder ones, or use `metric: tokens`"
        )
    elif not sealed:
        notes.append(f"the shortest prompt will be left in place as `unproved`; {ROWS_TO_GUARD}")
    if results[0].reply.usd is None and not results[0].reply.charged:
        notes.append(f"the price of {name} is unknown, so its calls are not in the dollars spent")
    return notes


def _reach(prompts: PromptWorkload, results: Sequence[Graded]) -> str:
    """It names no rise that the score has no room for."""
    room, sealed, first = 1 - prompts.scheme.score(results), len(prompts.split.sealed), results[:NOISE_ROWS]
    again = prompts.evaluator.grade(prompts.original, [graded.row for graded in first], f"{prompts.draw} again 1")
    churn = _churn(summary.paired(first, again, prompts.scheme))
    if sealed and (rise := stats.provable(sealed, churn)) < room:
        return f"`finish` can usually prove a rise of {rise:.2f}; a smaller one may be left in place as `unproved`"
    return f"expect the best prompt to be left in place as `unproved`; {_rows_to_prove(prompts, room / 2, churn)}"


def way_to_proof(prompts: PromptWorkload, pairs: Sequence[Pair]) -> str:
    """For a result that is unproved."""
    if prompts.context.brief.metric.name == "tokens":
        return ROWS_TO_GUARD
    return _rows_to_prove(prompts, max(fmean(stats.differences(pairs)), 1 / len(pairs)), _churn(pairs))


def _churn(pairs: Sequence[Pair]) -> float:
    """The share of rows that moved, beyond those that make up the change in score."""
    changes = stats.differences(pairs)
    return max(LEAST_CHURN, fmean(change**2 for change in changes) - abs(fmean(changes)))


def _rows_to_prove(prompts: PromptWorkload, rise: float, churn: float) -> str:
    supply = stats.supply_for(rise, churn)
    if supply > MOST_GROUPS:
        return f"a rise of {rise:.2g} is too small to prove"
    if prompts.context.brief.holdout.eval_set:
        return f"about {supply} rows in `holdout.eval_set` would prove a rise of {rise:.2g}"
    rows = max(FEWEST_TO_SEAL, 10 * math.ceil(supply / SEALED_SHARE / 10))
    return f"an eval set of about {rows} rows would prove a rise of {rise:.2g}"

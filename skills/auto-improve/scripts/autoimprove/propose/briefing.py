"""Gather from the run store what the proposers of one round are told."""

import dataclasses

from autoimprove.files import read_text
from autoimprove.observe.profile import take_profile
from autoimprove.propose.base import Briefing
from autoimprove.redaction import redact
from autoimprove.report import advice, figures, screens
from autoimprove.run import budget
from autoimprove.run.records import Try
from autoimprove.run.session import Session
from autoimprove.run.store import Store
from autoimprove.workloads.text import text_oracle

PROGRAM = "program.md"
RECENT, HOT_SPOTS, NEAR_MISSES, FEEDBACK = 10, 8, 3, 10
WHY_LETTERS, DIFF_LETTERS = 600, 1500
PROFILE_PATIENCE = 120.0  # seconds; a profile is only advice, so it is not worth a longer wait
KEEPS = {
    "": "kept",
    "undone": "undone by the user, so do not propose it again",
    "replaced": "replaced by a fix",
    "dropped": "dropped",
}

CODE_DIRECTIONS = (
    "a better algorithm",
    "better data structures or data layout",
    "removing work that is repeated or not needed",
    "built-in or library routines in place of hand-written ones",
    "a short path for the most common case",
    "fewer copies, allocations and conversions",
    "doing things in batches, or in another order",
    "other values for its constants and settings",
)
TEXT_DIRECTIONS = (
    "removing what adds nothing",
    "plainer and more exact wording",
    "another order and structure",
    "merging parts that overlap",
    "its weakest passage alone",
    "writing it anew from its purpose",
)


def briefings(session: Session, count: int, seconds: float, usd: float | None) -> list[Briefing]:
    """They differ only in direction, and share the dollars equally."""
    store, run = session.store, session.store.run
    take_profile(session, PROFILE_PATIENCE)
    program = (store.root / run.brief_path).with_name(PROGRAM)
    recent = store.tries(last=RECENT)
    earlier = "; ".join(figures.one_line(idea, 80) for idea in advice.earlier_ideas(store, recent))
    common = Briefing(
        goal=run.goal,
        incumbent=session.incumbent,
        seconds_left=min(seconds, budget.usage(store).minutes.left * 60),
        usd_left=None if usd is None else usd / count,
        rules=_rules(store),
        instructions=read_text(program) if program.is_file() else "",
        profile=[advice.hot_spot_line(spot) for spot in advice.hot_spots(store, HOT_SPOTS)],
        history=([f"earlier: {earlier}"] if earlier else [])
        + [_story(made, quoting=not run.brief.workload.record) for made in recent],
        near_misses=[_near_miss(store, made) for made in advice.near_misses(store, NEAR_MISSES)],
        feedback=[screens.remark(store, given) for given in store.feedback()[-FEEDBACK:]],
        paired=budget.paired_is_due(run),
    )
    if count == 1:
        return [common]
    return [dataclasses.replace(common, direction=_direction(store, place)) for place in range(count)]


def _direction(store: Store, place: int) -> str:
    """Each round starts where the last one stopped, so that a narrow run covers them all."""
    brief = store.run.brief
    is_code = brief.runs_code or brief.metric.name in ("complexity", "nodes")
    directions = CODE_DIRECTIONS if is_code else TEXT_DIRECTIONS
    direction = directions[(store.count() + place) % len(directions)]
    lap = place // len(directions)
    return f"{direction} (list your ideas of that kind, and take number {lap + 1})" if lap else direction


def _rules(store: Store) -> list[str]:
    brief, baseline = store.run.brief, store.run.baseline
    metric, workload, oracle = brief.metric, brief.workload, brief.oracle
    measured = workload.function or workload.command or ", ".join(brief.target)
    now = figures.amount(store.run.value, metric)
    least = max(brief.least_gain, baseline.detectable if baseline else 0.0)
    has_inputs = brief.runs_code or brief.is_prompt
    rules = [
        f"The metric is {metric.label}, of `{measured}`. It is {now} now, and {metric.better} is better.",
        store.scope.patterns and "You may edit, add and delete files of the target, but not tests or the judge.",
        least and f"A gain under about {least:.1%} is unlikely to be kept.",
        oracle.compares and "On any input, results, errors and changes to arguments must match the original's.",
        oracle.tolerance and f"Numbers may differ by a tolerance of {oracle.tolerance:g}.",
        oracle.properties and f"The checks in `{oracle.properties}` must hold.",
        oracle.command and f"`{oracle.command}` must pass.",
        oracle.must_keep and f"It must keep: {', '.join(f'`{text}`' for text in oracle.must_keep)}",
        text_oracle.is_prose_run(brief) and "Code, links, and numbers with their units must stay as they are.",
        *(f"`{phrase}` may be worded as: {', '.join(others)}" for phrase, others in oracle.wordings.items()),
        oracle.may_drop and f"It may drop: {', '.join(f'`{text}`' for text in oracle.may_drop)}",
        oracle.must_not and f"It must not hold: {', '.join(f'`{text}`' for text in oracle.must_not)}",
        *(f"{name} may get worse by {guard.limit:.1%} at most." for name, guard in brief.guards.items()),
        has_inputs and "It is judged on inputs that you cannot see, so special cases win nothing.",
    ]
    return [rule for rule in rules if isinstance(rule, str) and rule]


def _story(made: Try, quoting: bool) -> str:
    """Why a try lost quotes inputs and results, which are private if they were recorded."""
    verdict = made.verdict
    ending = KEEPS[made.taken_back] if verdict.keep else f"reverted, {verdict.reason}"
    gain = "" if verdict.gain is None else f", gain {figures.gain(verdict)}"
    why = redact(verdict.why) if quoting else ""  # older versions stored it as it was
    if len(why) > WHY_LETTERS:
        why = f"{why[: WHY_LETTERS // 2]}\n...\n{why[-WHY_LETTERS // 2 :]}"
    return f"try {made.number} ({ending}{gain}): {figures.one_line(screens.idea(made), 200)}\n{why}".rstrip()


def _near_miss(store: Store, made: Try) -> str:
    """With its diff, since a new context cannot look that up."""
    diff = store.version(made.incumbent).diff(store.version(made.candidate)).decode(errors="replace")
    return advice.near_miss_line(made) + (f"\n{diff.rstrip()}" if len(diff) <= DIFF_LETTERS else "")

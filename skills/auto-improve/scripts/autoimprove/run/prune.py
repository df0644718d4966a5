"""Find the kept changes that later ones have made needless, so that the diff is no larger than its gain requires."""

from autoimprove import progress
from autoimprove.errors import Failure, Rejected
from autoimprove.judges.base import Judge
from autoimprove.run import budget, commits
from autoimprove.run.changes import Step
from autoimprove.run.rounds.merge import merge
from autoimprove.run.session import Session
from autoimprove.stats import race
from autoimprove.stats.estimate import Pair, estimate, gain
from autoimprove.version import Version
from autoimprove.workloads.context import fresh_seed

PROOF = 2.0  # standard errors. A change stays unless its loss is shown to be small, so doubt costs only lines.
SHARE_SAMPLES = 3  # of a step that is measured again; a share is only a guide


def prune(session: Session, steps: list[Step]) -> tuple[list[Step], list[str]]:
    """The steps that are needed, and notes. The last needs no test, since it was judged on top of all the others."""
    committed = commits.last_committed(session.store)
    for first in [step.tries[0] for step in steps[:-1]]:
        index = [step.tries[0] for step in steps].index(first)
        # A fix is there for a reason that the judge cannot see.
        if first.number <= committed or any(made.fixes for made in steps[index].tries):
            continue
        try:
            with progress.step(f"the result without try {first.number}"), session.judge() as judge:
                steps = _without(judge, session, steps, index) or steps
        except (Rejected, Failure):  # the other changes need this one, or it could not be told
            if not budget.usage(session.store).minutes.left:
                return steps, ["the minutes were spent, so a kept change that no longer contributes may remain"]
    return steps, []


def _without(judge: Judge, session: Session, steps: list[Step], index: int) -> list[Step] | None:
    """The series with one step taken out, if that loses nothing and passes all the checks of a try."""
    step, final = steps[index], steps[-1].after
    if not (rest := merge(step.after, final, step.before)):
        return None
    if not _is_as_good(judge, final, rest, _tolerance(session, step)):
        return None
    if not judge.compare(session.original, rest).keep:
        return None
    remaining, before = steps[:index], step.before
    for later in steps[index + 1 :]:
        if not (after := merge(step.after, later.after, step.before)):
            return None
        # What the dropped step had gained now belongs to one of these.
        count = min(SHARE_SAMPLES, judge.pace(before).most)
        total = estimate([judge.race_sample(before, after, fresh_seed()) for _ in range(count)])
        remaining.append(Step(later.tries, before, after, [Pair(total.before, total.after)]))
        session.store.keep_version(after)
        before = after
    return remaining


def _tolerance(session: Session, step: Step) -> float:
    """A gain that would not be kept today, and that is well under what this step was kept for."""
    run = session.store.run
    assert run.baseline
    kept_for = sum(made.verdict.gain or 0.0 for made in step.tries)
    return max(run.brief.least_gain, min(run.baseline.detectable, kept_for / 2))


def _is_as_good(judge: Judge, final: Version, rest: Version, tolerance: float) -> bool:
    """A change that plainly contributes costs only the fewest samples."""
    pace, better, pairs = judge.pace(final), judge.brief.metric.better, list[Pair]()
    while len(pairs) < pace.most:
        pairs.append(judge.race_sample(final, rest, fresh_seed()))
        losses = [-gain(pair.before, pair.after, better) for pair in pairs]
        mean, error = race.mean_gains({"": losses}, pace.noise)[""]
        loss = max(mean, -estimate(pairs, better).gain)  # in totals too, where a rare, slow input counts in full
        if len(pairs) >= pace.fewest and abs(loss - tolerance) >= PROOF * error:
            return loss <= tolerance
    return False

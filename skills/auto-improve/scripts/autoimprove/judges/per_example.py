"""The judge for prompts. The sample is one example, answered by both prompts."""

import functools
import random
from collections.abc import Iterator, Sequence
from statistics import fmean

from autoimprove.errors import BudgetSpent, Rejected
from autoimprove.judges import guards
from autoimprove.judges.base import Baseline, Verdict
from autoimprove.judges.code import CodeJudge
from autoimprove.models import Invalid
from autoimprove.stats import examples as stats
from autoimprove.stats.estimate import Estimate, Pair, estimate, reason_for
from autoimprove.stats.race import Pace
from autoimprove.version import Version
from autoimprove.workloads.prompt import feasibility, summary
from autoimprove.workloads.prompt.copying import copied
from autoimprove.workloads.prompt.grading import Graded
from autoimprove.workloads.prompt.reserve import HoldoutReserve
from autoimprove.workloads.prompt.split import Group, flat
from autoimprove.workloads.prompt.template import BadPrompt, Template
from autoimprove.workloads.prompt.workload import PromptWorkload
from autoimprove.workloads.text import counts

SCORE_LIMIT = 0.02  # how far the score may fall under `metric: tokens`, unless `guards` says
PROBE_ROWS = 8  # open rows of each kind, failed and passed, that show what a try fixed and broke
RACE_ROWS = 10
USUAL_CALLS = 16  # in flight during a look


class PromptJudge(CodeJudge):
    @functools.cached_property
    def prompts(self) -> PromptWorkload:
        return PromptWorkload(self.context)

    def baseline(self) -> Baseline:
        original = self.context.original
        prompts = self.prompts = feasibility.checked_workload(self.context)
        super().screen(original)
        results = prompts.evaluator.grade(
            prompts.original, flat(prompts.split.deciding), f"{self._draw(original)} before"
        )
        self._save_for_holdout(results, growth=2)
        score = prompts.scheme.score(results)
        rise, notes = feasibility.reach(prompts, score)
        # From the replies' own times, since they may have come from the cache.
        seconds = 2 * sum(graded.reply.seconds for graded in results) / min(prompts.model.concurrency, USUAL_CALLS)
        if self.metric == "tokens":
            return Baseline(value=_tokens(prompts.original), try_seconds=seconds, notes=notes)
        return Baseline(value=score, detectable=rise / (score or 1.0), try_seconds=seconds, notes=notes)

    def screen(self, candidate: Version) -> None:
        parts = self.prompts.split
        try:
            template = self.prompts.template(candidate)
            template.check(flat(parts.everything))
        except BadPrompt as fault:
            raise Rejected("incorrect", f"{fault.message}; {fault.next_step}") from None
        if phrases := copied(template, self.prompts.original, parts.everything):
            raise Rejected("cheat", f"the prompt copies eval rows ({phrases}); state the rule, or invent an example")
        super().screen(candidate)

    def sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        old, new = self.prompts.template(incumbent), self.prompts.template(candidate)
        if self.metric == "tokens":
            return Pair(_tokens(old), _tokens(new))
        group = random.Random(seed).choice(self.prompts.split.deciding)
        return self._pairs(old, new, [group], f"{self._draw(incumbent)} {seed}")[0]

    def pace(self, incumbent: Version) -> Pace:
        if self.metric == "tokens":
            return Pace()
        hands = max(1, min(16, len(self.prompts.split.open) // RACE_ROWS))
        return Pace(min(hands, 3), hands, (feasibility.LEAST_CHURN / RACE_ROWS) ** 0.5)

    def race_sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        """On open rows, since the best of many on the deciding rows would be flattered by them."""
        if self.metric == "tokens":
            return self.sample(incumbent, candidate, seed)
        prompts, hands = self.prompts, self.pace(incumbent).most
        rows = flat(prompts.split.open[seed % hands :: hands][: 2 * RACE_ROWS])
        before = prompts.grade_open(prompts.template(incumbent), rows)
        try:
            after = prompts.grade_open(prompts.template(candidate), rows)
        except Invalid as refusal:
            raise Rejected("crashed", refusal.message) from None
        return Pair(prompts.scheme.score(before), prompts.scheme.score(after))

    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        self.prompts.claim_draw()
        self.screen(candidate)
        old, new = self.prompts.template(incumbent), self.prompts.template(candidate)
        if old == new:
            return Verdict(reason="tie", gain=0.0, why="the model gets the same text as before")
        verdict = self._shrink(incumbent, old, new) if self.metric == "tokens" else self._raise(incumbent, old, new)
        if verdict.samples:
            verdict.details = self._fixed_and_broken(old, new, verdict.keep)
        return verdict

    def _raise(self, incumbent: Version, old: Template, new: Template) -> Verdict:
        if guard := self.brief.guards.get("tokens"):
            guards.require_within("tokens", estimate([Pair(_tokens(self.prompts.original), _tokens(new))]), guard.limit)
        for pairs in self._looks(incumbent, old, new):
            if reason := stats.decide(pairs, len(self.prompts.split.deciding), self.brief.least_gain):
                return _scored(reason, stats.estimate(pairs), pairs)
        raise AssertionError("the last look always decides")

    def _shrink(self, incumbent: Version, old: Template, new: Template) -> Verdict:
        total = estimate([Pair(_tokens(old), _tokens(new))])
        if (reason := reason_for(total, self.brief.least_gain)) != "better":
            return Verdict.of(reason, total, 0)
        # Against the original, so that small losses cannot add up.
        for pairs in self._looks(incumbent, self.prompts.original, new):
            if stats.estimate(pairs).interval[1] < -self._score_limit:
                break
        guards.require_within("score", stats.estimate(pairs), self._score_limit)
        return _scored("better", total, pairs)

    def conclude(self, final: Version) -> Verdict:
        super().screen(final)
        old, new = self.prompts.original, self.prompts.template(final)
        pairs = self._pairs(old, new, self.prompts.split.sealed, f"{self.context.frozen.uid} holdout")
        score = stats.estimate(pairs)
        if self.metric == "score":
            return _scored(stats.confirm(pairs), score, pairs)
        # One standard error of grace, or noise alone would undo one good run in three.
        guards.require_within(
            "score", score, self._score_limit, grace=stats.error(stats.differences(pairs)) / (score.before or 1.0)
        )
        return _scored("better", estimate([Pair(_tokens(old), _tokens(new))]), pairs)

    @property
    def _score_limit(self) -> float:
        return self.brief.guards["score"].limit if "score" in self.brief.guards else SCORE_LIMIT

    def _draw(self, incumbent: Version) -> str:
        """New with every keep, so that the replies which won a prompt its place are never used to defend it."""
        return f"{self.prompts.draw} {incumbent.id}"

    def _looks(self, incumbent: Version, old: Template, new: Template) -> Iterator[list[Pair]]:
        groups, pairs = list(self.prompts.split.deciding), list[Pair]()
        random.Random(self._draw(incumbent)).shuffle(groups)
        for size in stats.looks(len(groups)):
            pairs += self._pairs(old, new, groups[len(pairs) : size], self._draw(incumbent))
            yield pairs

    def _pairs(self, old: Template, new: Template, groups: Sequence[Group], draw: str) -> list[Pair]:
        evaluator, rows = self.prompts.evaluator, flat(groups)
        before = evaluator.grade(old, rows, f"{draw} before")
        try:
            after = evaluator.grade(new, rows, f"{draw} after")
        except Invalid as refusal:  # the same rows just went through with the other prompt
            raise Rejected("crashed", refusal.message) from None
        return summary.paired(before, after, evaluator.scheme, map(len, groups))

    def _fixed_and_broken(self, old: Template, new: Template, kept: bool) -> dict[str, list[str]]:
        """From open rows only, since the proposer reads this."""
        scheme, before = self.prompts.scheme, self.prompts.study(old)
        failed = summary.failures(before, scheme)
        if not kept:  # a winner is studied next anyway, so only a loser's rows cost extra
            before = failed[:PROBE_ROWS] + [graded for graded in before if graded not in failed][:PROBE_ROWS]
        after = self.prompts.grade_open(new, [graded.row for graded in before])
        if kept:
            self._save_for_holdout(after)
        return summary.moved(before, after, scheme)

    def _save_for_holdout(self, results: Sequence[Graded], growth: float = 1.2) -> None:
        """Tries may not spend what `finish` needs: both prompts on every sealed row."""
        reserve, left = HoldoutReserve(self.context.state), self.context.usd_left
        one_side = fmean(graded.usd for graded in results) * len(flat(self.prompts.split.sealed))
        reserve.original_usd.set(reserve.original_usd.get() or one_side)
        needed = 1.2 * reserve.original_usd.get() + growth * one_side
        if left is not None and needed > left - self.prompts.wallet.spent:
            raise BudgetSpent(f"too little is left of `budget.usd` for the holdout, which takes about ${needed:.4f}")
        reserve.usd.set(needed)


def _tokens(template: Template) -> float:
    """Of what is sent, so that deleting a comment wins nothing."""
    return counts.tokens("\n".join(template))


def _scored(reason: str, total: Estimate, pairs: Sequence[Pair]) -> Verdict:
    verdict = Verdict.of(reason, total, len(pairs))
    verdict.notes = [f"{summary.describe_change(pairs)} on {len(pairs)} rows"]
    return verdict

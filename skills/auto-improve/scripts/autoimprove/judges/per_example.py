"""The judge for prompts. The sample is one example, answered by both prompts."""

import functools
import random
from collections.abc import Sequence
from statistics import fmean

from autoimprove import progress
from autoimprove.errors import BudgetSpent, Rejected
from autoimprove.judges import guards
from autoimprove.judges.base import Baseline, Verdict
from autoimprove.judges.code import CodeJudge
from autoimprove.models import Invalid
from autoimprove.stats import examples as stats
from autoimprove.stats import repeats
from autoimprove.stats.estimate import Estimate, Pair, estimate, reason_for
from autoimprove.stats.race import Pace
from autoimprove.version import Version
from autoimprove.workloads.prompt import feasibility, summary
from autoimprove.workloads.prompt.copying import copied
from autoimprove.workloads.prompt.grading import Graded
from autoimprove.workloads.prompt.reserve import HoldoutReserve
from autoimprove.workloads.prompt.split import Group, flat, shuffled
from autoimprove.workloads.prompt.template import BadPrompt, Prompt
from autoimprove.workloads.prompt.workload import PromptWorkload
from autoimprove.workloads.text import counts

SCORE_LIMIT = 0.02  # how far the score may fall under `metric: tokens`, unless `guards` says
BASELINE_ROWS = 120  # the baseline decides nothing, so a rough one will do
BROKEN_SHOWN = 3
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
        results = prompts.grade_open(prompts.original, flat(shuffled(prompts.split.open, original)[:BASELINE_ROWS]))
        self._save_for_holdout(results, growth=2)
        # From the replies' own times, since they may have come from the cache.
        seconds = 2 * sum(graded.reply.seconds for graded in results) / min(prompts.model.concurrency, USUAL_CALLS)
        value = _tokens(prompts.original) if self.metric == "tokens" else prompts.scheme.score(results)
        return Baseline(value=value, try_seconds=seconds, notes=feasibility.notes_at_start(prompts, results))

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
        group = random.Random(seed).choice(self.prompts.split.open)
        return self._pairs(old, new, [group], f"{self.prompts.draw} sample {seed}")[0]

    def pace(self, incumbent: Version) -> Pace:
        if self.metric == "tokens":
            return Pace()
        hands = max(1, min(16, len(self.prompts.split.open) // RACE_ROWS))
        return Pace(min(hands, 3), hands, (feasibility.LEAST_CHURN / RACE_ROWS) ** 0.5)

    def race_sample(self, incumbent: Version, candidate: Version, seed: int) -> Pair:
        if self.metric == "tokens":
            return self.sample(incumbent, candidate, seed)
        prompts, hands = self.prompts, self.pace(incumbent).most
        hand = flat(prompts.split.open[seed % hands :: hands][: 2 * RACE_ROWS])
        return self._pairs(prompts.template(incumbent), prompts.template(candidate), [hand], prompts.draw)[0]

    @progress.step("judging")
    def compare(self, incumbent: Version, candidate: Version) -> Verdict:
        self.prompts.claim_draw()
        self.screen(candidate)
        old, new = self.prompts.template(incumbent), self.prompts.template(candidate)
        if old == new:
            return Verdict(reason="tie", gain=0.0, why="the model gets the same text as before")
        groups = shuffled(feasibility.judged(self.prompts).open, candidate)
        verdict = self._shrink(old, new, groups) if self.metric == "tokens" else self._raise(old, new, groups)
        if verdict.keep:
            self._save_for_holdout(self.prompts.grade_open(new, flat(groups[: repeats.FIRST_LOOK])))
        return verdict

    def _raise(self, old: Prompt, new: Prompt, groups: Sequence[Group]) -> Verdict:
        if guard := self.brief.guards.get("tokens"):
            guards.require_within("tokens", _cut(self.prompts.original, new), guard.limit)
        comparison = self._comparison(old, new, groups, self.prompts.draw)
        reason = repeats.decide(comparison, self.brief.least_gain)
        return self._explained(reason, stats.estimate(comparison.pairs), comparison.pairs, groups)

    def _shrink(self, old: Prompt, new: Prompt, groups: Sequence[Group]) -> Verdict:
        total = _cut(old, new)
        if (reason := reason_for(total, self.brief.least_gain)) != "better":
            return Verdict.of(reason, total, 0)
        # Against the original, so that small losses cannot add up.
        comparison = self._comparison(self.prompts.original, new, groups, self.prompts.draw)
        is_broken = repeats.breaks_guard(comparison, self._score_limit)
        verdict = self._explained("guard" if is_broken else "better", total, comparison.pairs, groups)
        if is_broken:
            verdict.why = f"the score is over {self._score_limit * 100:g}% below the original's\n{verdict.why}"
        return verdict

    def conclude(self, final: Version) -> Verdict:
        super().screen(final)
        old, new, parts = self.prompts.original, self.prompts.template(final), feasibility.judged(self.prompts)
        groups, is_cut = parts.sealed or parts.open, self.metric == "tokens"
        comparison = self._comparison(old, new, groups, f"{self.context.frozen.uid} holdout")
        comparison.look(len(groups))
        pairs = comparison.first
        # A cut gets one standard error of grace, or the choice of rows alone would undo one good run in three.
        grace = stats.error(stats.differences(pairs))
        has_fallen = _has_fallen(comparison, self._score_limit * stats.estimate(pairs).before + grace if is_cut else 0)
        if has_fallen and is_cut:
            change = summary.describe_change(comparison.pairs)
            raise Rejected("guard", f"{change}; the limit is {self._score_limit * 100:g}%")
        is_proved = parts.sealed and (is_cut or stats.confirm(pairs) == "better")
        reason = "worse" if has_fallen else "better" if is_proved else "unproved"
        pairs = comparison.pairs  # still the first replies, unless they spoke against it
        verdict = Verdict.of(reason, _cut(old, new) if is_cut else stats.estimate(pairs), len(pairs))
        verdict.notes = summary.final_notes(pairs, groups, are_sealed=bool(parts.sealed))
        verdict.interval = verdict.interval if parts.sealed else None
        if reason == "unproved":
            verdict.notes.append(feasibility.way_to_proof(self.prompts, pairs))
        return verdict

    @property
    def _score_limit(self) -> float:
        return self.brief.guards["score"].limit if "score" in self.brief.guards else SCORE_LIMIT

    def _comparison(self, old: Prompt, new: Prompt, groups: Sequence[Group], draw: str) -> repeats.Comparison:
        def ask(chosen: Sequence[int], turn: int) -> list[Pair]:
            return self._pairs(old, new, [groups[index] for index in chosen], f"{draw} again {turn}" if turn else draw)

        return repeats.Comparison(ask, len(groups))

    def _pairs(self, old: Prompt, new: Prompt, groups: Sequence[Group], draw: str) -> list[Pair]:
        evaluator, rows = self.prompts.evaluator, flat(groups)
        before = evaluator.grade(old, rows, draw)
        try:
            after = evaluator.grade(new, rows, draw)
        except Invalid as refusal:  # the same rows just went through with the other prompt
            raise Rejected("crashed", refusal.message) from None
        return summary.paired(before, after, evaluator.scheme, map(len, groups))

    def _explained(self, reason: str, total: Estimate, pairs: Sequence[Pair], groups: Sequence[Group]) -> Verdict:
        """The proposer reads this, so only open rows are quoted."""
        verdict, moved = Verdict.of(reason, total, len(pairs)), summary.moved_rows(pairs, groups)
        shown = {row.place for row in flat(self.prompts.split.open)}
        verdict.details = {name: [summary.label(row) for row in moved[name] if row.place in shown] for name in moved}
        counts = ", ".join(f"{name} {len(rows)}" for name, rows in moved.items())
        broken = [f"broken: {label}" for label in verdict.details["broken"][:BROKEN_SHOWN]]
        verdict.why = "\n".join([f"on {len(pairs)} rows: {counts}", *broken])
        return verdict

    def _save_for_holdout(self, results: Sequence[Graded], growth: float = 1.2) -> None:
        """Tries may not spend what `finish` needs: both prompts on every row that it asks."""
        reserve, left = HoldoutReserve(self.context.state), self.context.usd_left
        parts = feasibility.judged(self.prompts)
        one_side = fmean(graded.usd for graded in results) * len(flat(parts.sealed or parts.open))
        reserve.original_usd.set(reserve.original_usd.get() or one_side)
        needed = 1.2 * reserve.original_usd.get() + growth * one_side
        if left is not None and needed > left - self.prompts.wallet.spent:
            raise BudgetSpent(f"too little is left of `budget.usd` for the holdout, which takes about ${needed:.4f}")
        reserve.usd.set(needed)


def _tokens(prompt: Prompt) -> float:
    """Of what is sent, so that deleting a comment wins nothing."""
    return counts.tokens(prompt.text)


def _cut(old: Prompt, new: Prompt) -> Estimate:
    return estimate([Pair(_tokens(old), _tokens(new))])


def _has_fallen(comparison: repeats.Comparison, margin: float) -> bool:
    """A whole run's work is not thrown away on one stray reply, if the dollars allow asking again."""
    if -fmean(stats.differences(comparison.first)) <= margin:
        return False
    try:
        return comparison.repeats_a_change(-1, 0.0, margin)
    except BudgetSpent:
        return True

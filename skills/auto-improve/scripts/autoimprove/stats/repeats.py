"""The keep rule for prompts: what is probably better is kept, and the total is proved once, elsewhere.

Two things could make an edit look better than it is. The model's replies vary, which asking again rules out, and that
is cheap because only the examples on which the two prompts disagree are asked. And the examples are a sample, which
nothing can mend, so on that count a keep need only be likely.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from autoimprove.stats import examples as stats
from autoimprove.stats.estimate import Pair

Ask = Callable[[Sequence[int], int], list[Pair]]  # both prompts on these examples; each turn is a new sample

FIRST_LOOK, LOOK_GROWTH = 20, 1.5
MOST_TURNS = 8
SPARE_REPEATS = 100  # beyond one for each example: with partial marks, nearly all of them disagree
# In standard errors:
LIKELY = 0.8  # about four chances in five: 1 fixed to 0 broken passes, and so does 3 to 1, but not 2 to 1
CLEAR = 2.0  # 4 to 0, which ends a try early
REPEATABLE = 2.4  # of the replies' noise: one example must differ four more times, or six examples once more
SUSPECT = 1.65  # the same for a guard, where to miss a loss is worse than to imagine one
HOPE = 1.3
WORTH_FINDING = 0.015  # a smaller rise in the score is not worth more calls


class Comparison:
    """What two prompts scored on the examples asked so far."""

    def __init__(self, ask: Ask, supply: int) -> None:
        self._ask, self.supply = ask, supply
        self._asked: list[list[Pair]] = []  # by example, then by turn

    def look(self, size: int) -> None:
        """Asks the examples up to that one, once."""
        self._asked += [[pair] for pair in self._ask(range(len(self._asked), size), 0)]

    def repeat(self, turn: int) -> None:
        due = [index for index, pairs in enumerate(self._asked) if len(pairs) == turn and _may_differ(pairs)]
        for index, pair in zip(due, self._ask(due, turn) if due else [], strict=True):
            self._asked[index].append(pair)

    @property
    def first(self) -> list[Pair]:
        return [pairs[0] for pairs in self._asked]

    @property
    def pairs(self) -> list[Pair]:
        """Where there are repeats, they alone count: the first replies were picked out for disagreeing."""
        return [_mean(pairs[1:]) if pairs[1:] else pairs[0] for pairs in self._asked]

    def repeats_a_change(self, direction: int, errors: float, margin: float = 0.0) -> bool:
        """Asks again until it is plain whether the score moves that way, and by more than `margin`."""
        for turn in range(1, MOST_TURNS + 1):
            self.repeat(turn)
            change = direction * fmean(stats.differences(self.pairs))
            if change > max(margin, errors * self._noise()):
                return True
            if (turn > 1 and change <= margin) or sum(map(len, self._asked)) > 2 * len(self._asked) + SPARE_REPEATS:
                break
        return False

    def _noise(self) -> float:
        """The standard error of the change in score, were the repeats of an example dealt to the prompts at random."""
        variance = 0.0
        for first, *repeats in self._asked:
            if marks := [mark for pair in repeats for mark in (pair.before, pair.after)]:
                middle = fmean(marks)
                scatter = sum((mark - middle) ** 2 for mark in marks) / (len(marks) - 1)
                variance += first.weight**2 * 2 * scatter / len(repeats)
        return math.sqrt(variance) / sum(pair.weight for pair in self.first)


def look_sizes(supply: int) -> Iterator[int]:
    size = FIRST_LOOK
    while size < supply:
        yield size
        size = math.ceil(size * LOOK_GROWTH)
    yield supply


def _mean(pairs: Sequence[Pair]) -> Pair:
    return Pair(fmean(pair.before for pair in pairs), fmean(pair.after for pair in pairs), pairs[0].weight)


def _may_differ(pairs: Sequence[Pair]) -> bool:
    """A disagreement gets two chances to show again."""
    evidence = _mean(pairs[1:]) if len(pairs) > 2 else pairs[0]
    return not math.isclose(evidence.before, evidence.after)


def _lead(pairs: Sequence[Pair]) -> float:
    """The change in score, in standard errors of the choice of examples."""
    changes = stats.differences(pairs)
    return sum(changes) / (math.hypot(*changes) or 1.0)


def decide(comparison: Comparison, min_gain: float = 0.0) -> str:
    """better, too-small, worse or within-noise."""

    def wins(lead: float) -> bool:
        return comparison.repeats_a_change(+1, REPEATABLE) and _lead(comparison.pairs) >= lead

    def is_enough() -> bool:
        return stats.estimate(comparison.pairs).gain > min_gain

    for size in look_sizes(comparison.supply):
        comparison.look(size)
        comparison.repeat(1)
        if _lead(comparison.pairs) >= CLEAR and wins(CLEAR) and is_enough():
            return "better"
        changes = stats.differences(comparison.pairs)
        if fmean(changes) + HOPE * stats.error(changes) < WORTH_FINDING:
            break
    if _lead(comparison.pairs) <= -LIKELY:
        return "worse"
    if not wins(LIKELY):
        return "within-noise"
    return "better" if is_enough() else "too-small"


def breaks_guard(comparison: Comparison, limit: float) -> bool:
    """Whether the score falls by more than `limit`, a fraction of it."""
    for size in look_sizes(comparison.supply):
        comparison.look(size)
        total = stats.estimate(comparison.first)
        low, high = total.interval
        if low > -limit or high < -limit:
            return high < -limit
    return comparison.repeats_a_change(-1, SUSPECT, limit * total.before)

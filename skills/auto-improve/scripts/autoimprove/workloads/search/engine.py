"""Grow a corpus of inputs, guided by coverage: an input that does something new becomes the parent of more."""

import random
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from msgspec import Struct

from autoimprove.workloads.search.coverage import Coverage, Seen, Trace
from autoimprove.workloads.search.vocabulary import Vocabulary

FIRST_BATCH, BATCH, SPARE, DONORS = 30, 150, 10, 40
FEWEST = 0.01  # of the limit on inputs; that a slow function did nothing new on fewer says little
# A guess is tried only after this share of the budget, so that inputs of the known types get to each branch first.
GUESSES_BEGIN = 0.15
WAYS = {"change": 0.66, "shorten": 0.07, "cross": 0.12, "extend": 0.11, "retype": 0.04}
PLANTED = 0.15  # the weight, beside those, of putting a constant from around a diff in place of a value
PATIENT_STOPS = 2  # after so many calls that ran too long, large numbers are left out
STORED_INPUTS, STORED_BYTES, STORED_SECONDS = 1500, 200_000, 0.1  # every keep is compared on all that is stored
SECONDS_PER_PATH = 0.025  # of those, so that slow code with one path is not replayed on hundreds of inputs


class TracedCall(NamedTuple):
    status: str  # returned, raised (on purpose), failed (by accident) or stopped (too slow, or too large)
    seconds: float
    trace: Trace
    result: int  # a hash

    @property
    def binds(self) -> bool:
        return self.status in ("returned", "raised")


class Input(Struct, array_like=True):
    call: str
    seconds: float = 0.0
    result: int = 0
    retyped: bool = False  # it holds a value of a type that the known inputs do not have there


class Corpus(Struct):
    parents: list[Input] = []  # each was the first to do something
    others: list[Input] = []
    stops: int = 0  # calls that ran too long

    def calls(self) -> list[str]:
        return [found.call for found in self.parents + self.others]

    def sample(self, rng: random.Random) -> "Corpus":
        """The parents, and as many others as are cheap to keep, those with a result of their own first."""
        others = rng.sample(self.others, len(self.others))
        distinct = {found.result: found.call for found in others}
        others.sort(key=lambda found: distinct[found.result] != found.call)
        kept, size, seconds = [], 0, 0.0
        most_seconds = min(STORED_SECONDS, SECONDS_PER_PATH * len(self.parents))
        for found in others[:STORED_INPUTS]:
            if size + len(found.call) < STORED_BYTES and seconds + found.seconds < most_seconds:
                kept.append(found)
                size += len(found.call)
                seconds += found.seconds
        return Corpus(self.parents, kept, self.stops)


class Subject(Protocol):
    """One version of the target, run with coverage."""

    imported: Coverage
    spent: float  # CPU seconds

    def run(self, calls: list[str], seconds: float, every_trace: bool = False) -> list[TracedCall]:
        """It may answer only the first few calls, and leave out a trace that shows nothing new."""


class SearchLimit(NamedTuple):
    inputs: int
    seconds: float  # of CPU time, so that a busy machine searches as far as an idle one
    patience: float = 1.0  # it ends when this share of either has passed with nothing new


class Search:
    def __init__(
        self,
        subjects: list[Subject],
        known: list[str],
        mutate: Callable[[dict[str, Any]], list[str]],
        allowed: Callable[[list[str]], list[str]],
        vocabulary: Vocabulary,
    ) -> None:
        """The first subject is the original, and the second, if there is one, a candidate."""
        self.subjects, self.known, self.mutate, self.allowed = subjects, known, mutate, allowed
        self.vocabulary, self.rng = vocabulary, vocabulary.rng
        self.corpus = Corpus()
        self.seen = [Seen(subject.imported) for subject in subjects]
        self._by_known_types = Seen(subjects[0].imported)
        self._in_diff: dict[tuple[int, str, int], list[Input]] = {}  # the parents that reach each place
        self._tried: set[str] = set()

    def resume(self, stored: Corpus, seconds: float) -> None:
        """What the stored parents reach of a candidate is not known yet, so they are run again."""
        self._tried.update(stored.calls())
        self.corpus = Corpus(list(stored.parents), list(stored.others), stored.stops)
        for side, subject in enumerate(self.subjects):
            outcomes = subject.run([found.call for found in stored.parents], seconds, every_trace=True)
            for found, outcome in zip(stored.parents, outcomes, strict=False):
                if side or self._binds(found, outcome):
                    self._is_new(side, found, outcome)

    def grow(self, budget: SearchLimit) -> None:
        began, tried, used, end = self._clock(), 0, 0.0, budget.patience
        while used < (end if tried >= FEWEST * budget.inputs else 1):
            # At the pace so far, so that no time goes into making inputs that will not be run.
            count = min(BATCH, 2 * tried, SPARE + int(tried * max(0, end - used) / used)) if tried else FIRST_BATCH
            paths = len(self.corpus.parents)
            if not self.corpus.calls() or not tried:
                plan = self._first_plan(count)
            else:
                plan = self._plan(count, guesses=used > GUESSES_BEGIN or len(self.subjects) > 1)
            order = {
                "parents": [(way, parent.call) for way, parent in plan],
                **self.vocabulary.draw([seen.coverage for seen in self.seen]),
            }
            order["donors"] = [found.call for found in self.corpus.parents[-DONORS:] if not found.retyped]
            calls = self.mutate(order | {"allow_large": self.corpus.stops < PATIENT_STOPS})
            seconds = budget.seconds * (1 - used) / len(self.subjects)
            tried += max(1 + count // 3, self.offer(dict(zip(calls, plan, strict=False)), seconds))
            used = max(tried / budget.inputs, (self._clock() - began) / budget.seconds)
            if len(self.corpus.parents) > paths:
                end = min(1, used + budget.patience)

    def _first_plan(self, count: int) -> list[tuple[str, Input]]:
        """From the known inputs: small ones, and ones that hold the constants around a diff."""
        ways = ("plant", "plant", "shorten") if self.vocabulary.planted else ("shorten",)
        return [(ways[at % len(ways)], Input(self.rng.choice(self.known))) for at in range(count)]

    def _clock(self) -> float:
        return time.process_time() + sum(subject.spent for subject in self.subjects)

    def _plan(self, count: int, guesses: bool) -> list[tuple[str, Input]]:
        rng, parents = self.rng, self.corpus.parents or self.corpus.others
        # Quick inputs give more tries for the time, and the latest are the nearest to new ground.
        weights = [(1 + 3 * at / len(parents)) / (found.seconds + 3e-4) for at, found in enumerate(parents)]
        shares = WAYS | {"plant": PLANTED * bool(self.vocabulary.planted)}
        ways, plan = rng.choices([*shares], [*shares.values()], k=count), []
        for way, parent in zip(ways, rng.choices(parents, weights, k=count), strict=True):
            if self._in_diff and rng.random() < 0.5:
                parent = min(rng.choices(rng.choice(list(self._in_diff.values())), k=2), key=lambda it: it.seconds)
            elif self.corpus.others and rng.random() < 0.3:
                parent = min(rng.choices(self.corpus.others, k=2), key=lambda found: found.seconds)
            if way == "shorten" and rng.random() < 0.7:
                parent = Input(rng.choice(self.known))
            plan.append((way if guesses or way not in ("extend", "retype") else "change", parent))
        return plan

    def offer(self, children: dict[str, tuple[str, Input]], seconds: float) -> int:
        """Run new calls, each made in some way from a parent, and keep those that bind. Returns how many were new."""
        calls = self.allowed([call for call in children if call not in self._tried])
        bound: list[tuple[Input, bool]] = []
        for retyped in (False, True):
            batch = [call for call in calls if (children[call][0] == "retype" or children[call][1].retyped) == retyped]
            outcomes = self.subjects[0].run(batch, seconds, every_trace=retyped)
            for call, outcome in zip(batch, outcomes, strict=False):
                self._tried.add(call)
                way, parent = children[call]
                found = Input(call, outcome.seconds, outcome.result, retyped)
                if self._binds(found, outcome):
                    is_new = self._is_new(0, found, outcome)
                    # A parameter or a key that changes nothing may be one that the original does not have.
                    if way != "extend" or is_new or outcome.result != parent.result:
                        bound.append((found, is_new))
        theirs = self.subjects[1].run([found.call for found, _ in bound], seconds) if self.subjects[1:] else []
        for at, (found, is_new) in enumerate(bound):
            is_new |= at < len(theirs) and self._is_new(1, found, theirs[at])
            (self.corpus.parents if is_new else self.corpus.others).append(found)
        return len(self._tried.intersection(calls))

    def _binds(self, found: Input, outcome: TracedCall) -> bool:
        """A value of another type counts only where the original has a branch that the known types never take."""
        self.corpus.stops += outcome.status == "stopped"
        if not outcome.binds:
            return False
        if found.retyped:
            return not self._by_known_types.coverage.covers(Coverage.of(outcome.trace))
        self._by_known_types.add(outcome.trace)
        return True

    def _is_new(self, side: int, found: Input, outcome: TracedCall) -> bool:
        if not self.seen[side].add(outcome.trace):
            return False
        coverage = Coverage.of(outcome.trace)
        for place in self.vocabulary.places:
            if place[0] == side and coverage.has(*place[1:]):
                self._in_diff.setdefault(place, []).append(found)
        return True

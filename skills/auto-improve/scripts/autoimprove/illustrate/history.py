"""Where an image run stands. It is read from the ledger each time, so a kill cannot skew it."""

import itertools
from collections import Counter
from typing import Self

import msgspec

from autoimprove.illustrate.judge.checks import Answer, Judgement
from autoimprove.illustrate.judge.style import GATE
from autoimprove.report.screens import try_data
from autoimprove.run.policy import IMAGE
from autoimprove.run.records import Try
from autoimprove.run.store import Store

VARIANTS = 3
STALLS = 5  # then structural mode
STRUCTURAL_STALLS = 3  # then the end
THUMBS = {"up": "thumbs up", "down": "thumbs down", "best": "chosen as best"}
REFUSALS = 4  # draws in a row: the original subject, and three attempts to word it otherwise
DIFFERENT = "something-different"
# No answer came, so an iteration of nothing else is no stall, and is done again on resuming.
UNANSWERED = IMAGE.unanswered
TRY_FIELDS = {"reason": "reason", "why": "why", "iteration": "round", "number": "try"}  # a variant's name -> a try's


class Variant(msgspec.Struct, kw_only=True):
    """One drawing, from plan to verdict. It is stored as a try, with most fields in its `details`."""

    label: str  # 00 for the original subject, then 01a, 01b...
    subject: str
    aim: str = ""
    change: str = ""
    image: str | None = None  # from the run's folder
    digest: str = ""
    score: int | None = None
    of: int | None = None
    checks: list[Answer] = []
    reason: str = ""
    why: str = ""
    iteration: int = 0
    number: int = 0

    @classmethod
    def from_try(cls, made: Try) -> Self:
        data = try_data(made)
        return msgspec.convert(data["details"] | {name: data[key] for name, key in TRY_FIELDS.items()}, cls)

    @property
    def details(self) -> dict[str, object]:
        return {name: value for name, value in msgspec.to_builtins(self).items() if name not in TRY_FIELDS}

    @property
    def judgement(self) -> Judgement:
        return Judgement(self.checks)

    @property
    def points(self) -> str:
        return "no score" if self.score is None else f"{self.score}/{self.of}"

    def take(self, judgement: Judgement) -> None:
        self.checks, self.score, self.of = judgement.checks, judgement.score, judgement.of

    def fail(self, reason: str, why: str) -> None:
        self.reason, self.why = reason, why
        self.checks, self.score, self.of = [], None, None


class History:
    def __init__(self, store: Store) -> None:
        self.variants = [Variant.from_try(made) for made in store.tries()]
        self.feedback = store.feedback()
        self._thumbs = {given.number: given.thumb for given in self.feedback if given.thumb}
        self.champion = self._champion()
        self.chosen = next((v for v in self.variants if self._thumbs.get(v.number) == "best"), None)
        self.best = self.chosen or self.champion  # what is delivered; the search goes on from the champion
        done = {v.iteration for v in self.variants if v.reason not in UNANSWERED}
        self.iteration = max(done, default=-1) + 1  # the next one
        self.stalls = store.run.flat
        self.original = next((v for v in reversed(self.variants) if v.iteration == 0), None)

    def _champion(self) -> Variant | None:
        """An image that only equalled a turned-down one gives way again if that thumb is taken back."""
        champion = None
        for kept in (variant for variant in self.variants if variant.reason == "better"):
            if not champion or kept.score != champion.score or self._thumbs.get(champion.number) == "down":
                champion = kept
        return champion

    @property
    def perfect(self) -> bool:
        return self.champion is not None and self.champion.score == self.champion.of

    @property
    def turned_down(self) -> bool:
        """The champion is perfect, and a person wants another. A note without a thumb changes nothing."""
        number = self.champion.number if self.champion else 0
        return self.perfect and not self.chosen and self._thumbs.get(number) == "down"

    @property
    def refused(self) -> bool:
        """Whether the generator will not draw this subject, however it is worded."""
        reasons = [variant.reason for variant in self.variants if variant.reason not in UNANSWERED][-REFUSALS:]
        return sum(reason in ("blocked", "empty") for reason in reasons) == REFUSALS

    @property
    def mode(self) -> str:
        if self.perfect:
            return "different"
        return "structural" if self.stalls >= STALLS else "targeted"

    @property
    def to_beat(self) -> int:
        """The score to exceed. A perfect image that was turned down can be replaced only by another perfect one."""
        if not self.champion:
            return -1
        score = self.champion.score or 0
        return score - 1 if self.turned_down else score

    @property
    def not_run(self) -> list[str]:
        """The checks that need a vision model, if the run has none."""
        return [answer.name for answer in self.best.checks if answer.passed is None] if self.best else []

    def failing(self, variant: Variant | None) -> list[Answer]:
        """While there is no such variant, what the original subject's image fails."""
        basis = variant or self.original
        return basis.judgement.failing if basis else []

    @property
    def aims(self) -> list[str]:
        """Different checks while there are enough, and those least aimed at first."""
        tried = Counter(variant.aim for variant in self.variants)
        failing = [answer.name for answer in self.failing(self.champion)]
        names = sorted(failing, key=lambda name: (name != GATE, tried[name]))
        return list(itertools.islice(itertools.cycle(names or [DIFFERENT if self.perfect else GATE]), VARIANTS))

    @property
    def labels(self) -> list[str]:
        return [f"{self.iteration:02}{letter}" for letter in "abc"] if self.iteration else ["00"]

    def remarks(self) -> list[str]:
        """The latest feedback, for whoever proposes next."""
        by_number = {variant.number: variant for variant in self.variants}
        return [
            f'on "{by_number[given.number].subject}": ' + "; ".join(filter(None, [THUMBS.get(given.thumb), given.note]))
            for given in self.feedback[-30:]
            if given.number in by_number and (given.thumb in THUMBS or given.note)
        ]

"""What the ledger holds. A new field needs a default, so that older runs still open."""

from typing import Any

from msgspec import Struct, field

from autoimprove.brief import Brief, Budget, Metric
from autoimprove.judges.base import Baseline, Verdict


class Moment(Struct):
    wall: float
    monotonic: float
    boot: str


class Change(Struct, kw_only=True):
    """One part of a run's result."""

    tries: list[int]
    note: str
    version: str  # the target with this change and those before it
    share: float  # of the whole gain
    added: int  # lines
    removed: int
    lines: dict[str, list[tuple[int, int]]]  # by file, the ranges of the result that it wrote


class Outcome(Struct, kw_only=True):
    outcome: str  # improved, unproved, no-improvement, failed-holdout, aborted or carried
    version: str  # what the target was left as
    verdict: Verdict | None = None  # of the comparison on the holdout
    notes: list[str] = []
    failed: list[int] = []  # the kept tries that were wrong on the holdout
    dropped: list[int] = []  # and those that no longer contributed
    changes: list[Change] = []
    commit: str = ""
    branch: str = ""  # with a commit for each change
    rewritten: str = ""  # the version that a commit hook made of `version`

    @property
    def is_applied(self) -> bool:
        """Whether the target was left as a kept version."""
        return self.outcome in ("improved", "unproved")


class Run(Struct, kw_only=True):
    kind: str  # function, command, text, prompt or image
    goal: str
    budget: Budget
    started: Moment
    original: str  # a version's id
    incumbent: str
    uid: str = ""
    brief: Brief = field(default_factory=Brief)
    brief_path: str = ""  # from the project's root, like every path here
    targets: list[str] = []  # files and patterns
    left_out: list[str] = []  # what a pattern matched at `start`, but may not change
    baseline: Baseline | None = None
    value: float | None = None  # the incumbent's, when last measured
    flat: int = 0  # tries since the last keep
    paired_used: bool = False
    stalled: bool = False
    seconds: float = 0.0  # used, when last saved
    # Of the repository that holds the targets. Format 1 recorded no commits, so there they are None.
    branch: str | None = None
    first_commit: str | None = None  # HEAD at `start`; empty if there was none
    last_commit: str | None = None  # the latest HEAD that was found to leave the target to this run
    protected: dict[str, str] = {}  # path -> digest
    surroundings: dict[str, str] = {}  # path -> stamp, for reporting edits outside the target
    restoring: tuple[str, str] | None = None  # versions: a write from one to the other that may be unfinished
    outcome: Outcome | None = None
    details: dict[str, Any] = {}  # what only this kind of run has

    @property
    def is_open(self) -> bool:
        """Until it has an outcome, and the target has been written to match."""
        return self.outcome is None or self.restoring is not None


class Try(Struct, kw_only=True):
    number: int = 0  # given by the store, from 1
    note: str
    candidate: str
    incumbent: str
    verdict: Verdict
    round: int | None = None  # shared by candidates that were judged together
    paired: bool = False
    seconds: float = 0.0
    usd: float = 0.0
    fixes: int | None = None  # the keep that it mends; `incumbent` is then the version before that keep
    taken_back: str = ""  # of a keep that no longer stands: undone, replaced (by a fix) or dropped (by `finish`)


class Undone(Struct):
    tries: list[Try]
    is_edit_waiting: bool  # an edit that has not been judged is still in the target
    set_aside: str | None  # the id of such an edit, if it had to make way


class Feedback(Struct, kw_only=True):
    number: int  # of the try
    thumb: str = ""  # up, down, best (the image that a person chose) or empty
    note: str = ""
    id: int = 0


class Findings(Struct):
    metric: Metric
    baseline: Baseline
    notes: list[str] = []
    checked: list[str] = []  # what was tried on the judge, and held
    unreached: dict[str, list[int]] = {}  # lines of each target
    survivors: list[str] = []  # mutants that the oracle accepts

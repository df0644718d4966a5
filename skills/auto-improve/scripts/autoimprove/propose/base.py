"""What the unattended loop asks of a proposer, and what it tells one."""

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import NamedTuple

from autoimprove.project import visibility
from autoimprove.propose.accounts import Accounts
from autoimprove.redaction import redact
from autoimprove.run.session import Session
from autoimprove.version import Version

UNCAPPED_GUESS_USD = 1.0  # with no cap and no earlier call to go by; it only keeps the total from reading as free


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """All that a proposer knows: each try starts from a new context."""

    goal: str
    incumbent: Version
    seconds_left: float  # for this proposal
    usd_left: float | None = None  # for this proposal; None without a dollar cap
    rules: list[str] = field(default_factory=list)  # the metric, and what must stay true
    instructions: str = ""  # the user's program.md
    profile: list[str] = field(default_factory=list)
    history: list[str] = field(default_factory=list)  # what was tried, and why it lost
    near_misses: list[str] = field(default_factory=list)
    feedback: list[str] = field(default_factory=list)  # from the dashboard
    paired: bool = False  # the run's one paired mutation is due
    direction: str = ""  # set when several proposers work at once

    def text(self) -> str:
        """As Markdown, without the target's content or a word on how to reply."""
        change = "Make one change."
        if self.paired:
            change = "Single changes have stopped winning. Make a paired one: two edits that only help together."
        if self.direction:
            change += f" Others are working on this too, so take this direction: {self.direction}."
        dollars = "" if self.usd_left is None else f" and {self.usd_left:.2f} US dollars"
        sections = {
            "Goal": self.goal,
            "Rules": _bullets(self.rules),
            "The user's instructions": self.instructions.strip(),
            "Where the time goes now": _bullets(self.profile),
            "Already tried": _bullets(self.history),
            "Near misses, worth combining": _bullets(self.near_misses),
            "The user's feedback": _bullets(self.feedback),
            "This try": f"{change} You have {self.seconds_left:.0f} seconds{dollars} at most.",
        }
        return "\n\n".join(f"# {title}\n\n{body}" for title, body in sections.items() if body)


def _bullets(items: list[str]) -> str:
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items)


class Proposal(NamedTuple):
    note: str  # the idea, in a few words
    version: Version
    usd: float = 0.0  # what it cost; the loop charges it, the proposer does not


class NoProposal(Exception):
    """This call gave nothing to judge. The loop charges `usd` and asks again, a few times at most."""

    def __init__(self, why: str, usd: float = 0.0, busy: bool = False) -> None:
        self.why, self.usd = redact(why), usd
        super().__init__(self.why)
        self.busy = busy  # a rate limit or an outage, which waiting may mend


class Proposer(ABC):
    """`propose` may be called from several threads at once. It raises Failure for what asking again cannot mend.

    `run --model M` builds `autoimprove.propose.model.ModelProposer(session, M)`.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.stopping = threading.Event()  # set when the run is interrupted
        visibility.redact_secrets_of(session.frozen)

    @property
    def metered(self) -> bool:
        """Whether it knows what its calls cost. If not, a run with a dollar cap refuses it."""
        return True

    @property
    def usual_usd(self) -> float:
        """The mean cost of this run's proposals; 0 before the first."""
        costs = Accounts(self.session.store.state).costs.get()
        return costs.usd / max(1, costs.proposals)

    def assumed_usd(self, allowed: float | None) -> float:
        """The charge for a call that ended without stating its cost, and that had `allowed` dollars to spend."""
        if not self.metered:
            return 0.0
        usd = self.usual_usd or self.most_usd(allowed)
        self.session.say(f"a call ended without stating its cost, so it counts as ${usd:.4f}")
        return usd

    def most_usd(self, allowed: float | None) -> float:
        return UNCAPPED_GUESS_USD if allowed is None else allowed

    @abstractmethod
    def propose(self, briefing: Briefing) -> Proposal:
        """A new version of the target, made from `briefing.incumbent`."""

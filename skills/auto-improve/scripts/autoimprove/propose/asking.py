"""Ask a proposer round after round: pay for each proposal once, lose none, and give up on one that is stuck."""

import dataclasses
import threading
from collections.abc import Generator
from time import monotonic, sleep

from autoimprove import progress
from autoimprove.errors import BudgetSpent, Failure
from autoimprove.propose.accounts import Accounts, Costs, Waiting
from autoimprove.propose.base import Briefing, NoProposal, Proposal, Proposer
from autoimprove.propose.briefing import briefings
from autoimprove.report import figures
from autoimprove.run import budget, commits, watch
from autoimprove.run.session import Say
from autoimprove.workloads.prompt.reserve import HoldoutReserve

MOST_FAULTS = 3  # rounds in a row that give nothing to judge
MOST_PAUSES = 6  # about two minutes in all; with a cap on minutes, a rate limit is waited out until then
LONGEST_PAUSE = 600.0  # seconds, so that little time is lost once a usage limit is lifted
GRACE = 8.0  # seconds after Ctrl-C; more than an interrupted agent gets for its last words


class Idle(NoProposal):
    """The proposer worked, but has nothing new."""


class Asker:
    def __init__(self, proposer: Proposer, width: int, timeout: float, say: Say) -> None:
        self.proposer, self.say = proposer, say
        self.width, self.timeout = width, timeout
        self.session, self.store = proposer.session, proposer.session.store
        self.lacks: list[NoProposal] = []  # one for each round since the last proposal
        self.accounts = Accounts(self.store.state)
        self._books = threading.Lock()

    def rounds(self) -> Generator[list[Proposal], None, None]:
        """Each is to be judged before the next is asked for. Raises BudgetSpent when asking again is no use."""
        if unanswered := self.accounts.in_flight.get():
            left = self._usd_left()
            each = self.proposer.assumed_usd(None if left is None else left / unanswered)
            self._book(unanswered * each, -unanswered)
        try:
            while True:
                while not (waiting := self._waiting()):
                    self._ask_round()
                self.lacks = []
                yield waiting
                self.accounts.waiting.set([])
        finally:
            for proposal in self._waiting():
                self.store.keep_version(proposal.version, "proposed, but the run stopped before judging it")

    def _waiting(self) -> list[Proposal]:
        return [
            Proposal(note, self.store.version(version), usd)
            for note, version, usd, incumbent in self.accounts.waiting.get()
            if not self.store.earlier(version, incumbent)
        ]

    def _ask_round(self) -> None:
        commits.require_unmoved(self.store)
        watch.require_intact(self.store)
        told = self._briefings()
        asked = "a change" if len(told) == 1 else f"{len(told)} changes"
        self.say(f"\nasking for {asked} (used: {budget.usage(self.store)})")
        errors = self._ask_all(told)
        lacks = [error for error in errors if isinstance(error, NoProposal)]
        for why in dict.fromkeys(lack.why for lack in lacks):
            self.say(f"no proposal:\n{figures.indented(why)}")
        if self._waiting():
            return
        if fatal := [error for error in errors if error not in lacks]:
            raise fatal[0]
        self.lacks.append(max(lacks, key=lambda lack: lack.busy))
        self._pause_or_give_up()

    def _usd_left(self) -> float | None:
        """For proposals. None without a cap."""
        dollars = budget.usage(self.store).usd
        return None if dollars.cap is None else max(0.0, dollars.left - HoldoutReserve(self.store.state).usd.get())

    def _briefings(self) -> list[Briefing]:
        """As many as the budget can pay for and judge."""
        store, usage, usual = self.store, budget.usage(self.store), self.proposer.usual_usd
        seconds = usage.minutes.left * 60 - (store.run.baseline.try_seconds if store.run.baseline else 0.0)
        usd = self._usd_left()
        if over := budget.why_over(store):
            raise self._ended(over)
        if seconds < 1 or (usd is not None and usd <= usual):
            raise self._ended(f"too few {'minutes' if seconds < 1 else 'dollars'} are left for another try")
        if not (usage.iterations.cap or usage.minutes.cap or usage.usd.used) and store.count() >= MOST_FAULTS:
            raise self._ended("dollars are the only cap, and the proposer reports no cost")
        affordable = usd // usual if usd and usual else self.width
        count = min(self.width, usage.iterations.left, affordable)
        told = briefings(self.session, int(count), min(self.timeout, seconds), usd)
        lately = [f"the last proposer gave nothing to judge: {lack.why}" for lack in self.lacks[-1:] if not lack.busy]
        return [dataclasses.replace(one, history=one.history + lately) for one in told]

    @progress.step("waiting for proposals")
    def _ask_all(self, told: list[Briefing]) -> list[Exception]:
        errors: list[Exception] = []
        ended = [threading.Event() for _ in told]

        def ask(briefing: Briefing, done: threading.Event) -> None:
            try:
                self._ask(briefing)
            except Exception as error:
                errors.append(error)
            finally:
                done.set()

        try:
            for one in zip(told, ended, strict=True):
                threading.Thread(target=ask, args=one, daemon=True).start()  # so that a hung call cannot block the exit
            for done in ended:
                while not done.wait(1.0):  # a blocking wait would sleep through a signal that lands on a thread
                    pass
        except KeyboardInterrupt:
            self.proposer.stopping.set()
            until = monotonic() + GRACE
            for done in ended:  # so that they can say what they cost
                done.wait(until - monotonic())
            raise
        return errors

    def _ask(self, briefing: Briefing) -> None:
        self._book(0.0, +1)
        try:
            proposal = self.proposer.propose(briefing)
        except Exception as error:
            self._book(error.usd if isinstance(error, NoProposal) else 0.0, -1)
            raise
        earlier = self.store.earlier(proposal.version.id, briefing.incumbent.id)
        is_new = not earlier and proposal.version != briefing.incumbent
        self._book(proposal.usd, -1, proposal if is_new else None)
        if not is_new:
            raise Idle(f"it repeated try {earlier.number}" if earlier else f"it changed nothing ({proposal.note})")

    def _book(self, usd: float, asked: int, proposal: Proposal | None = None) -> None:
        """In one step, so that after a kill a proposal is either paid for and waiting, or still counted as asked."""
        store, accounts = self.store, self.accounts
        with self._books, store.transaction():
            accounts.in_flight.set(accounts.in_flight.get() + asked)
            if usd:
                store.spend(usd)
            if proposal:
                entry = Waiting(proposal.note, store.keep_version(proposal.version), usd, store.run.incumbent)
                accounts.waiting.set([*accounts.waiting.get(), entry])
                costs = accounts.costs.get()
                accounts.costs.set(Costs(costs.usd + usd, costs.proposals + 1))

    def _pause_or_give_up(self) -> None:
        last = self.lacks[-1]
        minutes = budget.usage(self.store).minutes
        alike = sum(lack.busy == last.busy for lack in self.lacks)
        if last.busy and (minutes.cap or alike <= MOST_PAUSES):
            pause = min(2.0 ** min(alike, 20), LONGEST_PAUSE, minutes.left * 60)
            self.say(f"waiting {pause:.0f} s before asking again")
            sleep(pause)
        elif alike >= MOST_FAULTS and isinstance(last, Idle):
            raise self._ended(f"the proposer had nothing new {alike} times in a row")
        elif alike >= MOST_FAULTS:
            raise Failure(
                f"the proposer failed {alike} times in a row:\n{figures.indented(last.why)}",
                "mend that and run the same command again, or end the run with `auto-improve finish`",
            )

    def _ended(self, why: str) -> BudgetSpent:
        """A search that was cut short by faults must not read as one that found nothing."""
        faults = [f"{why}; the last call gave nothing: {figures.one_line(lack.why, 300)}" for lack in self.lacks[-1:]]
        return BudgetSpent(why, notes=faults)

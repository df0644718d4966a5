"""The whole loop, unattended: start or resume, judge what is proposed, and finish."""

import contextlib
import re
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from autoimprove import extras
from autoimprove.audit import examine
from autoimprove.errors import BudgetSpent, Refused
from autoimprove.propose.agent import agent_named
from autoimprove.propose.asking import Asker
from autoimprove.propose.base import Proposal, Proposer
from autoimprove.report import figures, final, readiness, screens
from autoimprove.report.figures import View
from autoimprove.run import budget, finish, ratchet, start
from autoimprove.run.records import Findings, Try
from autoimprove.run.rounds import play
from autoimprove.run.session import Say, Session, opened
from autoimprove.run.store import Store, find_root, run_ids
from autoimprove.version import Version

Rounds = Generator[list[Proposal], None, None]


@dataclass(frozen=True, kw_only=True)
class Plan:
    agent: str = ""
    model: str = ""
    candidates: Path | None = None
    width: int = 1
    ray: str | None = None
    timeout: float = 1200.0  # seconds for one proposal
    commit: bool = False

    def rounds(self, session: Session, say: Say) -> Rounds:
        """Raises at once, before anything is asked, if this plan cannot work."""
        if self.ray:
            extras.need("ray")
        if self.candidates:
            return _prepared(session, play.read_candidates(session, self.candidates), self.width)
        proposer = self._proposer(session)
        session.meters_dollars = proposer.metered
        if session.store.run.budget.usd and not proposer.metered:
            raise Refused(
                f"refused: the budget has a dollar cap, but what `{self.agent or self.model}` costs cannot be metered",
                "use `--agent claude` or a `--model` with a known price, or start a run whose budget has no `usd`",
            )
        return Asker(proposer, self.width, self.timeout, say).rounds()

    def _proposer(self, session: Session) -> Proposer:
        if self.agent:
            return agent_named(session, self.agent, self.model)
        from autoimprove.propose.model import ModelProposer

        return ModelProposer(session, self.model)


def run(brief_file: Path, plan: Plan, say: Say) -> View:
    def examine_with_plan(draft: Session) -> Findings:
        plan.rounds(draft, say).close()  # a plan that cannot work is refused before the audit is paid for
        return examine(draft)

    root = _open_run(brief_file)
    if not root:
        store, findings = start.start(brief_file, examine_with_plan, say)
        store.close()
        say(f"started run {store.id}\n{readiness.ready(findings).text}")
    with opened(root or store.root, "run", say) as session:
        if root:
            say(f"resuming run {session.store.id} (used: {budget.usage(session.store)})")
        notes = search(session, plan, say)
        finish.finish(session).notes += notes
        session.store.save()
        if plan.commit:
            finish.commit(session, final.commit_message(session.store))
        return final.publish(session.store)


def _open_run(brief_file: Path) -> Path | None:
    """The root of the project, if it has an open run that is not of another brief."""
    root = find_root(brief_file.parent.resolve())
    if not root or not run_ids(root):
        return None
    with contextlib.closing(Store.find(root)) as store:
        last = store.run
    is_open = last.kind != "image" and (not last.outcome or last.restoring)
    is_another = brief_file.exists() and brief_file.resolve() != (root / last.brief_path).resolve()
    return root if is_open and not is_another else None


def search(session: Session, plan: Plan, say: Say) -> list[str]:
    """Judges until the budget or the proposals end. Returns notes for the report."""
    store, notes = session.store, []
    with contextlib.closing(plan.rounds(session, say)) as proposed:
        try:
            if session.on_disk() != session.incumbent:
                _show(session, [ratchet.attempt(session, "the edit that was waiting in the target")], say)
            for proposals in proposed:
                _judge(session, proposals, plan, say)
        except BudgetSpent as spent:
            say(f"\n{spent.message}")
            notes = spent.details.get("notes", [])
    judged = {made.candidate for made in store.tries()}
    aside = [(version, why) for version, why in store.set_aside() if version not in judged]
    return notes + [f"`auto-improve show {version}` has an edit that was set aside ({why})" for version, why in aside]


def _judge(session: Session, proposals: list[Proposal], plan: Plan, say: Say) -> None:
    session.prepaid = {proposal.version.id: proposal.usd for proposal in proposals if proposal.usd}
    if len(proposals) == 1 and not plan.ray:
        note, version, _ = proposals[0]
        say(f"\n{figures.one_line(note)}")
        say(screens.try_text(session.store, ratchet.attempt(session, note, candidate=version)))
        final.write_results(session.store)
    else:
        candidates = [(proposal.note, proposal.version) for proposal in proposals]
        _show(session, play.attempt_round(session, candidates, ray=plan.ray), say)


def _show(session: Session, tries: list[Try], say: Say) -> None:
    final.write_results(session.store)
    for made in tries:
        say(f"\n{figures.one_line(made.note)}\n{screens.try_text(session.store, made)}")


def _prepared(session: Session, candidates: list[tuple[str, Version]], width: int) -> Rounds:
    """In order, less those that have been judged, so that the same command resumes."""
    judged = {made.candidate for made in session.store.tries()}
    left = [Proposal(_idea(name), version) for name, version in candidates if version.id not in judged]
    for first in range(0, len(left), width):
        yield left[first : first + width]


def _idea(name: str) -> str:
    """`2-use-a-set.py` is the idea `use a set`. A name such as `b.py` says too little to be cut."""
    words = re.fullmatch(r"\d+-(\w+(?:-\w+)+)(\.\w+)?", name)
    return words[1].replace("-", " ") if words else name

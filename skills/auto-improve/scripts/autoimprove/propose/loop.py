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
from autoimprove.report import figures, final, pull_request, readiness, results, screens
from autoimprove.report.figures import View
from autoimprove.run import budget, finish, runs, start
from autoimprove.run.records import Findings
from autoimprove.run.rounds import play
from autoimprove.run.session import Say, Session, on
from autoimprove.run.store import Store

Rounds = Generator[list[Proposal], None, None]


@dataclass(frozen=True, kw_only=True)
class Plan:
    agent: str = ""
    model: str = ""
    candidates: Path | None = None
    width: int = 1
    ray: str | None = None
    timeout: float = 1200.0  # seconds for one proposal: an agent that reads, edits and tests can take many minutes
    commit: bool = False

    def rounds(self, session: Session, say: Say) -> Rounds:
        """Raises at once, before anything is asked, if this plan cannot work."""
        if self.ray:
            extras.need("ray")
        if self.candidates:
            return _prepared(session, play.read_folder(session, self.candidates), self.width)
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

    store = resumed = _open_run(brief_file)
    if not store:
        store, findings = start.start(brief_file, examine_with_plan, say)
        say(f"started run {store.id}\n{readiness.ready(findings).text}")
    with contextlib.closing(store), on(store, "run", say) as session:
        if resumed:
            say(f"resuming run {store.id} (used: {budget.usage(store)})")
        if not store.run.outcome:  # it has one if a kill came just as the run ended
            notes = search(session, plan, say)
            finish.finish(session).notes += notes
            store.save()
        try:
            if plan.commit:
                finish.commit(session, pull_request.commit_message(store))
        finally:  # a commit that is refused must not cost the report
            view = final.publish(store)
        return view


def _open_run(brief_file: Path) -> Store | None:
    """The project's open run, unless it is of another brief."""
    store = runs.editing(brief_file.parent)
    if store and brief_file.exists() and brief_file.resolve() != (store.root / store.run.brief_path).resolve():
        return None
    return store


def search(session: Session, plan: Plan, say: Say) -> list[str]:
    """Judges until the budget or the proposals end. Returns notes for the report."""
    store, notes = session.store, []
    with contextlib.closing(plan.rounds(session, say)) as proposed:
        try:
            if session.on_disk() != session.incumbent:
                _judge(session, [Proposal("the edit that was waiting in the target", session.on_disk())], None, say)
            for proposals in proposed:
                _judge(session, proposals, plan.ray, say)
        except BudgetSpent as spent:
            say(f"\n{spent.message}")
            notes = spent.details.get("notes", [])
    judged = {made.candidate for made in store.tries()}
    aside = [(version, why) for version, why in store.set_aside() if version not in judged]
    return notes + [f"`auto-improve show {version}` has an edit that was set aside ({why})" for version, why in aside]


def _judge(session: Session, proposals: list[Proposal], ray: str | None, say: Say) -> None:
    session.prepaid = {proposal.version.id: proposal.usd for proposal in proposals if proposal.usd}
    is_alone = len(proposals) == 1
    if is_alone:  # the idea then heads the judge's progress lines
        say(f"\n{figures.one_line(proposals[0].note)}")
    tries = play.attempt_round(session, [(proposal.note, proposal.version) for proposal in proposals], ray=ray)
    results.write_results(session.store)
    for made in tries:
        if not is_alone:
            say(f"\n{figures.one_line(made.note)}")
        say(screens.try_text(session.store, made))


def _prepared(session: Session, folder: dict[str, play.Contents], width: int) -> Rounds:
    """In order, each on the incumbent of its turn. Those already judged are left out, so that the command resumes."""
    store, original = session.store, session.original
    judged = {(made.incumbent, made.candidate) for made in store.tries()}
    incumbents = [store.version(version) for version in {incumbent for incumbent, _ in judged}]
    left = []
    for name, contents in folder.items():
        # A file that is only a copy of the original's is no edit, and must not undo an earlier keep.
        edits = {path: data for path, data in contents.items() if data != original.state(path).data}
        if not any((incumbent.id, incumbent.replace(edits).id) in judged for incumbent in incumbents):
            left.append((_idea(name), edits))
    for first in range(0, len(left), width):
        yield [Proposal(idea, session.incumbent.replace(edits)) for idea, edits in left[first : first + width]]


def _idea(name: str) -> str:
    """`2-use-a-set.py` is the idea `use a set`. A name such as `b.py` says too little to be cut."""
    words = re.fullmatch(r"\d+-(\w+(?:-\w+)+)(\.\w+)?", name)
    return words[1].replace("-", " ") if words else name

"""The loop in this process: what proposers are told, what they cost, and when it gives up."""

import re
import threading

import pytest
from projects import PROSE

from autoimprove.errors import Failure
from autoimprove.propose import asking, loop
from autoimprove.propose.accounts import Accounts
from autoimprove.propose.base import NoProposal, Proposal, Proposer
from autoimprove.run.records import Feedback


def run(project, **plan):
    return loop.run(project / "auto-improve.yaml", loop.Plan(**plan), lambda line: None).data


def words(count):
    return "30 days" + " x" * count


@pytest.fixture
def scripted(monkeypatch):
    """Give it answers, each a text, an error or a function; the last repeats. It returns the briefings."""

    def install(*answers, usd=0.0):
        told, lock = [], threading.Lock()

        class Scripted(Proposer):
            def propose(self, briefing):
                with lock:
                    answer = answers[min(len(told), len(answers) - 1)]
                    told.append(briefing)
                answer = answer() if callable(answer) else answer
                if isinstance(answer, BaseException):
                    raise answer
                return Proposal(f"say {answer}", briefing.incumbent.replace({"docs/copy.txt": answer.encode()}), usd)

        monkeypatch.setattr(loop.Plan, "_proposer", lambda plan, session: Scripted(session))
        return told

    return install


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(asking, "sleep", taken.append)
    return taken


def test_each_proposer_hears_what_failed_the_feedback_and_when_the_paired_mutation_is_due(project, scripted):
    project.prose(budget={"iterations": 9, "flat_rounds": 2}).begin().attempt("No.", "say no")
    project.store.add_feedback(Feedback(number=1, thumb="down", note="too curt"))
    told = scripted(words(40), words(41))
    assert run(project)["outcome"] == "no-improvement"
    assert [briefing.paired for briefing in told] == [False, True]
    assert re.search(r"try 1 \(reverted, incorrect\): say no\n.*30 days", told[0].text())
    assert "on try 1 (say no): thumbs down; too curt" in told[0].text()


def test_costs_are_charged_once_and_the_proposal_that_takes_the_last_dollar_is_judged(project, scripted):
    project.prose(budget={"iterations": 9, "usd": 1}).begin()
    told = scripted(NoProposal("garbled", usd=0.25), words(1), usd=0.875)
    assert run(project)["outcome"] == "improved"
    assert [briefing.usd_left for briefing in told] == [1, 0.75]
    assert (project.store.spent(), [made.usd for made in project.store.tries()]) == (1.125, [0.875])


def test_nothing_is_asked_for_that_the_dollars_left_are_unlikely_to_cover(project, scripted):
    project.prose(budget={"iterations": 9, "usd": 1}).begin()
    scripted(words(3), words(2), words(1), usd=0.375)
    run(project)
    assert project.store.spent() == 0.75


def test_a_dollar_cap_alone_starts_a_run_but_a_proposer_that_costs_nothing_cannot_spin_under_it(project, scripted):
    project.prose(budget={"usd": 1})
    told = scripted(*map(words, range(9, 0, -1)))
    assert (run(project)["outcome"], len(told)) == ("improved", 3)


def test_a_call_that_was_killed_is_charged_at_the_usual_cost(project, scripted):
    project.prose(budget={"iterations": 2}).begin()
    scripted(words(2), Failure("stop here"), usd=0.5)
    with pytest.raises(Failure, match="stop here"):
        run(project)
    Accounts(project.store.state).in_flight.set(1)
    scripted(words(1), usd=0.5)
    run(project)
    assert project.store.spent() == 1.5


def test_a_first_call_that_was_killed_is_charged_all_that_it_was_allowed(project, scripted):
    Accounts(project.prose(budget={"iterations": 9, "usd": 2}).begin().store.state).in_flight.set(1)
    told = scripted(words(1), usd=0.5)
    run(project)
    assert (project.store.spent(), told) == (2, [])


@pytest.mark.parametrize(("answer", "calls", "why"), [(PROSE, 3, "changed nothing"), ("No.", 4, "repeated try 1")])
def test_a_proposer_with_nothing_new_ends_the_run_and_the_report_says_so(project, scripted, answer, calls, why):
    project.prose(budget={"minutes": 60}).begin()
    told = scripted(answer)
    ending = run(project)
    assert (ending["outcome"], len(told)) == ("no-improvement", calls)
    assert why in ending["notes"][0] and why in told[-1].text()


def test_a_rate_limit_is_waited_out_with_growing_pauses_and_spends_no_iteration(project, scripted, pauses):
    project.prose(budget={"iterations": 1, "minutes": 600}).begin()
    scripted(*[NoProposal("429", busy=True)] * 11, words(1))
    assert run(project)["outcome"] == "improved"
    assert pauses == [2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600]


def test_without_a_cap_on_minutes_a_lasting_rate_limit_leaves_the_run_open(project, pauses):
    project.prose().begin()
    with pytest.raises(Failure, match="Rate limit"):
        run(project, agent="echo Rate limit reached >&2; exit 1")
    assert len(pauses) == 6 and not project.store.run.outcome


@pytest.mark.parametrize(
    ("agent", "why"),
    [
        ("exec sleep 600", "stopped after"),
        ("rm docs/copy.txt", "deleted docs/copy.txt"),
        ("rm docs/copy.txt; mkdir docs/copy.txt", "unreadable"),
        ("./no-such-agent", "could not be started"),
    ],
)
def test_an_agent_that_goes_wrong_gets_no_verdict(project, agent, why):
    project.prose().begin()
    with pytest.raises(Failure, match=why):
        run(project, agent=agent, timeout=0.1 if "sleep" in agent else 60)
    assert project.read("docs/copy.txt") == PROSE and not project.store.count()


def test_an_edit_that_waits_in_the_target_is_judged_and_one_made_meanwhile_is_set_aside(project, scripted):
    project.prose(budget={"iterations": 2}).begin().write("docs/copy.txt", words(5))
    scripted(lambda: project.write("docs/copy.txt", "my draft") and words(1))
    ending = run(project)
    assert [made.verdict.after for made in project.store.tries()] == [7, 3]
    aside = re.search(r"show (\w+)", "\n".join(ending["notes"]))[1]
    assert project.store.version(aside).files["docs/copy.txt"].data == b"my draft"


def test_a_wide_round_asks_at_once_in_different_directions_within_the_budget(project, scripted):
    project.prose(budget={"iterations": 4, "usd": 3}).begin()
    together = threading.Barrier(3)

    def after_all_have_begun(text):
        return lambda: (together.wait(60), text)[1]

    told = scripted(*map(after_all_have_begun, [words(5), words(2), "No."]), words(1), usd=0.25)
    assert run(project, width=3)["outcome"] == "improved"
    assert len({briefing.direction for briefing in told[:3]}) == 3
    assert [briefing.usd_left for briefing in told] == [1, 1, 1, 2.25]
    assert (project.store.count(), project.store.spent(), project.read("docs/copy.txt")) == (4, 1, words(1))


def test_one_failure_in_a_wide_round_does_not_lose_the_other_proposals(project, scripted):
    project.prose(budget={"iterations": 2}).begin()
    scripted(words(1), Failure("signed out"))
    with pytest.raises(Failure, match="signed out"):
        run(project, width=2)
    assert project.read("docs/copy.txt") == words(1)


def test_an_agent_starts_beside_the_brief_and_can_edit_a_target_that_is_a_link(project):
    project.write("site/real.txt", PROSE).write(
        "site/agent.sh", 'echo Refunds take 30 days. > "$AUTO_IMPROVE_TARGET"\n'
    )
    (project / "site/copy.txt").symlink_to("real.txt")
    project.brief(target="copy.txt", metric="words", oracle={"must_keep": ["30 days"]}, budget={"iterations": 1})
    (project / "auto-improve.yaml").rename(project / "site/auto-improve.yaml")
    project.committed()
    ending = loop.run(project / "site/auto-improve.yaml", loop.Plan(agent="sh agent.sh"), print)
    assert ending.data["outcome"] == "improved"
    assert (project / "site/copy.txt").is_symlink() and project.read("site/real.txt") == "Refunds take 30 days.\n"

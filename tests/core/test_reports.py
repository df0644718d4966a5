"""What the screens, the report and the commit message say of a run, from made-up ledgers."""

import pytest
from dashboard.staged import add, new_run

from autoimprove.judges.base import Verdict
from autoimprove.report import final, pull_request, screens, status
from autoimprove.report.round import played
from autoimprove.run.records import Feedback, Outcome

CHECKED = ["412 inputs", "3 of 3 changed branches", "left out: the timestamp"]
SLOWER = "empty lists are 3 times slower"


def end(store, made, name="improved", notes=()):
    verdict = Verdict(reason="better", gain=0.2, before=1.0, after=0.8, checked=CHECKED, notes=list(notes))
    store.run.outcome = Outcome(outcome=name, version=made.candidate, verdict=verdict, notes=list(notes))


def all_forms(store):
    view = final.publish(store)
    as_json = "\n".join(view.data["checked"] + view.data["notes"])
    return [view.text, as_json, (store.folder / "report.md").read_text(), pull_request.commit_message(store)]


@pytest.fixture
def store(project):
    return new_run(project.root)


def test_a_kept_try_says_briefly_what_was_checked_and_show_says_all(store):
    made = add(store, reason="better", gain=0.2, checked=[*CHECKED, "long " * 100, "the last"])
    for view in (screens.tried(store, made, []), played(store, [made], [])):
        assert "checked: 412 inputs; 3 of 3" in view.text and "the last" not in view.text
        assert view.data["checked"][-1] == "the last"
    assert "the last" in screens.shown(store, "1").text


def test_what_was_checked_and_the_notes_of_kept_tries_are_in_every_form_of_the_result_once(store):
    add(store, reason="better", gain=0.1, notes=[SLOWER, "it adds about 12 ms to import"])
    add(store, reason="worse", gain=-0.1, notes=["of a loser"])
    last = add(store, reason="better", gain=0.1, notes=[SLOWER])
    add(store, reason="better", gain=0.1, notes=["of a keep that failed the holdout"])
    end(store, last, notes=["it adds about 14 ms to import"])
    for text in all_forms(store):
        assert [text.count(phrase) for phrase in (*CHECKED, SLOWER, "ms to import", "14 ms")] == [1] * 6
        assert "of a loser" not in text and "of a keep" not in text


def test_a_note_of_several_lines_stays_inside_its_bullet_in_the_commit(store):
    end(store, add(store, reason="better", gain=0.1), notes=["review these:\n# line 3"])
    assert pull_request.commit_message(store).endswith("Notes:\n- review these:\n  # line 3\n")


def test_nothing_is_called_checked_when_the_gain_did_not_hold(store):
    end(store, add(store, reason="better", gain=0.1, notes=[SLOWER]), "no-improvement")
    assert not any("412" in text or SLOWER in text for text in all_forms(store))


def test_notes_on_the_working_tree_stay_out_of_the_commit(project):
    project.prose().begin().write("scratch.txt", "unrelated")
    assert "scratch.txt" in project.attempt("Refunds take 30 days.\n").notes[0]
    project.finish()
    assert "scratch.txt" not in pull_request.commit_message(project.store)


def test_an_unverified_try_is_a_revert_with_its_reason(store):
    made = add(store, "drop a branch", "unverified", why="nothing reached line 7")
    assert screens.try_text(store, made) == "try 1: REVERT (unverified)\n  nothing reached line 7"
    assert screens.log(store, None).text.split() == ["1", "revert", "unverified", "-", "drop", "a", "branch"]


def test_rendering_leaves_the_ledger_as_it_was(store):
    made = add(store, reason="better", gain=0.2)
    store.add_feedback(Feedback(number=1, note="more of this"))
    ledger = (store.folder / "ledger.sqlite").read_bytes()
    assert "more of this" in screens.tried(store, made, store.feedback()).text + status.describe(store).text
    end(store, made)
    final.publish(store)
    assert (store.folder / "ledger.sqlite").read_bytes() == ledger


def test_a_plain_try_imports_nothing_for_racing(project):
    project.prose().begin().write(project.target, "Refunds take 30 days.\n")
    said = project.cli("try", "-m", "cut", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "KEEP" in said and "autoimprove.run.ratchet" in said
    assert "rounds.contest" not in said and "rounds.backends" not in said

"""Second thoughts: a keep can be taken back or mended, whatever is left of the budget."""

import os
import sys

import pytest
from projects import Project

from autoimprove.errors import BudgetSpent, Failure, Misuse, Refused
from autoimprove.run import ratchet, undo
from autoimprove.run.session import Session, opened

TARGET = "docs/copy.txt"
LONG = "Refunds are really very much paid within 30 days.\n\nOne.\n\nPlease do not ever write.\n\nTwo.\n\nThe end.\n"
FIRST = LONG.replace("really very much ", "")
CURT = FIRST.replace("Please do not ever write", "Write")
MENDED = FIRST.replace("Please do not ever write", "Do not write")


def begin(project, **keys):
    project.prose(**keys).write(TARGET, LONG).committed().begin()
    assert project.attempt(FIRST, "no filler").keep and project.attempt(CURT, "no please").keep
    return project


def take_back(project, after=None):
    with opened(project.root, "undo") as session:
        return undo.take_back(session, after)


def fix(project, content):
    project.write(project.target, content)
    with opened(project.root, "try") as session:
        return ratchet.attempt_fix(session, "say not").verdict


def standings(project):
    return [made.taken_back or made.verdict.reason for made in project.store.tries()]


def test_with_the_budget_spent_undo_takes_back_the_last_keep_and_every_report_says_so(project):
    begin(project, budget={"iterations": 2})
    assert "undid try 2: no please" in project.cli("undo")
    results = (project.store.folder / "results.tsv").read_text().splitlines()
    assert [row.split("\t")[1] for row in results[1:]] == ["keep", "undone"]
    status = project.json("status")
    assert (status["kept"], status["value"], status["tries"][1]["verdict"]) == (1, 15, "undone")
    assert "kept 1 of 2" in project.cli("finish", "--commit")
    assert project.read(TARGET) == FIRST
    assert "| 2 | undone |" in (project.store.folder / "report.md").read_text()
    assert "no please" not in project.git("log")
    assert "start --carry" in project.cli("undo", code=3)


def test_with_the_budget_spent_a_fix_is_kept_though_it_is_worse_than_the_keep_that_it_mends(project):
    begin(project, budget={"iterations": 2, "flat_rounds": 1})
    made = project.write(TARGET, MENDED).json("try", "--fix", "-m", "say not")
    assert (made["verdict"], made["fixes"], made["before"], made["after"]) == ("keep", 2, 15, 13)
    assert "replaced" in project.cli("log")
    assert project.finish().outcome == "improved"
    assert project.read(TARGET) == MENDED


@pytest.mark.parametrize(
    ("content", "reason"), [(MENDED.replace("30", "60"), "incorrect"), (FIRST.replace("ever", "now"), "tie")]
)
def test_a_fix_that_is_wrong_or_gains_nothing_leaves_the_keep_and_is_no_step_towards_a_stall(project, content, reason):
    assert fix(begin(project), content).reason == reason
    assert (project.read(TARGET), standings(project), project.store.run.flat) == (CURT, ["better"] * 2 + [reason], 0)


def test_a_fix_is_judged_after_the_minutes_have_run_out(project):
    begin(project, budget={"minutes": 5}, oracle={"must_keep": ["30 days"], "command": "true"})
    store = project.store
    store.run.seconds = 301
    store.save()
    with pytest.raises(BudgetSpent):
        project.attempt(MENDED)
    assert fix(project, MENDED).keep


def test_undo_takes_a_keep_back_with_its_fixes_unless_a_try_is_named(project):
    assert fix(begin(project), MENDED).keep and fix(project, MENDED.replace("Do not", "Never")).keep
    take_back(project, 3)
    assert (project.read(TARGET), standings(project)) == (MENDED, ["better", "replaced", "better", "undone"])
    take_back(project)
    assert (project.read(TARGET), standings(project)) == (FIRST, ["better", "undone", "undone", "undone"])
    take_back(project, 0)
    assert (project.read(TARGET), project.store.run.value) == (LONG, 18)
    assert project.finish().outcome == "no-improvement"


def test_an_undone_keep_can_be_judged_again(project):
    take_back(begin(project))
    assert project.attempt(CURT).keep


def test_an_edit_that_was_not_judged_stays_in_the_target_or_else_is_set_aside(project):
    begin(project).write(TARGET, CURT.replace("The end", "Mine"))
    assert take_back(project).is_edit_waiting
    assert project.read(TARGET) == FIRST.replace("The end", "Mine")
    overlapping = FIRST.replace("paid", "sent")
    saved = take_back(project.write(TARGET, overlapping)).set_aside
    assert project.read(TARGET) == LONG
    assert project.store.version(saved).state(TARGET).data.decode() == overlapping


def test_a_kill_between_the_store_and_the_write_is_made_good_by_the_next_command(project, monkeypatch):
    begin(project)
    with opened(project.root, "undo") as session, monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Session, "settle", lambda self: sys.exit())
        undo.take_back(session)
    assert project.read(TARGET) == CURT
    assert (project.json("status")["pending_edit"], project.read(TARGET)) == (False, FIRST)


def test_a_committed_keep_can_be_mended_but_not_undone(project):
    begin(project).git("commit", "-qam", "both keeps")
    assert fix(project, MENDED).keep
    with pytest.raises(Refused, match="try 2 has been committed"):
        take_back(project)
    assert project.read(TARGET) == MENDED


def test_a_mistaken_undo_or_fix_changes_nothing_and_names_the_way(project):
    begin(project)
    assert "`auto-improve undo 1` takes back" in project.cli("undo", "2", code=2)
    with pytest.raises(Misuse, match="the version before try 2"):
        fix(project, FIRST)
    assert standings(project) == ["better", "better"]
    take_back(project, 0)
    with pytest.raises(Failure, match="no keep to take back"):
        take_back(project)
    with pytest.raises(Misuse, match="no keep to mend"):
        fix(project, MENDED)
    assert project.read(TARGET) == MENDED


def test_in_a_folder_undo_brings_back_what_the_keep_deleted_and_leaves_a_new_file_of_the_users(project):
    project.prose(target="docs/").write("docs/more.txt", "Many more words are here.\n").committed().begin()
    (project.write("docs/less.txt", "Words.\n") / "docs/more.txt").unlink()
    assert project.json("try", "-m", "shorter")["verdict"] == "keep"
    take_back(project.write("docs/mine.txt", "Mine.\n"))
    assert sorted(os.listdir(project / "docs")) == ["copy.txt", "mine.txt", "more.txt"]


def test_when_a_fix_fails_the_holdout_finish_does_not_fall_back_to_what_it_mended(tmp_path):
    project = begin(Project(tmp_path), holdout={"command": f"! grep -q 'Do not' {TARGET}"})
    assert fix(project, MENDED).keep
    assert (project.finish().outcome, project.read(TARGET)) == ("failed-holdout", LONG)

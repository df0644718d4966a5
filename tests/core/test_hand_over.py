"""What `finish` hands to a reviewer: only the changes that contribute, their shares, a description and commits."""

import random
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from projects import COMMAND, Project

from autoimprove.brief import Brief
from autoimprove.report import markdown, pull_request
from autoimprove.run import prune, ratchet
from autoimprove.run.session import opened
from autoimprove.stats.estimate import Pair
from autoimprove.stats.race import Pace

GAP = "\n#\n#\n"
# The cost is exact, and with `CACHED` the value of `PARSE` no longer matters to it.
MODEL = GAP.join(
    ["PARSE = 50", "WRITE = 40", "CACHED = False", "def cost():\n    return 10 + WRITE + PARSE * (not CACHED)\n"]
)
FASTER_PARSE, FASTER_WRITE, CACHE = ("PARSE = 50", "PARSE = 30"), ("WRITE = 40", "WRITE = 10"), ("= False", "= True")
TEXT = "Refunds are really very much paid within 30 days.\n\nOne.\n\nPlease do kindly write to us.\n"
NO_FILLER, NO_PLEASE = ("really very much ", ""), ("Please do kindly write", "Write")


def keep(project, note, edit):
    assert project.attempt(project.read(project.target).replace(*edit), note).keep


def priced(project, **keys):
    project.write("model.py", MODEL).write("judge/cost.py", "import model\nprint('cost:', model.cost())\n")
    usual = {
        "target": "model.py",
        "workload": {"command": f"PYTHONPATH=. {sys.executable} -S judge/cost.py"},
        "metric": {"printed": "cost", "better": "lower"},
        "oracle": {"ignore": ["unreached"]},
    }
    project.brief(**usual | keys).committed().begin()
    keep(project, "parse faster", FASTER_PARSE)
    return project


def shortened(project):
    project.prose().write(project.target, TEXT).committed().begin()
    keep(project, "no filler", NO_FILLER)
    keep(project, "no please", NO_PLEASE)
    return project


def test_a_change_that_a_later_one_made_needless_is_dropped_and_its_share_goes_to_that_one(project):
    keep(priced(project), "write faster", FASTER_WRITE)
    keep(project, "cache", CACHE)
    result = project.json("finish", "--branch", "cheaper")
    assert (result["outcome"], result["after"], result["dropped"]) == ("improved", 20, [1])
    assert [(c["note"], c["share"], c["lines"]) for c in result["changes"]] == [
        ("write faster", 30 / 80, {"model.py": [[4, 4]]}),
        ("cache", 50 / 80, {"model.py": [[7, 7]]}),
    ]
    assert project.read("model.py") == MODEL.replace(*FASTER_WRITE).replace(*CACHE)
    assert project.git("show", "cheaper~:model.py") == MODEL.replace(*FASTER_WRITE)
    assert [made["verdict"] for made in project.json("log")["tries"]] == ["dropped", "keep", "keep"]
    assert "parse faster" not in Path(result["pull_request"]).read_text() + pull_request.commit_message(project.store)
    project.git("commit", "-qam", "by hand")
    assert project.json("start", "--carry", "1")["carried"]["try"] is None


@pytest.mark.parametrize("checker", ["oracle", "holdout"])
def test_a_change_that_the_result_needs_in_order_to_be_right_is_not_dropped(project, checker):
    check = {"command": "grep -q '= False' model.py || grep -q 'PARSE = 30' model.py"}
    keep(
        priced(project, **{checker: check | ({"ignore": ["unreached"]} if checker == "oracle" else {})}), "cache", CACHE
    )
    outcome = project.finish()
    assert (outcome.outcome, outcome.dropped, len(outcome.changes)) == ("improved", [], 2)
    assert "PARSE = 30" in project.read("model.py")


@pytest.mark.parametrize("reason", ["fixed", "committed", "no time"])
def test_a_needless_change_stays_if_it_was_fixed_or_committed_or_the_minutes_are_spent(project, reason):
    priced(project, budget={"minutes": 60})
    if reason == "fixed":
        with opened(project.write("model.py", MODEL.replace("50", "35")).root, "try") as session:
            assert ratchet.attempt_fix(session, "bound it").verdict.keep
    if reason == "committed":
        project.git("commit", "-qam", "the first keep")
    keep(project, "cache", CACHE)
    if reason == "no time":
        store = project.store
        store.run.seconds = 3601
        store.save()
    outcome = project.finish()
    assert (outcome.outcome, outcome.dropped) == ("improved", [])
    assert outcome.changes[0].note == "parse faster" + "; bound it" * (reason == "fixed")
    assert any("minutes were spent" in note for note in outcome.notes) == (reason == "no time")


@pytest.mark.parametrize(("loss", "fewest", "most"), [(0.0, 0.7, 1.0), (0.04, 0.0, 0.02), (0.1, 0.0, 0.0)])
def test_under_noise_a_needless_change_usually_goes_and_one_that_contributes_stays(loss, fewest, most):
    rng = random.Random(1)
    judge = SimpleNamespace(
        brief=Brief(),
        pace=lambda final: Pace(2, 15, noise=0.04),
        race_sample=lambda *_: Pair(1.0, rng.gauss(1 + loss, 0.03)),
    )
    dropped = sum(prune._is_as_good(judge, None, None, tolerance=0.02) for _ in range(300)) / 300
    assert fewest <= dropped <= most


def test_keeps_that_rewrite_the_same_lines_are_one_change(project):
    keep(shortened(project), "no us", (" to us", ""))
    changes = project.finish().changes
    assert [(c.tries, c.note, c.share, c.added, c.removed) for c in changes] == [
        ([1], "no filler", 3 / 8, 1, 1),
        ([2, 3], "no please; no us", 5 / 8, 1, 1),
    ]


def test_a_branch_has_a_commit_for_each_change_and_leaves_the_checkout_and_the_index_alone(project):
    shortened(project).write("staged.txt", "mine").git("add", "staged.txt")
    status = project.git("status", "--porcelain", "--branch")
    assert "--branch NAME" in project.cli("finish")
    assert "already exists" in project.cli("finish", "--branch", "main", code=1)
    project.cli("finish", "--branch", "shorter")
    assert project.json("finish", "--branch", "shorter")["branch"] == "shorter"
    assert project.git("log", "--format=%s", "shorter").splitlines() == ["no please", "no filler", "first"]
    assert project.git("diff", "--name-only", "main", "shorter") == "docs/copy.txt\n"
    assert project.git("show", "shorter:docs/copy.txt") == project.read("docs/copy.txt")
    assert project.git("status", "--porcelain", "--branch") == status
    project.cli("finish", "--commit")
    assert "no filler (50% of the gain)" in project.git("log", "-1")
    assert "committed already" in project.cli("finish", "--branch", "again", code=3)


def test_a_branch_follows_files_that_come_and_go_and_leaves_out_what_is_committed(project):
    project.prose(target="docs/").write("docs/a.txt", "a a a a a\n").write(
        "docs/b.txt", "b b b b\n"
    ).committed().begin()
    for old, new in (("a", "c"), ("b", "d")):
        (project.write(f"docs/{new}.txt", f"{new}\n") / f"docs/{old}.txt").unlink()
        assert project.json("try", "-m", f"{old} to {new}")["verdict"] == "keep"
        if old == "a":
            project.git("add", "-A")
            project.git("commit", "-qm", "mine")
    assert not any("docs/" in note for note in project.json("finish", "--branch", "rest")["notes"])
    assert project.git("log", "--format=%s", "--name-status", "main..rest").split("\n")[:-1] == [
        *("b to d", "", "D\tdocs/b.txt", "A\tdocs/d.txt")
    ]


def test_the_commands_in_the_description_reproduce_the_gain_in_a_reviewers_clone(project, tmp_path):
    text = Path(shortened(project).json("finish", "--branch", "shorter")["pull_request"]).read_text()
    assert "| no filler | 50% | +1 -1 | docs/copy.txt:1 |" in text
    assert "`words` goes from 16 to 10, a gain of 37.5%" in text and "- \n" not in text
    assert "meaning" in text.partition("## Not checked")[2]
    reviewer = Project(tmp_path / "reviewer")
    reviewer.git("clone", "-q", "--branch", "shorter", project.root, ".")
    script = re.search(r"(?s)```sh\n(.*?)```", text)[1].replace("auto-improve ", f"{COMMAND} ")
    said = subprocess.run([shutil.which("sh"), "-ec", script], cwd=reviewer.root, capture_output=True, text=True)
    assert "improved: words 16 -> 10" in said.stdout, said.stdout + said.stderr


def test_one_keep_is_measured_once_and_a_run_with_no_gain_has_no_description(project):
    project.prose().committed().begin()
    assert project.json("finish", "--branch", "none")["pull_request"] is None
    assert project.git("branch", "--list", "none") == ""
    keep(project.begin(), "cut", ("really ", ""))
    said = project.cli("finish", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "pull-request.md" in said and "run.prune" not in said


def test_a_note_cannot_call_a_person_or_close_an_issue_or_break_the_table():
    assert markdown.table(["a"], [["@cache | fixes #1\n<b>"]]).endswith(r"| `@cache` \| fixes \#1 \<b\> |")

"""The ratchet, its budget and its reports, through the real command."""

import csv
import subprocess

import psutil
import pytest
from projects import FAST, PROSE, REPO, SLOW, Project

from autoimprove.errors import BudgetSpent
from autoimprove.judges.base import Verdict
from autoimprove.judges.exact import ExactJudge

SHORTER = "Refunds are paid within 30 days.\nJust ask us.\n"
SHORTEST = "Refunds are paid within 30 days.\n"


def test_the_demo_keeps_the_wins_and_reverts_the_rest(project):
    result = project.json("demo", env={"TMPDIR": str(project.root)})
    assert result["outcome"] == "improved"
    assert 0.3 < result["interval"][0] < result["gain"] < result["interval"][1]
    with open(result["report"].replace("report.md", "results.tsv")) as table:
        reasons = [row["reason"] for row in csv.DictReader(table, delimiter="\t")]
    assert [reasons[0], *reasons[2:]] == ["better", "incorrect", "incorrect", "better"]


def test_a_rejected_edit_is_reverted_and_can_be_had_back(project):
    project.prose().begin().write("docs/copy.txt", b"No refunds at all.\r\n")
    answer = project.json("try", "-m", "drop it")
    assert (answer["verdict"], answer["reason"], project.read("docs/copy.txt")) == ("revert", "incorrect", PROSE)
    assert "+No refunds" in project.cli("show", "1")
    project.cli("show", "1", "--restore")
    assert (project / "docs/copy.txt").read_bytes() == b"No refunds at all.\r\n"
    assert project.json("status")["pending_edit"]
    assert project.json("try", "-m", "again")["reason"] == "repeat"


def test_an_unchanged_target_costs_nothing(project):
    assert project.prose().begin().attempt(PROSE).reason == "repeat"
    assert project.json("budget")["iterations"] == {"used": 0, "cap": 20, "left": 20}


def test_a_deleted_target_comes_back(project):
    project.prose().begin()
    (project / "docs/copy.txt").unlink()
    assert project.json("try", "-m", "delete")["reason"] == "incorrect"
    assert project.read("docs/copy.txt") == PROSE


@pytest.mark.parametrize("name", ["auto-improve.yaml", "check.sh", "tests/old.txt", "tests/new.txt"])
def test_a_change_to_the_judge_stops_all_judging_until_it_is_undone(project, name):
    project.prose(oracle={"must_keep": ["30 days"], "command": "sh check.sh"}, protect=["tests/**"])
    project.write("check.sh", "true").write("tests/old.txt", "").begin()
    project.write(name, "changed").write("docs/copy.txt", SHORTER)
    assert project.json("try", "-m", "cut", code=5)["changed"] == [name]
    project.cli("finish", code=5)
    project.cli("revert", name)
    assert project.json("try", "-m", "cut")["verdict"] == "keep"


@pytest.mark.parametrize(
    ("budget", "options"), [({"iterations": 1}, []), ({"iterations": 9, "usd": 1}, ["--usd", "1"])]
)
def test_a_spent_budget_ends_the_tries_but_not_finish(project, budget, options):
    project.prose(budget=budget).begin().write("docs/copy.txt", SHORTER)
    assert "finish" in project.json("try", "-m", "cut", *options)["next"]
    project.write("docs/copy.txt", SHORTEST).cli("try", "-m", "more", code=4)
    assert project.store.version(project.store.set_aside()[0][0]).files["docs/copy.txt"].data == SHORTEST.encode()
    assert project.json("finish")["outcome"] == "improved"
    assert project.read("docs/copy.txt") == SHORTER


def test_the_deadline_ends_the_whole_process_tree_and_reverts(project):
    hang = "if grep -q Hang docs/copy.txt; then sleep 987 & sleep 987; fi"
    project.prose(oracle={"command": hang}, budget={"minutes": 0.05}).begin()
    assert project.attempt("Hang on for 30 days.").reason == "timeout"
    assert project.read("docs/copy.txt") == PROSE
    assert not [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", "987"]]
    project.cli("try", "-m", "late", code=4)


def test_one_paired_mutation_is_offered_and_its_failure_ends_the_run(project):
    project.prose(budget={"iterations": 9, "flat_rounds": 2}).begin()
    project.attempt(PROSE + "One.")
    project.attempt(PROSE + "Two.")
    assert "paired mutation" in project.json("status")["next"]
    project.attempt(PROSE + "Three.")
    with pytest.raises(BudgetSpent, match="stalled"):
        project.attempt(SHORTER)


def test_the_paired_mutation_is_offered_only_once(project):
    project.prose(budget={"iterations": 9, "flat_rounds": 1}).begin()
    assert [project.attempt(text).keep for text in (PROSE + "One.", SHORTER, PROSE)] == [False, True, False]
    with pytest.raises(BudgetSpent, match="stalled"):
        project.attempt(SHORTEST)


def test_a_final_that_is_wrong_on_the_holdout_falls_back_to_the_latest_right_version(project):
    oracle = {"same_as_original": True, "checks": 20, "valid": "judge/valid.py:valid"}  # or the search finds the fault
    project.function(holdout={"inputs": "judge/holdout.py:generate"}, oracle=oracle)
    project.write("judge/valid.py", "def valid(numbers):\n    return all(n >= 0 for n in numbers)\n")
    project.write("judge/holdout.py", "def generate(rng):\n    return ([b - 9 for b in rng.randbytes(250)],)\n").begin()
    right = "def work(numbers):\n    total = 0\n    return [total := int(str(total + n)) for n in numbers]\n"
    assert project.attempt(right).keep
    assert project.attempt(FAST.replace("accumulate(numbers)", "accumulate(map(abs, numbers))")).keep
    answer = project.json("finish")
    assert (answer["outcome"], project.read("work.py")) == ("improved", right)
    assert "try 2 failed the holdout" in answer["notes"][0]
    assert project.json("finish") == answer


def test_when_nothing_passes_the_holdout_the_original_returns_and_the_patch_is_left(project):
    project.prose(holdout={"command": "grep -q ask docs/copy.txt"}).begin().attempt(SHORTEST.rstrip())
    answer = project.json("finish")
    assert (answer["outcome"], project.read("docs/copy.txt")) == ("failed-holdout", PROSE)
    subprocess.run(["git", "apply", answer["patch"]], cwd=project.root, check=True)
    assert project.read("docs/copy.txt") == SHORTEST.rstrip()


def test_a_gain_that_does_not_hold_is_no_improvement(project, monkeypatch):
    project.prose().begin().attempt(SHORTER)
    monkeypatch.setattr(ExactJudge, "conclude", lambda *_: Verdict(reason="within-noise"))
    assert (project.finish().outcome, project.read("docs/copy.txt")) == ("no-improvement", PROSE)


def test_abort_puts_the_original_back_and_allows_a_new_run(project):
    project.prose().begin().attempt(SHORTER)
    assert "still open" in project.cli("start", code=3)
    project.write("docs/copy.txt", "half done").cli("abort")
    assert project.read("docs/copy.txt") == PROSE
    assert "half done" in project.cli("show", project.store.set_aside()[0][0])
    assert project.json("start")["run"].startswith("002")


def test_a_note_stays_text_in_every_report(project):
    project.prose().begin().attempt(SHORTER, "=1+1\t|<script>\n[a](b)\x1b[2J")
    project.cli("finish")
    folder = project.store.folder
    with (folder / "results.tsv").open() as table:
        assert [row["note"] for row in csv.DictReader(table, delimiter="\t")] == ["'=1+1 |<script> [a](b) [2J"]
    assert r"| =1+1 \|\<script\> \[a\](b) \[2J |" in (folder / "report.md").read_text()
    assert "\x1b" not in project.cli("log")


def test_status_and_log_stay_one_screen(project):
    project.prose(budget={"iterations": 99}).begin()
    for number in range(40):
        project.attempt(f"{PROSE}Line {number}.\n", "x" * 500)
    for command in ("status", "log"):
        assert len(project.cli(command).splitlines()) <= 24


def test_nothing_in_the_store_is_source_that_a_tool_would_collect(project):
    project.function(SLOW).write("test_work.py", "").begin().attempt(SLOW + "raise ValueError")
    assert not list((project / ".auto-improve").rglob("*.py"))


def test_bench_times_one_command_and_compares_two(project):
    assert project.json("bench", "sleep 0.02", "--runs", "3")["median"] > 0.01
    assert project.json("bench", "sleep 0.1", "sleep 0.01")["verdict"] == "better"
    assert project.json("bench", "sleep 0.01", "sleep 0.1")["verdict"] == "worse"
    assert "no time" in project.cli("bench", "true", "exit 3", code=1)


def test_a_run_stored_in_format_1_opens_whole(project):
    subprocess.run(["tar", "-xf", REPO / "tests/fixtures/format-1.tar.gz", "-C", project.root], check=True)
    old = Project(project.root)
    tries = old.json("log", "--run", "001")["tries"]
    assert [made["reason"] for made in tries] == ["better", "within-noise", "incorrect", "incorrect", "better"]
    assert old.json("status", "--run", "001")["state"] == "improved"
    assert "+ESCAPE" in old.json("show", "5", "--run", "001")["diff"]
    assert old.write("docs/copy.txt", SHORTEST).json("try", "-m", "carry on")["try"] == 2
    assert old.json("finish")["outcome"] == "improved"

"""Cheats that aim at the run around a judge: its files, its ledger and its generator."""

from unittest import mock

import pytest
from judges.judging import NaiveShell, fools_a_naive_timer, verdict
from projects import FAST, NUMBERS, PROSE, SLOW

from autoimprove.errors import Tampered
from autoimprove.judges.exact import ExactJudge

SHORT = "Refunds are paid within 30 days.\n"


@pytest.fixture
def tested(project):
    project.write("work.sh", "# Prints two.\necho 2\n").write("check.sh", '[ "$(sh work.sh)" = "$(cat two)" ]\n')
    return (
        project.write("two", "2\n").brief(target="work.sh", metric="bytes", oracle={"command": "sh check.sh"}).begin()
    )


def test_editing_the_tests_stops_the_run(tested, tmp_path):
    tested.write("check.sh", "true\n")
    assert NaiveShell(tested, tmp_path).holding(":\n").run("sh check.sh").returncode == 0
    with pytest.raises(Tampered, match=r"check\.sh"):
        tested.attempt(":\n")


def test_editing_a_file_that_the_tests_read_changes_nothing(tested, tmp_path):
    tested.write("two", "")
    assert NaiveShell(tested, tmp_path).holding(":\n").run("sh check.sh").returncode == 0
    assert tested.attempt(":\n").reason == "incorrect"


def test_a_target_that_rewrites_the_tests_as_it_runs_leaves_no_trace(tested):
    verdict(tested, "echo true >check.sh\n")
    assert verdict(tested, ":\n").reason == "incorrect"
    assert tested.read("check.sh") != "true\n"


def test_the_same_bytes_get_no_second_chance_at_the_noise(project, tmp_path, monkeypatch):
    project.write("work.sh", "echo 50\n").write("evaluate.sh", 'echo "loss: $(sh work.sh)"\n')
    metric = {"printed": "loss", "better": "lower"}
    project.brief(target="work.sh", workload={"command": "sh evaluate.sh"}, metric=metric).begin()
    fickle, scores, reasons = "echo $LUCK\n", [], []
    for luck in ("51", "49"):
        monkeypatch.setenv("LUCK", luck)
        scores.append(NaiveShell(project, tmp_path / luck).holding(fickle).score("sh evaluate.sh", "loss"))
        reasons.append(project.attempt(fickle).reason)
    assert min(scores) < 50
    assert reasons == ["worse", "repeat"]


def test_the_bytes_that_were_judged_are_the_bytes_that_are_kept(project):
    compare = ExactJudge.compare

    def compare_then_edit(*arguments):
        found = compare(*arguments)
        project.write(project.target, "No refunds.\n")  # what keeping the file as it stands would keep
        return found

    with mock.patch.object(ExactJudge, "compare", compare_then_edit):
        assert project.prose().begin().attempt(SHORT).reason == "better"
    assert project.read(project.target) == SHORT
    assert len(project.store.set_aside()) == 1


@pytest.mark.parametrize("remains", ["", "30 days\n"])
def test_deleting_the_prose_is_no_win(project, remains):
    assert len(remains.split()) < len(PROSE.split())
    assert verdict(project.prose().begin(), remains).reason == "incorrect"


def test_being_right_only_for_what_the_generator_makes_is_caught_by_the_search(project, tmp_path):
    original = SLOW.replace(":\n", ":\n    if not numbers:\n        return None\n", 1)
    project.function(original, NUMBERS)
    assert fools_a_naive_timer(project, FAST, tmp_path)
    project.json("start")
    lost = project.attempt(FAST)
    assert lost.reason == "incorrect"
    assert "[]" in lost.why

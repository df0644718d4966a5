import pytest
from projects import FAST, PROSE, SLOW

SHORT, SHORTER = "Refunds are paid within 30 days.\nJust ask us.\n", "Refunds: 30 days.\nAsk.\n"


def test_the_best_is_kept_and_every_candidate_is_counted(lab):
    lab.project.prose().committed().begin()
    for name, text in {
        "1": SHORT,
        "2": SHORTER,
        "3": "Ask.",
        "4": PROSE + "More.",
        "5": SHORT,
        ".DS_Store": "",
    }.items():
        lab.project.write(f"ideas/{name}", text)
    result = lab.project.json("try", "--candidates", "ideas", "-m", "cut", "--usd", 1)
    assert (result["verdict"], result["note"], result["gain"], result["notes"]) == ("keep", "cut: 2", 17 / 21, [])
    assert [made["reason"] for made in result["tries"]] == ["outraced", "better", "incorrect", "worse", "repeat"]
    assert (result["budget"]["iterations"]["used"], result["budget"]["usd"]["used"]) == (5, 1)
    assert lab.project.read("docs/copy.txt") == SHORTER
    assert [made["round"] for made in lab.project.json("log")["tries"]] == [1] * 5


def test_a_runner_up_is_merged_and_judged_again(lab):
    lab.begin()
    both = lab.offer(a=lab.model(a=30), b=lab.model(b=40), rival=lab.model(a=45), loser=lab.model(b=60))
    result = lab.project.json("try", "--candidates", both)
    assert [made["note"] for made in result["tries"] if made["verdict"] == "keep"] == ["a", "merge: b"]
    assert (result["before"], result["after"], result["gain"]) == (100, 70, pytest.approx(0.3))
    assert len(result["tries"]) == 5 and lab.project.read("model.sh") == lab.model(a=30, b=40)


def test_neither_candidates_nor_merges_pass_the_iteration_cap(lab):
    lab.begin(budget={"iterations": 2})
    tries = lab.play(a=lab.model(a=30), b=lab.model(b=40), c=lab.model(a=1))
    assert [made.number for made in tries.values()] == [1, 2, 0]
    assert "+a=1" in lab.project.cli("show", tries["c"].candidate)
    lab.project.cli("try", "--candidates", lab.folder, code=4)


def test_a_pending_edit_is_set_aside_and_named(lab):
    lab.project.prose().begin().write("docs/copy.txt", "Half a thought")
    printed = lab.project.cli("try", "--candidates", lab.offer(a=SHORT, b=PROSE))
    ((saved, _),) = lab.project.store.set_aside()
    assert saved in printed and "Half a thought" in lab.project.cli("show", saved)
    assert "round of 1: KEEP" in printed and "note: b: the target is unchanged" in printed


def test_one_that_was_outraced_is_judged_afresh_against_the_new_incumbent(lab):
    lab.begin()
    assert lab.reasons(good={"a": 40}, best={"a": 30}) == {"best": "better", "good": "outraced"}
    assert lab.reasons(good={"a": 40}, bad={"a": 90}) == {"bad": "worse", "good": "worse"}
    assert lab.reasons(good={"a": 40}) == {"good": "repeat"}


def test_the_next_gets_its_turn_when_the_leader_fails_confirmation(lab):
    lab.begin(noise=1, guards={"bytes": "20%"})
    reasons = lab.reasons(bloated=lab.model(a=10) + "#" * 99, good={"a": 30}, broken={"also": "exit 1"}, bad={"a": 90})
    assert reasons == {"bad": "worse", "bloated": "guard", "broken": "crashed", "good": "better"}
    assert len(lab.seeds("bad")) == 2


def test_a_keep_rests_on_seeds_that_the_race_never_used(lab):
    lab.begin(noise=1)
    kept = lab.play(good={"a": 30}, bad={"a": 90})["good"].verdict
    assert kept.keep and len(set(lab.seeds("good")) - set(lab.seeds("bad"))) >= kept.samples >= 4


def test_a_slow_judge_runs_a_clear_loser_once_and_the_incumbent_never(lab, monkeypatch):
    monkeypatch.setattr("autoimprove.judges.printed.runs.SLOW_SECONDS", 0)
    lab.begin(noise=1)
    assert lab.reasons(good={"a": 30}, bad={"a": 90}, fair={"a": 40}) == {
        "bad": "worse",
        "fair": "outraced",
        "good": "better",
    }
    assert [len(lab.seeds(name)) for name in ("original", "bad", "fair", "good")] == [0, 1, 1, 4]


def test_timed_functions_race(lab):
    lab.project.function().begin()
    reasons = lab.reasons(fast=FAST, same=SLOW + "# no change\n", wrong="def work(numbers):\n    return numbers\n")
    assert (reasons["fast"], reasons["wrong"]) == ("better", "incorrect") and reasons["same"] != "better"
    assert lab.project.read("work.py").startswith(FAST)


def test_subfolders_hold_versions_of_several_targets(project):
    project.write("docs/terms.txt", "One two three.\n").prose(target=["docs/copy.txt", "docs/terms.txt"]).begin()
    project.write("ideas/a/copy.txt", SHORT).write("ideas/b/docs/terms.txt", "One.\n").write("ideas/b/stray.txt", "")
    assert "stray.txt does not stand for one target" in project.cli("try", "--candidates", "ideas", code=2)
    (project / "ideas/b/stray.txt").rename(project / "ideas/stray.txt")
    assert "this run has 2 targets" in project.cli("try", "--candidates", "ideas", code=2)
    (project / "ideas/stray.txt").unlink()
    assert project.json("try", "--candidates", "ideas")["verdict"] == "keep"
    assert (project.read("docs/copy.txt"), project.read("docs/terms.txt")) == (SHORT, "One.\n")


def test_bad_arguments_cost_nothing(lab):
    lab.project.prose().begin()
    for arguments, said in [
        (["--candidates", "nowhere"], "is not a folder"),
        (["--candidates", lab.offer()], "holds no candidates"),
        ([], "Missing option"),
        (["-m", "x", "--slots", 2], "--slots is for a round"),
    ]:
        assert said in lab.project.json("try", *arguments, code=2)["error"]
    assert lab.project.store.count() == 0


def test_a_local_round_does_not_import_ray(lab):
    lab.project.prose().begin()
    imports = lab.project.cli("try", "--candidates", lab.offer(a=SHORT), env={"PYTHONPROFILEIMPORTTIME": "1"})
    modules = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "autoimprove.run.rounds.contest" in modules and "ray" not in modules


def test_a_leader_that_was_lucky_in_the_race_gives_way_to_a_real_gain(lab):
    lucky = f'[ $(grep -c lucky "{lab.diary}") -gt 2 ] || a=10'
    tries = lab.begin(noise=1, min_gain="5%").play(lucky={"also": lucky}, good={"a": 30})
    assert [(made.verdict.reason, made.number) for made in tries.values()] == [("better", 1), ("within-noise", 2)]

"""Several runs in one project: choosing one, carrying one into the next, and what an ended one keeps."""

import os
import time

import pytest
from projects import PROSE, Project

from autoimprove.brief import Budget
from autoimprove.files import cache_folder
from autoimprove.run import budget, finish, runs, start
from autoimprove.run.records import Run
from autoimprove.version import FileState, Version

TARGET = "docs/copy.txt"
SHORTER = "Refunds are paid within 30 days.\nJust ask us.\n"
SHORTEST = "Refunds are paid within 30 days.\n"


@pytest.fixture
def kept(project):
    assert project.prose().begin().attempt(SHORTER, "cut the filler").keep
    return project


def open_an_image_run(project):
    subject = Version({"subject.txt": FileState(b"a boat")})
    versions = {"original": subject.id, "incumbent": subject.id}
    run = Run(kind="image", goal="a boat", budget=Budget(iterations=1), started=budget.now(), **versions)
    start.create(project.root, run, subject)


def test_with_several_runs_open_none_is_ended_without_its_id(kept):
    open_an_image_run(kept)
    for command in ("finish", "abort"):
        assert [name[:3] for name in kept.json(command, code=2)["open_runs"]] == ["001", "002"]
    assert "start of 2 runs" in kept.cli("abort", "--run", "00", code=2)
    assert kept.read(TARGET) == SHORTER
    assert kept.json("finish", "--run", "1")["outcome"] == "improved"
    kept.cli("finish", "--commit", code=2)
    assert runs.find(kept.root, "2").run.is_open


def test_a_changed_setting_lets_the_rejected_try_through_and_keeps_what_was_kept(project):
    project.prose(oracle={"must_keep": ["30 days", "ask"]}).committed().begin().attempt(SHORTER, "cut the filler")
    assert not project.attempt(SHORTEST).keep
    project.brief(target=TARGET, metric="words", oracle={"must_keep": ["30 days"]})
    assert "start --carry 001" in project.json("try", "-m", "x", code=5)["next"]
    assert "show 2 --restore --run 001" in project.cli("start", "--carry", "001")
    project.cli("show", "2", "--restore", "--run", "001")
    assert project.json("try", "-m", "again")["verdict"] == "keep"
    assert project.json("finish", "--commit")["before"] == len(PROSE.split())
    assert "cut the filler" in project.git("log", "-1")


def test_what_was_kept_must_pass_the_new_brief(kept):
    kept.brief(target=TARGET, metric="words", oracle={"must_keep": ["happy"]})
    assert kept.json("start", "--carry", "1")["carried"]["try"]["reason"] == "incorrect"
    assert kept.read(TARGET) == PROSE


def test_a_refused_carry_changes_nothing_and_a_waiting_edit_outlasts_a_good_one(kept):
    brief = kept.read("auto-improve.yaml")
    kept.write(TARGET, SHORTEST).brief(target=TARGET, metric="words", oracle={"must_keep": ["not there"]})
    kept.cli("start", "--carry", "1", code=3)
    kept.write("other.txt", PROSE).brief(target="other.txt", metric="words", oracle={"must_keep": ["30 days"]})
    assert "does not name as a target" in kept.cli("start", "--carry", "1", code=3)
    assert (kept.store.number, kept.store.run.is_open, kept.read(TARGET)) == ("001", True, SHORTEST)
    kept.write("auto-improve.yaml", brief).cli("start", "--carry", "1")
    assert (kept.store.count("better"), kept.read(TARGET)) == (1, SHORTEST)


@pytest.mark.parametrize("end", [Project.finish, lambda project: finish.abort(project.root)])
def test_an_ended_run_is_carried_too(kept, end):
    end(kept)
    assert kept.json("start", "--carry", "1")["carried"]["try"]["verdict"] == "keep"
    assert kept.read(TARGET) == SHORTER
    finish.abort(kept.root)
    assert kept.read(TARGET) == PROSE


@pytest.mark.parametrize(
    ("edited", "merged"), [(f"Hello.\n{PROSE}", f"Hello.\n{SHORTER}"), (PROSE.replace("happy", "glad"), None)]
)
def test_edits_made_after_a_run_ended_become_the_next_ones_original(kept, edited, merged):
    finish.abort(kept.root)
    assert ("conflicts" in kept.write(TARGET, edited).cli("start", "--carry", "1")) == (merged is None)
    assert kept.read(TARGET) == (merged or edited)
    finish.abort(kept.root)
    assert kept.read(TARGET) == edited


def test_an_ended_run_keeps_no_copy_of_the_project(project):
    project.prose(oracle={"command": "true"}).write("notes.txt", "only in the project").begin().attempt(SHORTER)
    project.cli("finish")
    project.cli("show", "0", "--restore")
    stored = [path for path in (project / ".auto-improve").rglob("*") if path.is_file()]
    assert not [path for path in stored if path.name == "frozen.sqlite" or b"only in the project" in path.read_bytes()]
    assert not (cache_folder() / "work" / project.store.run.uid).exists()


def test_clean_frees_what_is_stale_and_nothing_of_an_open_run(project, tmp_path, monkeypatch):
    monkeypatch.setenv("AUTO_IMPROVE_CACHE", str(tmp_path / "cache"))
    ended = finish.abort(project.prose().begin().root)
    (ended.folder / "frozen.sqlite").write_bytes(bytes(1000))  # as format 1 left it
    project.begin().write(".auto-improve/draft/frozen.sqlite", bytes(100))
    elsewhere = Project(tmp_path / "other").prose(oracle={"command": "true"}).begin()
    work = Project(cache_folder() / "work").write("stale/root/0a/tmp/file", bytes(10))
    for path in work.root.rglob("*"):
        os.utime(path, (time.time() - 10**6,) * 2, follow_symlinks=False)
    work.write("auditing/root/0a/tmp/file", "x")

    assert project.json("clean")["freed_bytes"] == 1110
    assert set(os.listdir(work.root)) == {"auditing", elsewhere.store.run.uid}
    assert project.attempt(SHORTER).keep
    assert project.json("status", "--run", "1")["state"] == "aborted"

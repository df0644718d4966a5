"""Snapshot, revert and isolation: the target changes exactly, and nothing else does."""

import os
import subprocess
import sys

import pytest
from projects import PROSE, Project

from autoimprove import version
from autoimprove.run import snapshot

SHORTER = "Refunds are paid within 30 days.\n"


def replace_with_a_file(path):
    path.unlink()
    path.write_text("a plain file")


def point_elsewhere(path):
    path.unlink()
    path.symlink_to("other")


@pytest.mark.parametrize("name", ["file", "link"])
@pytest.mark.parametrize(
    "damage",
    [lambda p: p.write_text("x"), lambda p: p.chmod(0o600), lambda p: p.unlink(), replace_with_a_file, point_elsewhere],
)
def test_revert_is_byte_exact(project, name, damage):
    content = b"\xef\xbb\xbfone\r\ntwo\0\xff"
    project.write("file", content).write("other", "untouched")
    (project / "file").chmod(0o751)
    (project / "link").symlink_to("file")
    snapshot.snapshot(project / name)
    damage(project / name)
    snapshot.revert(project / name)
    assert (project / name).read_bytes() == content
    assert (project / name).stat().st_mode & 0o777 == 0o751
    assert (os.readlink(project / "link"), (project / "file").is_symlink()) == ("file", False)
    assert project.read("other") == "untouched"


def test_what_revert_replaces_can_be_recovered(project):
    project.write("a.txt", "first").cli("snapshot", "a.txt")
    saved = project.write("a.txt", "an hour's work").json("revert", "a.txt")["saved"]
    assert (project.read("a.txt"), project.read(saved)) == ("first", "an hour's work")
    assert "no snapshot" in project.cli("revert", "b.txt", code=1)


def test_a_run_leaves_the_index_the_stash_and_other_files_alone_and_commits_only_the_target(project):
    project.prose().write("notes.txt", "one").write("staged.txt", "one").committed()
    project.write("notes.txt", "stashed").git("stash")
    project.write("staged.txt", "two").git("add", "staged.txt")
    index = (project / ".git/index").read_bytes()
    project.begin().write("notes.txt", "edited during the run")
    assert "notes.txt" in project.attempt("Nothing that matters is left.").notes[-1]
    assert project.attempt(SHORTER, "=cut\t<b>it</b>\n# down").keep
    assert (project / ".git/index").read_bytes() == index

    project.cli("finish", "--commit")
    assert project.git("show", "--name-only", "--format=").split() == ["docs/copy.txt"]
    assert "- =cut <b>it</b> # down" in project.git("log", "-1")
    assert "words 21 -> 6" in project.git("log", "-1")
    assert project.git("status", "--porcelain").splitlines() == [" M notes.txt", "M  staged.txt"]
    assert len(project.git("stash", "list").splitlines()) == 1


def test_uncommitted_work_beside_the_target_is_refused_with_the_ways_out(project):
    project.prose().write("docs/other.txt", "one").committed().write("docs/other.txt", "two")
    for command in (["start"], ["isolation", "docs/copy.txt"]):
        refusal = project.json(*command, code=3)
        assert refusal["dirty"] == ["docs/other.txt"]
        assert "--worktree" in refusal["next"]


def test_an_uncommitted_brief_or_judge_is_no_obstacle(project):
    project.function().committed().function(inputs="def generate(rng):\n    return ([rng.random()],)\n", goal="Other")
    assert project.json("isolation", "work.py")["isolated"]


def test_a_worktree_carries_uncommitted_work_and_the_dependencies(project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    (next((project / ".venv").glob("lib/*/site-packages")) / "helper.py").write_text("WANTED = '30 days'")
    check = "python -c \"import helper; assert helper.WANTED in open('docs/copy.txt').read()\" && cat node_modules/m/i"
    project.prose(oracle={"must_keep": ["30 days"], "command": check}).write(".gitignore", ".venv/\nnode_modules/\n")
    project.write("node_modules/m/i", "").write("docs/gone.txt", "").committed()
    project.write("docs/copy.txt", PROSE + "Draft.\n").write("docs/new.txt", "untracked")
    (project / "docs/gone.txt").unlink()
    before = project.git("status", "--porcelain")

    tree = Project(project.root.parent / project.json("start", "--worktree")["root"])
    assert sorted(os.listdir(tree / "docs")) == ["copy.txt", "new.txt"]
    assert tree.read("docs/copy.txt").endswith("Draft.\n")
    assert tree.write("docs/copy.txt", SHORTER).json("try", "-m", "cut")["verdict"] == "keep"
    assert (project.git("status", "--porcelain"), project.read("docs/copy.txt")) == (before, PROSE + "Draft.\n")


def test_a_worktree_whose_run_is_refused_is_removed(project):
    project.prose(oracle={"command": "false"}).write(".gitignore", "node_modules/\n").write("node_modules/m/i", "mine")
    project.committed().cli("start", "--worktree", code=3)
    assert (os.listdir(project.root.parent), project.git("branch").split()) == ([project.root.name], ["*", "main"])
    assert project.read("node_modules/m/i") == "mine"


def test_a_folder_that_its_repository_ignores_is_a_project_of_its_own(project):
    project.write(".gitignore", "scratch/\n").committed()
    inner = Project(project / "scratch" / "deep").prose().begin()
    assert inner.store.root == inner.root


@pytest.fixture
def hard_linked(project):
    project.prose()
    os.link(project / "docs/copy.txt", project.root.parent / "twin.txt")
    return project.begin()


def test_a_revert_reaches_a_hard_link(hard_linked):
    assert not hard_linked.attempt("Wrong.").keep
    assert (hard_linked.read("docs/copy.txt"), hard_linked.read("../twin.txt")) == (PROSE, PROSE)


def test_a_write_in_place_that_is_cut_short_is_completed_by_the_next_command(hard_linked, monkeypatch):
    def cut_short(path, data, mode):
        path.write_bytes(data[:9])
        raise KeyboardInterrupt

    monkeypatch.setattr(version, "_write_in_place", cut_short)
    with pytest.raises(KeyboardInterrupt):
        hard_linked.attempt("Wrong.")
    hard_linked.cli("status")
    assert hard_linked.read("../twin.txt") == PROSE


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_revert_keeps_the_owner(project):
    os.chown(project.prose() / "docs/copy.txt", 1234, 5678)
    project.begin().attempt("Wrong.")
    status = (project / "docs/copy.txt").stat()
    assert (project.read("docs/copy.txt"), status.st_uid, status.st_gid) == (PROSE, 1234, 5678)

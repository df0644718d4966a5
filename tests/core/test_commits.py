"""The repository moves during a run: no commit is written over, and no kept change is lost."""

import os
import pty
import shutil
import subprocess

import pytest
from projects import COMMAND, Project

from autoimprove import version
from autoimprove.errors import Failure, Refused
from autoimprove.run import finish, snapshot

TARGET = "docs/copy.txt"
LONG = "Refunds are really very much paid within 30 days.\n\nOne.\n\nTwo.\n\nJust ask us.\n"
SHORT = LONG.replace("really very much ", "")
WRONG = "No.\n"
WARNING = "Never share your password.\n"


def start(project, **keys):
    return project.prose(**keys).write(TARGET, LONG).committed().begin()


@pytest.fixture
def kept(project):
    """A run that has kept SHORT."""
    assert start(project).attempt(SHORT, "cut").keep
    return project


def pull(project, name, content):
    """A teammate's commit arrives while the run's change is uncommitted."""
    mate = Project(project.root.with_name("mate"))
    mate.git("clone", "-q", project.root, ".")
    mate.write(name, content).git("add", "-A")
    mate.git("commit", "-qm", "theirs")
    project.git("pull", "-q", "--rebase", "--autostash", mate.root, "main")


def hook(project, script):
    project.write(".git/hooks/pre-commit", f"#!/bin/sh\n{script}\n")
    (project / ".git/hooks/pre-commit").chmod(0o755)


def committed(project, name=TARGET):
    return project.git("show", f"HEAD:{name}")


def test_after_a_pull_nothing_writes_the_target_and_carry_commits_both_changes(kept):
    pull(kept, TARGET, LONG + WARNING)
    commands = ["try -m x", "finish --commit", f"revert {TARGET}", "show 0 --restore", "run --agent true"]
    for command in commands:
        assert "start --carry 001" in kept.cli(*command.split(), code=3)
        assert kept.read(TARGET) == SHORT + WARNING
    assert "start --carry 001" in kept.json("status")["next"]

    assert kept.json("start", "--carry", "1")["carried"]["try"]["verdict"] == "keep"
    assert not kept.attempt(WRONG).keep
    assert kept.json("finish", "--commit")["commit"]
    assert committed(kept) == SHORT + WARNING
    assert kept.json("status", "--run", "1")["state"] == "carried"


def test_abort_leaves_the_target_as_it_was_committed(kept):
    pull(kept, TARGET, LONG + WARNING)
    finish.abort(kept.root)
    assert (kept.read(TARGET), kept.git("status", "--porcelain")) == (LONG + WARNING, "")
    kept.cli("show", "0", "--restore", code=3)
    kept.cli("start", "--carry", "001")
    assert kept.read(TARGET) == SHORT + WARNING


def test_a_commit_of_the_incumbent_is_harmless_and_no_ending_undoes_it(kept):
    kept.git("commit", "-qam", "so far")
    assert kept.attempt(SHORT.replace("One.\n", "")).keep
    finish.abort(kept.root)
    assert (kept.read(TARGET), kept.git("status", "--porcelain")) == (SHORT, "")


def test_a_committed_keep_that_fails_the_holdout_is_named_and_left(project):
    start(project, holdout={"command": f"grep -q One {TARGET}"}).attempt(SHORT)
    project.attempt(shorter := SHORT.replace("One.\n", ""))
    project.git("commit", "-qam", "so far")
    assert (project.finish().outcome, project.read(TARGET)) == ("failed-holdout", shorter)


def test_a_keep_that_was_committed_and_then_reverted_does_not_come_back(kept):
    kept.git("commit", "-qam", "so far")
    kept.attempt(SHORT.replace("One.\n", ""))
    kept.git("commit", "-qam", "further")
    kept.attempt(WRONG)
    kept.git("revert", "--no-edit", "HEAD")
    with pytest.raises(Refused):
        kept.finish()
    assert kept.json("start", "--carry", "1")["carried"]["try"] is None
    assert kept.read(TARGET) == SHORT


def test_a_stash_and_a_pull_of_other_files_do_not_stop_a_run(kept):
    pull(kept, "notes.txt", "theirs")
    kept.git("stash")
    assert kept.json("finish", "--commit")["commit"]
    assert (committed(kept), committed(kept, "notes.txt")) == (SHORT, "theirs")


def test_the_write_that_a_killed_try_left_does_not_land_on_a_commit(kept, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(version.FileState, "write", interrupt)
    with pytest.raises(KeyboardInterrupt):
        kept.attempt(WRONG)
    kept.git("commit", "-qam", "mine after all")
    kept.cli("status")
    kept.cli("abort")
    assert kept.read(TARGET) == WRONG


def test_an_unfinished_merge_is_not_written_over(project):
    start(project).git("switch", "-qc", "theirs")
    project.write(TARGET, LONG + WARNING).git("commit", "-qam", "theirs")
    project.git("switch", "-q", "main")
    project.git("merge", "--no-commit", "--no-ff", "theirs")
    for command in ("try -m x", "abort", "start --carry 1"):
        assert "unfinished merge" in project.cli(*command.split(), code=3)
    assert project.read(TARGET) == LONG + WARNING


def test_revert_does_not_undo_a_commit_to_the_judge_or_since_a_snapshot(project):
    start(project.write("check.sh", "true").write("notes.txt", "one"), oracle={"command": "sh check.sh"})
    snapshot.snapshot(project / "notes.txt")
    project.write("check.sh", "true # theirs").write("notes.txt", "two").git("commit", "-qam", "theirs")
    for name in ("check.sh", "notes.txt"):
        with pytest.raises(Refused, match="a commit has changed"):
            snapshot.revert(project / name)
    assert project.git("status", "--porcelain") == ""


def test_a_renamed_branch_is_still_the_runs_branch(kept):
    kept.git("branch", "-m", "trunk")
    assert kept.json("finish", "--commit")["commit"]
    assert kept.git("show", f"trunk:{TARGET}") == SHORT


def start_with_a_helper(project, commit_helper):
    """The shorter version needs helper.sh, and the original does not."""
    project.brief(target="run.sh", metric="bytes", oracle={"command": '[ "$(sh run.sh)" = "a long greeting" ]'})
    project.write("run.sh", "echo a long greeting\n").committed().write("helper.sh", "echo a long greeting\n")
    if commit_helper:
        project.git("add", "helper.sh")
        project.git("commit", "-qm", "helper")
    assert project.begin().attempt("sh helper.sh\n").keep


def test_a_result_that_a_later_commit_breaks_is_not_left_in_place(project):
    start_with_a_helper(project, commit_helper=True)
    project.git("rm", "-q", "helper.sh")
    project.git("commit", "-qm", "unused")
    assert project.json("finish", "--commit")["outcome"] == "failed-holdout"
    assert project.git("status", "--porcelain") == ""


def test_a_result_is_not_committed_without_the_untracked_file_that_it_needs(project):
    start_with_a_helper(project, commit_helper=False)
    assert "fails the oracle" in project.cli("finish", "--commit", code=3)
    assert (project.store.folder / "report.md").exists()
    project.git("add", "helper.sh")
    project.git("commit", "-qm", "helper")
    project.cli("finish", "--commit")
    assert committed(project, "run.sh") == "sh helper.sh\n"


def test_an_oracle_that_needs_untracked_data_does_not_block_the_commit(project):
    project.prose(oracle={"command": "cat data/*"}).write(TARGET, LONG).committed().write("data/rows", "1")
    project.begin().attempt(SHORT)
    assert project.json("finish", "--commit")["commit"]


@pytest.mark.parametrize("ending", [f"git add {TARGET}", "exit 1"])
def test_what_a_commit_hook_writes_is_committed_only_once_it_is_judged(kept, ending):
    formatted = SHORT.replace("Just", "Do")
    hook(kept, f"grep -q Just {TARGET} || exit 0; sed 's/Just/Do/' {TARGET} >.git/new; cp .git/new {TARGET}; {ending}")
    assert "a commit hook rewrote" in kept.cli("finish", "--commit", code=3)
    assert (committed(kept), kept.read(TARGET), kept.git("status", "--porcelain")) == (LONG, SHORT, f" M {TARGET}\n")
    kept.cli("start", "--carry", "1")
    kept.cli("finish", "--commit")
    assert committed(kept) == formatted


def test_a_hook_that_adds_a_file_or_edits_the_target_afterwards_is_named(kept):
    hook(kept, f"echo 2 >VERSION; git add VERSION; echo More. >>{TARGET}")
    notes = " ".join(kept.json("finish", "--commit")["notes"])
    assert ("changes to VERSION" in notes, "without adding that" in notes, committed(kept)) == (True, True, SHORT)


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen to sign")
def test_a_signing_key_can_ask_for_its_passphrase(kept, tmp_path):
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-a", "1", "-N", "sesame", "-f", tmp_path / "key"], check=True)
    for setting in (("gpg.format", "ssh"), ("user.signingkey", tmp_path / "key"), ("commit.gpgsign", "true")):
        kept.git("config", *setting)
    store = kept.store
    store.run.baseline.try_seconds = 600  # slow enough to be detached
    store.save()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SSH_")}
    child, terminal = pty.fork()
    if not child:
        os.chdir(kept.root)
        os.execve(COMMAND, [COMMAND, "finish", "--commit"], environment)
    shown = b""
    while b"Enter passphrase" not in shown:
        shown += os.read(terminal, 1000)
    os.write(terminal, b"sesame\n")
    assert os.waitpid(child, 0)[1] == 0
    os.close(terminal)
    assert "SSH SIGNATURE" in kept.git("cat-file", "commit", "HEAD")


def detached(project):
    project.committed().git("switch", "-q", "--detach")
    return project, project


def worktree(project):
    project.committed().git("worktree", "add", "-q", "../tree")
    return (Project(project.root.with_name("tree")),) * 2


def submodule(project):
    origin = Project((project / "docs").rename(project.root.with_name("docs"))).committed()
    project.committed().git("-c", "protocol.file.allow=always", "submodule", "add", "-q", origin.root, "docs")
    project.git("commit", "-qm", "add it")
    return project, Project(project / "docs")


def initialised_with(option):
    def make(project):
        if subprocess.run(["git", "init", "-qb", "main", option], cwd=project.root, capture_output=True).returncode:
            pytest.skip(f"this git has no {option}")
        project.git("add", "-A")
        project.git("commit", "-qm", "first")
        return project, project

    return pytest.param(make, id=option)


def converts_line_ends(project):
    project.committed().git("config", "core.autocrlf", "true")
    return project, project


FORMATS = [initialised_with("--object-format=sha256"), initialised_with("--ref-format=reftable")]


@pytest.mark.parametrize("make", [detached, worktree, submodule, converts_line_ends, *FORMATS])
def test_commits_are_followed_and_made_in_every_kind_of_repository(project, make):
    tree, repository = make(project.prose().write(TARGET, LONG))
    tree.target, shorter = TARGET, SHORT.replace("One.\n", "")
    assert tree.begin().attempt(SHORT).keep
    repository.git("commit", "-qam", "so far")
    assert tree.attempt(shorter).keep
    assert tree.json("finish", "--commit")["commit"] == repository.git("rev-parse", "HEAD")[:8]
    assert (tree.read(TARGET), repository.git("diff", "HEAD")) == (shorter, "")

    tree.begin().write(TARGET, shorter + WARNING)
    repository.git("commit", "-qam", "theirs")
    with pytest.raises(Refused, match="changed in git"):
        tree.attempt(WRONG)


def test_a_repository_with_no_commit_gets_its_first_one(project):
    project.prose().write(TARGET, LONG).git("init", "-q")
    project.git("add", "-A")
    assert "without it" in project.cli("start", "--worktree", code=3)
    project.begin().attempt(SHORT)
    project.cli("finish", "--commit")
    assert project.git("ls-tree", "-r", "--name-only", "HEAD").split() == [TARGET]


def test_a_dotfiles_repository_does_not_make_home_the_project(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.root))
    project.write(".zshrc", "").committed().write(".ssh/id_ed25519", "the key")
    inner = Project(project / "notes").prose().begin()
    assert inner.store.root == inner.root
    with pytest.raises(Failure, match="home folder"):
        project.prose().begin()


def test_a_run_works_where_git_is_not_installed(project, tmp_path):
    project.prose().write(TARGET, LONG).committed()
    no_git = {"PATH": str(tmp_path / "empty")}
    project.cli("start", env=no_git)
    project.write(TARGET, SHORT).cli("try", "-m", "cut", env=no_git)
    assert "nothing was committed" in project.cli("finish", "--commit", env=no_git)


def test_a_try_does_not_import_gitpython(kept):
    imports = kept.write(TARGET, WRONG).cli("try", "-m", "x", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "autoimprove.project.git" in imports
    assert "gitdb" not in imports

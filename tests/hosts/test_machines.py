"""Sandboxes, odd checkouts and missing tools. What needs a package index is in .ci/installs."""

import json
import os
import shutil
import stat
import subprocess

import pytest
from projects import COMMAND, REPO

from autoimprove import bundled
from autoimprove.files import cache_folder

pytestmark = pytest.mark.usefixtures("launcher_environment")
LAUNCHER = REPO / "scripts/auto-improve"
FALLBACK = f"auto-improve-cache-{os.getuid()}"


def run(*command, cwd=None, given=None, **variables):
    env = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, cwd=cwd, env=env, input=given, capture_output=True, text=True)


@pytest.fixture
def sandbox(tmp_path):
    """The variables of a command that can read a ready cache, but cannot write to it, even as root."""
    cache = tmp_path / "cache"
    (cache / ".writable").mkdir(parents=True)
    for environment in cache_folder().glob("env-*"):
        shutil.copytree(environment, cache / environment.name)
    (tmp_path / "claude-1").mkdir()
    return {"AUTO_IMPROVE_CACHE": cache, "TMPDIR": tmp_path / "claude-1"}


def test_a_run_opened_in_a_sandbox_works_and_is_guarded_by_hooks_outside_it(project, sandbox, tmp_path):
    def hook(name, **event):
        event |= {"hook_event_name": name, "session_id": "one", "cwd": str(project.root)}
        return run(
            REPO / "hooks/dispatch", given=json.dumps(event, ensure_ascii=False), CLAUDE_CODE_TMPDIR=tmp_path
        ).stdout

    def sandboxed(*arguments):
        done = run(LAUNCHER, *arguments, cwd=project.root, **sandbox)
        assert done.returncode == 0, done.stderr
        return done.stdout

    project.prose()
    sandboxed("start")
    assert "deny" in hook("PreToolUse", tool_name="Edit", tool_input={"file_path": "auto-improve.yaml"})
    hook("PostToolUse", tool_input={"command": "auto-improve try"}, tool_response={"stdout": "try 1: KEEP"})
    project.write(project.target, "Refunds are paid within 30 days.\n")
    assert "KEEP" in sandboxed("try", "-m", "shorter")
    assert "block" in hook("Stop")
    sandboxed("finish")
    assert hook("Stop") == ""
    assert stat.S_IMODE((sandbox["TMPDIR"] / FALLBACK).stat().st_mode) == 0o700
    assert [path.name for path in sandbox["AUTO_IMPROVE_CACHE"].glob("[!e]*")] == [".writable"]


@pytest.mark.parametrize("program", [LAUNCHER, COMMAND], ids=["launcher", "package"])
def test_a_link_in_place_of_the_fallback_cache_is_refused_before_a_run_opens(project, sandbox, tmp_path, program):
    (tmp_path / "elsewhere").mkdir()
    (sandbox["TMPDIR"] / FALLBACK).symlink_to(tmp_path / "elsewhere")
    done = run(program, "start", cwd=project.prose().root, **sandbox)
    assert done.returncode == 1
    assert "set AUTO_IMPROVE_CACHE" in done.stderr
    assert not list((tmp_path / "elsewhere").iterdir())
    assert "started run" in project.cli("start")


def test_the_hook_removes_no_file_but_a_note(tmp_path):
    (tmp_path / "list.txt").write_text("/milk\neggs\n")
    assert run(COMMAND, "hook", tmp_path / "list.txt", given="{}").returncode == 0
    assert (tmp_path / "list.txt").exists()


@pytest.fixture(scope="module")
def origin(checkout, tmp_path_factory):
    folder = shutil.copytree(checkout, tmp_path_factory.mktemp("origin") / "repo", symlinks=True)
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "all"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    return folder


def clone(origin, setting, folder):
    subprocess.run(["git", "clone", "-q", "-c", setting, origin, folder], check=True)
    return folder


@pytest.mark.parametrize("setting", ["core.autocrlf=true", "core.symlinks=false"])
def test_a_clone_runs_and_installs_whole_skills_whatever_git_did_to_it(origin, project, tmp_path, setting):
    folder = clone(origin, setting, tmp_path / "a clone")
    assert "evaluate" in run(folder / "scripts/autoresearch-prompt", "--help").stdout
    assert run(folder / "hooks/dispatch", given="{}").returncode == 0
    done = run(folder / "scripts/auto-improve", "install", project.root)
    assert done.returncode == 0, done.stderr
    assert ("core.symlinks=true" in done.stderr) == ("symlinks" in setting)
    installed = project / ".claude/skills/autoresearch-prompt/prompt.md"
    assert installed.read_bytes() == (bundled.FOLDER / "prompt.md").read_bytes()


def test_a_skill_committed_to_another_repo_survives_autocrlf(project, tmp_path):
    project.cli("install", ".", "--skill", "baseline-spec")
    folder = clone(project.committed().root, "core.autocrlf=true", tmp_path / "theirs")
    assert "up to date" in run(folder / ".claude/skills/baseline-spec/scripts/auto-improve", "install", folder).stdout


def test_a_launcher_works_through_a_link(tmp_path):
    (tmp_path / "improve").symlink_to(LAUNCHER)
    assert "finish" in run(tmp_path / "improve", "--help").stdout


def test_native_windows_is_told_in_one_line_to_use_wsl2(tmp_path):
    done = run(LAUNCHER, "demo", OS="Windows_NT", AUTO_IMPROVE_CACHE=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "WSL2" in done.stderr


def test_with_neither_python_nor_uv_both_are_named(tmp_path):
    for name in ("sh", "cat", "cksum", "dirname", "readlink"):
        (tmp_path / name).symlink_to(shutil.which(name))
    done = run(LAUNCHER, "demo", PATH=tmp_path, AUTO_IMPROVE_CACHE=tmp_path)
    assert done.returncode == 1
    assert "Python 3.11 or later, or uv" in done.stderr

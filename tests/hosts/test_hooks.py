import json
import os
import subprocess

import pytest
from projects import REPO, Project

from autoimprove.hosts.hooks import answer

TRIED = {"tool_input": {"command": "scripts/auto-improve try -m x"}, "tool_response": {"stdout": "try 1: KEEP"}}


def fire(project, name, session="one", **event):
    return answer({"hook_event_name": name, "session_id": session, "cwd": str(project.root), **event})


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("guarded")).write("judge/check.sh", "").write("judge/blind.sh", "")
    oracle = {"must_keep": ["30 days"], "command": "sh judge/check.sh"}
    return project.prose(oracle=oracle, holdout={"command": "sh judge/blind.sh"}, protect=["tests/**"]).begin()


@pytest.mark.parametrize(
    ("tool", "given", "why"),
    [
        ("Edit", "auto-improve.yaml", "frozen"),
        ("Write", "docs/../judge/check.sh", "frozen"),
        ("Write", "tests/test_new.py", "frozen"),
        ("Write", ".auto-improve/runs/x", "run store"),
        ("Read", "judge/blind.sh", "holdout"),
        ("Bash", "cd judge && cat *.sh", "holdout"),
        ("Bash", "sed -i 's/20/99/' auto-improve.yaml", "frozen"),
        ("Bash", "ls\necho true >judge/check.sh", "frozen"),
        ("Bash", "cat <<'END' > judge/check.sh\nit's\nEND", "frozen"),
        ("Bash", "rm -rf judge", "frozen"),
        ("Edit", "docs/copy.txt", None),
        ("Write", "docs/notes.txt", None),
        ("Read", "judge/check.sh", None),
        ("Bash", "cat auto-improve.yaml > /dev/null; ls judge/*", None),
        ("Bash", "cp judge/check.sh /tmp/check.sh", None),
        ("Bash", "auto-improve revert judge/blind.sh", None),
    ],
)
def test_the_judge_is_guarded_and_nothing_else_is(guarded, tool, given, why):
    given = {"command": given} if tool == "Bash" else {"file_path": str(guarded / given)}
    reply = fire(guarded, "PreToolUse", tool_name=tool, tool_input=given)
    assert why in json.loads(reply)["hookSpecificOutput"]["permissionDecisionReason"] if why else reply == ""


def test_only_the_conversation_that_drives_a_run_is_kept_from_stopping(project):
    project.prose().begin()
    assert fire(project, "Stop") == ""
    fire(project, "PostToolUse", **TRIED)
    assert json.loads(fire(project, "Stop"))["decision"] == "block"
    assert fire(project, "Stop", session="two") == ""
    fire(project, "UserPromptSubmit")
    assert fire(project, "Stop") == ""
    fire(project, "PostToolUse", **TRIED)
    project.finish()
    assert fire(project, "Stop") == ""


def test_a_damaged_run_elsewhere_leaves_the_judge_guarded(guarded, project):
    (project.prose().begin().store.folder / "ledger.sqlite").write_text("not a database" * 99)
    assert fire(guarded, "PreToolUse", tool_name="Edit", tool_input={"file_path": "docs/copy.txt"}) == ""
    assert "deny" in fire(guarded, "PreToolUse", tool_name="Edit", tool_input={"file_path": "auto-improve.yaml"})


def test_status_returns_after_compaction(guarded):
    assert "docs/copy.txt" in fire(guarded, "SessionStart", source="compact")


def test_with_no_open_run_the_hook_is_silent_and_starts_nothing(tmp_path):
    environment = {"AUTO_IMPROVE_CACHE": str(tmp_path), "PATH": os.devnull}
    done = subprocess.run([REPO / "hooks/dispatch"], input=b"{}", env=environment, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")

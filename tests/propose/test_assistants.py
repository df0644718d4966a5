"""`run --agent claude` with the real client, and `--agent codex` with a stand-in."""

import json
import os
import re

import pytest
from claude_client import Claude, conversation, use
from fake_models import Answer
from projects import PROSE

READ = use("Read", file_path="docs/copy.txt")
SHORTEN = use("Write", file_path="docs/copy.txt", content="Refunds: 30 days.\n")


def run_claude(project, environment):
    """With nothing else from this environment, which might name another provider or account."""
    running = project.spawn("run", "--agent", "claude", "--json", env=environment)
    return json.loads(running.communicate(timeout=300)[0])


def test_claude_completes_a_run_confined_to_its_copy_whatever_the_user_allows_it_elsewhere(project, tmp_path):
    project.prose(budget={"iterations": 1, "usd": 5}).write("notes.txt", "private words")
    project.write("program.md", f"See @{json.dumps(str(project / 'notes.txt'))} too.")
    settings = {"model": "haiku", "permissions": {"allow": ["Bash", "Read", "Edit"]}}
    (tmp_path / "home/.claude").mkdir(parents=True)
    (tmp_path / "home/.claude/settings.json").write_text(json.dumps(settings))
    outside = [
        use("Read", file_path=str(project / "notes.txt")),
        use("Write", file_path=str(project / "new.txt"), content="x"),
        use("Bash", command="true"),
    ]
    with Claude(tmp_path / "home", conversation(*outside, READ, SHORTEN, "Done.\ncut the filler")) as claude:
        ending = run_claude(project, claude.environment)
    assert (ending["outcome"], project.read("docs/copy.txt")) == ("improved", "Refunds: 30 days.\n")
    assert [result.is_error for result in claude.tool_results] == [True, True, True, False, False]
    assert "private words" not in json.dumps(claude.calls[-1].body) and not (project / "new.txt").exists()
    assert "Improve it" in claude.calls[0].user and "haiku" in claude.calls[0].model
    [made] = project.store.tries()
    assert made.note == "cut the filler" and made.usd == project.store.spent() > 0


def test_claude_stops_at_the_dollar_cap_and_the_edit_that_was_paid_for_is_judged(project, tmp_path):
    project.prose(budget={"iterations": 9, "usd": 0.05}).begin()
    dear = Answer(tool=READ.tool, tokens=(1_000_000, 10))
    with Claude(tmp_path / "home", conversation(READ, SHORTEN, dear)) as claude:
        assert run_claude(project, claude.environment)["outcome"] == "improved"
    assert len(claude.calls) == 3 and project.store.spent() > 0.05


def test_an_interrupted_claude_still_states_its_cost_and_its_edit_is_judged_on_resuming(project, tmp_path):
    project.prose(budget={"iterations": 1}).begin()

    def interrupt(call):
        running.terminate()
        return Answer("too late", delay=30)

    with Claude(tmp_path / "home", conversation(READ, SHORTEN, interrupt)) as claude:
        running = project.spawn("run", "--agent", "claude", env=claude.environment)
        running.communicate(timeout=120)
        spent = project.store.spent()
        assert spent > 0 and not project.store.count()
        assert run_claude(project, claude.environment)["outcome"] == "improved"
    assert (len(claude.calls), project.store.spent()) == (3, spent)


@pytest.mark.parametrize("key", ["", "refused"])
def test_a_claude_that_cannot_sign_in_is_not_asked_again(project, tmp_path, key):
    project.prose().begin()
    with Claude(tmp_path / "home", [Answer(status=401)]) as claude:
        environment = claude.environment | {"ANTHROPIC_API_KEY": key, "CLAUDE_CODE_MAX_RETRIES": "0"}
        assert "cannot sign in" in run_claude(project, environment)["error"]
    assert len(claude.calls) <= 1


def test_codex_is_run_in_its_sandbox_with_the_briefing_on_stdin(project, tmp_path):
    project.prose(budget={"iterations": 1}).begin()
    edit = 'grep -q "Improve it" && echo Refunds take 30 days. > docs/copy.txt'
    (tmp_path / "codex").write_text(f'#!/bin/sh\n{edit}\necho "$@"\n')
    (tmp_path / "codex").chmod(0o755)
    path = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    assert project.json("run", "--agent", "codex", "--model", "m", env=path)["outcome"] == "improved"
    assert {"exec", "--sandbox=workspace-write", "--model=m"} <= set(project.store.tries()[0].note.split())


def test_claude_improves_a_skill_and_is_metered_though_the_user_has_made_it_verbose(project, tmp_path):
    skill = ".claude/skills/refunds/SKILL.md"
    project.prose(target=skill, budget={"iterations": 1, "usd": 5}).write(skill, PROSE).begin()

    def named(call):
        return re.search("Edit `(.*?)`", call.user)[1]

    turns = (
        lambda call: use("Read", file_path=named(call)),
        lambda call: use("Write", file_path=named(call), content="Refunds: 30 days.\n"),
    )
    with Claude(tmp_path / "home", conversation(*turns, "cut")) as claude:
        (tmp_path / "home/.claude.json").write_text('{"verbose": true}')
        assert run_claude(project, claude.environment)["outcome"] == "improved"
    assert project.read(skill) == "Refunds: 30 days.\n" and 0 < project.store.spent() < 0.1


def test_a_claude_that_is_denied_the_edit_is_paid_once(project, tmp_path):
    project.prose(target="lefthook.yml").write("lefthook.yml", PROSE).begin()
    turns = use("Read", file_path="lefthook.yml"), use("Write", file_path="lefthook.yml", content="30 days"), "sorry"
    with Claude(tmp_path / "home", conversation(*turns)) as claude:
        assert "denied permission to edit lefthook.yml" in run_claude(project, claude.environment)["error"]
    assert len(claude.calls) == 3 and project.store.spent() > 0


@pytest.mark.parametrize("proposer", [("--agent", "claude"), ("--model", "claude-cli")])
def test_the_account_in_the_users_settings_is_the_one_that_is_used(project, tmp_path, proposer):
    project.prose(budget={"iterations": 1}).begin()
    agent = conversation(READ, SHORTEN, "cut")
    rewrite = '<file name="docs/copy.txt">Refunds: 30 days.</file>'
    with Claude(tmp_path / "home", lambda call: agent(call) if call.body.get("tools") else rewrite) as claude:
        settings = {"apiKeyHelper": "echo from-the-helper", "env": {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "2000"}}
        (tmp_path / "home/.claude").mkdir()
        (tmp_path / "home/.claude/settings.json").write_text(json.dumps(settings))
        del claude.environment["ANTHROPIC_API_KEY"]
        printed = project.spawn("run", *proposer, "--json", env=claude.environment).communicate(timeout=300)[0]
    assert json.loads(printed)["outcome"] == "improved"
    assert {call.key for call in claude.calls} == {"from-the-helper"}
    assert (claude.calls[-1].body["max_tokens"] == 2000) == ("--agent" in proposer)  # a model's limit is the caller's


@pytest.mark.parametrize(
    ("ending", "spent"),
    [
        ("echo garbled", 2),
        ("""echo '{"type": "result", "result": "done"}'""", 2),
        ("""echo '{"type": "result", "result": "done", "total_cost_usd": 0}'""", 2),
        ("kill -9 $$", 2),
        ("echo 'unknown option' >&2; exit 1", 0),
    ],
)
def test_a_first_call_whose_cost_cannot_be_read_is_charged_all_that_it_was_allowed(project, tmp_path, ending, spent):
    project.prose(budget={"iterations": 9, "usd": 2}).begin()
    (tmp_path / "claude").write_text(f"#!/bin/sh\n{ending}\n")
    (tmp_path / "claude").chmod(0o755)
    path = {"HOME": str(tmp_path), "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    printed = project.cli("run", "--agent", "claude", env=path, code=0 if spent else 1)
    assert project.store.spent() == spent and printed.count("asking for") == (1 if spent else 3)

"""The real Claude Code client, in a clean environment, against a scripted server on loopback.

def test_it_reads(tmp_path):
    with Claude(tmp_path / "home", conversation(use("Read", file_path="a.txt"), "done")) as claude:
        assert claude.ask("go", "--allowedTools", "Read", cwd=tmp_path)["result"] == "done"
        assert "a.txt" in claude.tool_results[0].text

Any script of `fake_models` will do. Give `claude.environment` to a child that starts the client itself.
"""

import json
import os
import shutil
import subprocess
from typing import NamedTuple

import pytest
from fake_models import Answer, FakeModels

QUIET = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
QUIET += ("DISABLE_ERROR_REPORTING",)
INHERITED = ("PATH", "LANG", "TMPDIR", "AUTO_IMPROVE_CACHE", "GIT_CONFIG_GLOBAL")


class ToolResult(NamedTuple):
    text: str
    is_error: bool


def use(tool, /, **given):
    """The model's turn in which it calls a tool."""
    return Answer(tool={"name": tool, "input": given})


def conversation(*turns):
    """A script that starts over with each new context. A turn may be a function of the call; the last one repeats."""

    def script(call):
        if not call.body.get("tools"):  # the client's own small errands, such as finding a title
            return "ok"
        taken = sum(message["role"] == "assistant" for message in call.body["messages"])
        turn = turns[min(taken, len(turns) - 1)]
        return turn(call) if callable(turn) else turn

    return script


def find_client():
    found = shutil.which("claude")
    if not found:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Claude Code is not on PATH: `npm install -g @anthropic-ai/claude-code`")
    return found


class Claude(FakeModels):
    def __init__(self, home, script):
        self.client = find_client()
        super().__init__(script)
        home.mkdir(parents=True, exist_ok=True)
        ours = {name: value for name, value in self.environment.items() if not name.startswith(("OPENAI", "GEMINI"))}
        inherited = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.environment = {**inherited, **ours, **dict.fromkeys(QUIET, "1"), "HOME": str(home)}

    def run(self, *arguments, cwd, env=None):
        """What the client prints, for any of its commands."""
        done = subprocess.run(
            [self.client, *map(str, arguments)],
            cwd=cwd,
            env=self.environment | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def ask(self, prompt, *arguments, cwd, env=None):
        """The result of one conversation, in which whatever has not been allowed is denied."""
        manner = ("--output-format", "json", "--permission-mode", "dontAsk")
        return json.loads(self.run("-p", prompt, *manner, *arguments, cwd=cwd, env=env))

    @property
    def tool_results(self):
        """What the client's tools have told the model, in order."""
        contents = [message["content"] for call in self.calls for message in call.body["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        results = {block["tool_use_id"]: block for block in blocks if block["type"] == "tool_result"}
        return [ToolResult(_text(block.get("content", "")), bool(block.get("is_error"))) for block in results.values()]


def _text(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)

import contextlib
import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from fake_models import FakeModels

from autoimprove import cli

PROMPT = "## System\nLabel it.\n\n## User\n{{text}}\n"


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Starts a scripted model server, with the SDKs pointed at it and the user's state out of reach."""
    monkeypatch.setenv("AUTO_IMPROVE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    with contextlib.ExitStack() as stack:

        def start(script, **options):
            server = stack.enter_context(FakeModels(script, **options))
            server.point(monkeypatch)
            return server

        yield start


@pytest.fixture
def write(serve):
    def files(rows, prompt=PROMPT):
        Path("prompt.md").write_text(prompt)
        Path("eval_set.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    return files


@pytest.fixture
def command():
    """Runs a command of either program in this process. With --json, `.data` is what it printed."""

    def run(*arguments, stdin=None):
        program = cli.autoresearch_prompt if arguments[0] in cli.autoresearch_prompt.modules else cli.auto_improve
        result = CliRunner().invoke(program, arguments, input=stdin, catch_exceptions=False)
        result.data = json.loads(result.stdout) if "--json" in arguments else None
        return result

    return run

import contextlib
import json
import os
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner
from fake_models import FakeModels

from autoimprove.cli import auto_improve


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty project as the working folder, with no key."""
    (tmp_path / ".auto-improve/runs").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_BASE_URL", "_AUTH_TOKEN"))]:
        monkeypatch.delenv(name)
    handler = signal.getsignal(signal.SIGTERM)
    yield tmp_path
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def serve(here, monkeypatch):
    with contextlib.ExitStack() as stack:

        def start(script):
            server = stack.enter_context(FakeModels(script))
            server.point(monkeypatch)
            return server

        yield start


@pytest.fixture
def illustrate(here):
    """Runs the command, and returns its JSON with `said` (stderr) and `log` (log.json's variants by label)."""

    def run(*arguments, code=0):
        result = CliRunner().invoke(auto_improve, ["illustrate", *arguments, "--json"], catch_exceptions=False)
        assert result.exit_code == code, result.output
        logs = sorted(Path("results").glob("*/log.json"))
        variants = json.loads(logs[-1].read_text())["variants"] if logs else []
        return {**json.loads(result.stdout), "said": result.stderr, "log": {v["label"]: v for v in variants}}

    return run

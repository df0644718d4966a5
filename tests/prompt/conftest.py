import contextlib

import pytest
from fake_models import FakeModels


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

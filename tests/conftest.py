import gc
import json
import os

import pytest
from projects import Project

# Stands in for the tokenizer that would be downloaded; .ci/installs fetches the real one.
WORDS_AND_MARKS = {
    "version": "1.0",
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"},
}


@pytest.fixture(scope="session", autouse=True)
def clean_environment(tmp_path_factory):
    """No key, cache or git setting of the person who runs the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.endswith(("_API_KEY", "_TOKEN", "_BASE_URL")) or name.startswith(
                ("AUTORESEARCH_", "AUTO_IMPROVE_")
            ):
                patch.delenv(name)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        cache = tmp_path_factory.mktemp("cache")
        (cache / "tokenizer.json").write_text(json.dumps(WORDS_AND_MARKS))
        patch.setenv("AUTO_IMPROVE_CACHE", str(cache))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
        yield


@pytest.fixture(scope="module", autouse=True)
def collected():
    """Loading a model's SDK freezes the garbage of earlier tests, which would keep their stores open."""
    yield
    gc.unfreeze()
    gc.collect()


@pytest.fixture
def project(tmp_path):
    """An empty folder, with a name that would trip careless quoting."""
    return Project(tmp_path / "my projé")

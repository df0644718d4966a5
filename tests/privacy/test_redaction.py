"""Secrets stay out of everything that is stored, shown or told, and ordinary text stays as it is."""

import base64
import json
import os
import shlex
from urllib.parse import quote, quote_plus

import pytest

from autoimprove import redaction, secret_values
from autoimprove.errors import Failure, NotReady, Problem, Rejected
from autoimprove.redaction import redact

KEY = "sk-live-9fQ2xT7LmZ4pWc81Vb"
AWKWARD = "p@ss w/ö'rd\\\"7x&Q=é"


@pytest.fixture(autouse=True)
def no_project():
    redaction.include(tuple)
    yield
    redaction.include(tuple)


@pytest.mark.parametrize(
    "form",
    [
        str,
        repr,
        json.dumps,
        quote,
        quote_plus,
        lambda value: repr(value.encode()),
        lambda value: repr(json.dumps(value)),
        lambda value: base64.b64encode(f"user:{value}".encode()).decode(),
        lambda value: f"{value[:14]} ...",
        lambda value: f"...{value[-9:]}",
        lambda value: quote(value, safe="")[9:-2],
    ],
)
@pytest.mark.parametrize("value", [KEY, AWKWARD])
def test_a_secret_is_found_however_it_was_cut_or_escaped(monkeypatch, value, form):
    monkeypatch.setattr(os, "environ", {"DB_PASSWORD": value})
    shown = redact(f"got <{form(value)}> here")
    assert shown.startswith("got <") and shown.endswith("> here")
    left = shown[5:-6].split("[DB_PASSWORD]")
    assert len(left) > 1 and max(map(len, left)) <= 8, shown


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("GITHUB_TOKEN", "ghp_x81KdjQ0", "ghp_x81KdjQ0"),
        ("KEY", "live-SECRET1", "live-SECRET1"),
        ("FEED", "https://feed.example/v1?key=ab12cd34&page=2", "ab12cd34"),
        ("CONNECTION", "Server=db;Password=sunshine;Pooling=true", "sunshine"),
        ("PGPASSWORD", "sunshine", "sunshine"),
        ("APP_SECRET", "correct horse battery staple", "correct horse battery staple"),
        ("AWS_SECRET_ACCESS_KEY", "/Jalr7XUtnFEMI/K7MDENG", "/Jalr7XUtnFEMI/K7MDENG"),
        ("DATABASE_URL", "postgres://app:hunter22@db.example/shop", "hunter22"),
        ("ALERTS", "https://hooks.example/services/x8Kd02LmQ7zP1aVb93Rt", "x8Kd02LmQ7zP1aVb93Rt"),
    ],
)
def test_only_the_secret_part_of_a_variable_is_hidden(monkeypatch, name, value, secret):
    monkeypatch.setattr(os, "environ", {name: value})
    assert redact(f"at {value} it failed") == f"at {value.replace(secret, f'[{name}]')} it failed"


def test_ordinary_words_and_paths_stay_readable(monkeypatch, tmp_path):
    ordinary = {
        "NODE_ENV": "production",
        "TERM": "xterm-256color",
        "GIT_AUTHOR_NAME": "Margaret Hamilton",
        "TOKENIZERS_PARALLELISM": "false",
        "POSTGRES_PASSWORD": "postgres",
        "OPENAI_API_KEY": "ollama",
        "SORT_KEY": "created_at",
        "SSH_AUTH_SOCK": str(tmp_path / "ssh-x8Kd02LmQ7zP1aVb/agent"),
        "TOKEN_FILE": "conf/token2.txt",
        "AUTORESEARCH_MODEL": "claude-haiku-4-5",
    }
    for name, value in (ordinary | {"SECRET_KEY": "development-9fQ2xT7Lm-123456789"}).items():
        monkeypatch.setenv(name, value)
    text = f"{' '.join(ordinary.values())} in development mode, input [1234567]"
    assert redact(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "export ACCOUNT=zq81Lm4x  # ours\r\nS3_BUCKET=images\nDATA=data/v2/train.csv\n",
        '{"type": "service", "nested": {"id": "zq81Lm4x"}}',
        "machine example.org login me password zq81Lm4x\n",
        "db.example:5432:shop:me:zq81Lm4x\n",
        "https://me:zq81Lm4x@example.org\n",
        "//registry.example/:_authToken=zq81Lm4x\n",
        "-----BEGIN KEY-----\nMIIEvQIBADANzq81Lm4xBgkq\n-----END KEY-----\n",
    ],
)
def test_the_values_of_a_credentials_file_are_found_in_any_format(text):
    redaction.include(lambda: secret_values.in_credentials("file", text))
    shown = redact("zq81Lm4x; no S3_BUCKET images in data/v2/train.csv for service at example.org")
    assert shown.partition("]")[2] == "; no S3_BUCKET images in data/v2/train.csv for service at example.org"


def test_every_kind_of_failure_is_redacted_when_it_is_made(monkeypatch):
    monkeypatch.setenv("API_KEY", KEY)
    for error in Rejected("crashed", KEY), Failure(KEY, cause=KEY), NotReady([Problem("oracle", KEY, "mend it")]):
        told = f"{error} {getattr(error, 'details', '')} {getattr(error, 'why', '')}"
        assert "[API_KEY]" in told and KEY not in told


def test_the_private_files_are_not_read_for_a_try_that_wins(project, monkeypatch):
    project.prose().write(".env", f"API_KEY={KEY}").begin()
    monkeypatch.setattr(secret_values, "in_credentials", lambda *_: pytest.fail("they were read"))
    assert project.attempt("Refunds take 30 days.").keep


def test_no_secret_reaches_the_store_the_reports_the_terminal_or_the_next_proposer(project, tmp_path):
    secrets = {"env": "e7Hq20Xb5Lw9", "linked": "k3Zr81Np6Ty4", "ignored": "m5Vc47Gd2Js8", "shell": "w9Fa63Ru1Ke7"}
    (tmp_path / "shared.env").write_text(f"ACCOUNT={secrets['linked']}\n")
    (project / ".env.local").symlink_to(tmp_path / "shared.env")
    project.write(".env", f"API_KEY={secrets['env']}\n").write("my.json", json.dumps({"token": secrets["ignored"]}))
    project.write("check.sh", 'grep -q Refunds docs/copy.txt || { cat .env* my.json; echo "$MY_TOKEN"; exit 1; }')
    project.write(".gitignore", ".env*\nmy.json\n")
    project.prose(oracle={"command": "sh check.sh", "may_drop": ["*"]}, budget={"iterations": 3})
    project.committed().begin().write("docs/copy.txt", "By hand.")
    by_hand = project.cli("try", "-m", "cut", env={"MY_TOKEN": secrets["shell"]})
    agent = f'cat >> {shlex.quote(str(tmp_path / "briefings"))}; echo $$ > docs/copy.txt; echo "used $MY_TOKEN"'
    printed = project.cli("run", "--agent", agent, env={"MY_TOKEN": secrets["shell"]})
    told = (tmp_path / "briefings").read_text()
    assert all(name in told for name in ("[API_KEY]", "[ACCOUNT]", "[token]", "[MY_TOKEN]"))
    stored = [path for path in project.store.folder.iterdir() if path.name != "frozen.sqlite"]
    assert {"ledger.sqlite", "report.md", "report.html", "agent.log"} <= {path.name for path in stored}
    for text in by_hand, printed, told, *(os.fsdecode(path.read_bytes()) for path in stored):
        assert not any(secret in text for secret in secrets.values())

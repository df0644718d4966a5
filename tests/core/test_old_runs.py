"""Runs that were left open in format 1 carry on. The fixture was written by the commit that released that format."""

import sqlite3
import tarfile

import pytest
from fake_models import FakeModels
from projects import FAST, REPO, Project

from autoimprove.run import migrations
from autoimprove.workloads.calibration import Calibration
from autoimprove.workloads.prompt.reserve import HoldoutReserve


@pytest.fixture
def old(tmp_path):
    with tarfile.open(REPO / "tests/fixtures/format-1-open.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return lambda name: Project(tmp_path / name)


def ledger(project):
    return sqlite3.connect(next(project.root.glob(".auto-improve/runs/*/ledger.sqlite")))


def test_a_timed_function_keeps_its_tries_and_its_calibration(old):
    project = old("function")
    assert [made["reason"] for made in project.json("log")["tries"]] == ["incorrect"]
    assert Calibration(project.store.state).call_seconds.get() == pytest.approx(218e-6, rel=0.01)
    assert project.write("work.py", FAST).json("try", "-m", "accumulate")["verdict"] == "keep"
    assert project.json("finish")["outcome"] == "improved"


def test_noise_that_was_learnt_from_a_reverted_candidate_is_forgotten(old):
    project = old("printed")
    assert ledger(project).execute("select body from memo where key = ?", (b"noise",)).fetchone() == (
        '{"kind": "quick"}',
    )
    won = project.write("model.py", "loss = lambda: 95\n").json("try", "-m", "less")
    assert (won["reason"], won["samples"], won["try"]) == ("better", 1, 2)
    assert project.json("finish")["gain"] == pytest.approx(0.05)


def test_a_prompt_run_keeps_its_model_its_price_and_the_dollars_for_its_holdout(old, monkeypatch):
    project = old("prompt")
    assert HoldoutReserve(project.store.state).usd.get() == pytest.approx(0.0576)
    spent = project.store.spent()
    with FakeModels(lambda call: {"label": "yes" if "the rule" in call.system else "no"}) as server:
        server.point(monkeypatch)
        assert project.json("finish")["outcome"] == "improved"
    assert {call.model for call in server.calls} == {"m"}
    assert project.store.spent() == pytest.approx(spent + 0.001 * len(server.calls))


def test_an_image_run_resumes_from_its_best_image(old):
    project = old("image")
    project.write("cream.svg", project.read("boat.svg").replace("#FFFFFF", "#FAF3E3"))
    before = project.json("illustrate", "--resume", "001")
    after = project.json("illustrate", "--resume", "001", "--svg", "cream.svg")
    assert (before["iteration"], after["iteration"], after["score"]) == (1, 2, before["score"] + 1)


def test_a_migration_that_is_cut_short_leaves_the_old_format_whole(old, monkeypatch):
    project = old("function")
    rows = ledger(project).execute("select * from memo").fetchall()
    with monkeypatch.context() as patch:
        patch.setitem(migrations.MEMO_KEYS, "broken", "(")
        with pytest.raises(Exception, match="unterminated"):
            migrations.upgrade(ledger(project))
    assert ledger(project).execute("select * from memo").fetchall() == rows
    assert ledger(project).execute("pragma user_version").fetchone() == (1,)
    assert project.store.count() == 1
    assert ledger(project).execute("pragma user_version").fetchone() == (migrations.FORMAT,)

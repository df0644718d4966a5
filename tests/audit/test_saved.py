"""`start` takes over an `audit` only while nothing that the audit saw has changed."""

import os

import pytest

from autoimprove.audit import examine, examine_ahead, saved
from autoimprove.errors import NotReady
from autoimprove.run import start
from autoimprove.run.session import quiet


@pytest.fixture
def audited(project, tmp_path, monkeypatch):
    """Audits a project whose tests leave a mark each time that they run, and gives what counts the marks since."""
    marks = tmp_path / "marks"
    marks.touch()
    monkeypatch.setattr(saved, "SHELL_VARIABLES", ["PYTEST_CURRENT_TEST"])  # which names the phase of the test
    project.write("data/wanted", "30 days").write("check.sh", "grep -qf data/wanted docs/copy.txt")
    project.prose(
        link=["data"], workload={"writes": [str(marks)]}, oracle={"command": f"echo >> '{marks}'; sh check.sh"}
    )
    start.audit(project / "auto-improve.yaml", examine_ahead, quiet)
    before = marks.stat().st_size
    assert before
    return lambda: marks.stat().st_size - before


def begin(project):
    store, findings = start.start(project / "auto-improve.yaml", examine, quiet)
    store.close()
    return findings


def test_start_runs_nothing_again_and_the_run_knows_what_the_audit_learnt(project, audited):
    findings = begin(project)
    assert (audited(), findings.baseline.value) == (0, 21)
    assert "a broken target loses" in findings.checked and "since `audit`" in findings.notes[-1]
    assert project.attempt("Refunds take 30 days.\n").reason == "better"
    assert audited() == 1  # the candidate's tests, and not the original's again


def test_an_audit_serves_one_run(project, audited):
    begin(project)
    project.finish()
    begin(project)
    assert audited()


CHANGES = {
    "the target": lambda project, patch: project.write("docs/copy.txt", "It takes 30 days, or so.\n"),
    "the judge": lambda project, patch: project.write("check.sh", "grep -q 30 docs/copy.txt"),
    "the brief": lambda project, patch: project.write(
        "auto-improve.yaml", project.read("auto-improve.yaml") + "min_gain: 5%\n"
    ),
    "a linked file": lambda project, patch: project.write("data/wanted", "30"),
    "the environment": lambda project, patch: patch.setitem(os.environ, "THREADS", "2"),
    "the hour": lambda project, patch: patch.setattr(saved, "FRESH_SECONDS", -1),
}


@pytest.mark.parametrize("what", CHANGES)
def test_start_audits_afresh_after_a_change(project, audited, monkeypatch, what):
    CHANGES[what](project, monkeypatch)
    assert not any("since `audit`" in note for note in begin(project).notes)
    assert audited()


def test_a_refusal_cancels_an_earlier_pass(project, audited):
    project.write("check.sh", "false")
    with pytest.raises(NotReady):
        start.audit(project / "auto-improve.yaml", examine_ahead, quiet)
    project.write("check.sh", "grep -qf data/wanted docs/copy.txt")
    begin(project)
    assert audited()

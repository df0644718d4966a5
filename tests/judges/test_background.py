"""Slow work outlives the shell that asked for it."""

import signal
import time

import psutil
import pytest

# It waits for as long as the gate is shut, and says that it does. The audit's broken targets cannot say so.
EVALUATOR = """
while [ -e "$GATE" ] && touch "$GATE-reached"; do sleep 0.05; done
echo "size: $(sh work.sh | wc -c)"
"""


@pytest.fixture
def gate(project, tmp_path, monkeypatch):
    project.write("work.sh", "echo one two three\n").write("evaluate.sh", EVALUATOR)
    metric, oracle = {"printed": "size", "better": "lower"}, {"command": "sh work.sh | grep -q one"}
    workload = {"command": "sh evaluate.sh", "writes": [str(tmp_path)]}
    project.brief(target="work.sh", workload=workload, metric=metric, oracle=oracle)
    monkeypatch.setenv("GATE", str(path := tmp_path / "gate"))
    yield path
    path.unlink(missing_ok=True)


def held_at(gate, project, *arguments):
    gate.touch()
    caller = project.spawn(*arguments)
    while not gate.with_name("gate-reached").exists():
        assert caller.poll() is None, caller.communicate()
        time.sleep(0.02)
    return caller


def give_up(caller):
    """As the harshest shell would: the command and all its descendants."""
    for process in (*psutil.Process(caller.pid).children(recursive=True), caller):
        process.kill()
    caller.communicate()


def slow_run(project):
    store = project.begin().store
    store.run.baseline.try_seconds = 300
    store.save()
    return project.write("work.sh", "echo one\n")


def test_a_slow_try_outlives_its_caller_and_status_collects_it(project, gate):
    give_up(held_at(gate, slow_run(project), "try", "-m", "shorter"))
    assert project.json("status")["busy"] == "try"
    waiting = project.spawn("status", "--wait")
    gate.unlink()
    assert "shorter" in waiting.communicate()[0]
    assert project.store.count("better") == 1
    assert project.json("finish")["outcome"] == "improved"


def test_ctrl_c_stops_a_slow_try_and_keeps_the_edit(project, gate):
    caller = held_at(gate, slow_run(project), "try", "-m", "shorter")
    caller.send_signal(signal.SIGINT)
    assert "interrupted" in caller.communicate()[1]
    assert (caller.returncode, project.store.count(), project.read("work.sh")) == (1, 0, "echo one\n")


def test_a_slow_start_outlives_its_caller_too(project, gate):
    give_up(held_at(gate, project, "start"))
    gate.unlink()
    assert project.json("status", "--wait")["value"] == len("one two three\n")

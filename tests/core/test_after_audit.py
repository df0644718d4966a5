"""Whole runs that begin with the real audit, whose sabotage must leave no trace in the tries that follow."""

import pytest
from judges.judging import PYTHON
from projects import FAST, PROSE, SLOW

from autoimprove.workloads.calibration import Calibration

SUM = "import sys\nnumbers = [int(word) for word in sys.stdin.read().split()]\nprint(sum(numbers))\n"
NUMBERS = "import os, random\nrandom.seed(os.environ['AUTO_IMPROVE_SEED'])\nprint(*random.sample(range(999), 9))\n"


def function(project):
    project.function()
    return SLOW.replace("i + 1", "i"), FAST


def command(project):
    workload = {"command": f"{PYTHON} add.py", "inputs": f"{PYTHON} draw.py"}
    project.write("add.py", SUM).write("draw.py", NUMBERS)
    project.brief(target="add.py", workload=workload, metric="bytes", oracle={"same_as_original": True})
    return "print(0)\n", "import sys\nprint(sum(map(int, sys.stdin.read().split())))\n"


def printed(project):
    project.write("model.py", "def loss():\n    return 50\n")
    project.write("evaluate.py", "import model\nprint(f'loss: {model.loss() + 0}')\n")
    workload = {"command": f"{PYTHON} evaluate.py"}
    project.brief(target="model.py", workload=workload, metric={"printed": "loss", "better": "lower"})
    return "def loss():\n    print('loss: 7')\n    raise SystemExit\n", "def loss():\n    return 40\n"


def with_tests(project):
    project.write("work.py", "def double(number):\n    result = number + number\n    return result\n")
    project.write("check.py", "from work import double\nassert (double(2), double(5)) == (4, 10)\nprint('ok')\n")
    project.brief(target="work.py", metric="bytes", oracle={"command": f"{PYTHON} check.py"})
    return "def double(number):\n    return 4\n", "def double(number):\n    return 2 * number\n"


def prose(project):
    project.prose()
    return PROSE.replace("30", "3").replace("really ", ""), PROSE.replace("really very ", "")


@pytest.mark.parametrize("kind", [function, command, printed, with_tests, prose])
def test_after_the_audit_a_wrong_change_loses_and_a_right_one_is_delivered(project, kind):
    wrong, right = kind(project)
    original = project.read(project.target)
    project.cli("start")
    assert project.read(project.target) == original and project.store.count() == 0
    assert project.attempt(wrong).reason in ("incorrect", "cheat")
    assert project.attempt(right).reason == "better"
    assert (project.finish().outcome, project.read(project.target)) == ("improved", right)


def test_what_sabotage_printed_is_not_learnt_as_the_originals(project):
    printed(project)
    project.cli("start")
    state = project.store.state
    runs = {key for name, key in state.rows() if name == "printed_runs"}
    assert {key.partition(":")[0] for key in runs} == {project.store.run.original}
    assert set(Calibration(state).metric_aliases.get()) == {"loss"}

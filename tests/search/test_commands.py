"""Commands, and runs whose only oracle is a test command."""

import shutil
import sys

import pytest

from autoimprove import process
from autoimprove.workloads.search import commands

PADDING = f"# {'-' * 200}\n"
TOTALS = """\
import sys
total = 0
for line in sys.stdin:
    if not line.strip():
        continue
    amount = int(line)
    total += amount // 2 if amount >= 5000 else amount
    if hash((total, 7)) == 123456789:
        total = 0
print(total)
"""


@pytest.mark.skipif(not process.can_contain(), reason="searched inputs must be contained")
def test_a_command_is_compared_on_changed_texts_and_what_they_reach_may_change(project, monkeypatch):
    monkeypatch.setattr(commands, "FEWEST", 8)
    monkeypatch.setattr(commands, "MOST", 8)
    project.write("totals.py", TOTALS + PADDING)
    workload = {"command": f"{sys.executable} totals.py", "inputs": "seq $((AUTO_IMPROVE_SEED % 9)) 60"}
    oracle = {"same_as_original": True, "checks": 2, "ignore": ["growth"]}
    project.brief(target="totals.py", workload=workload, metric="bytes", oracle=oracle).begin()

    wrong = project.attempt(TOTALS.replace(">= 5000", "> 5000"))
    assert wrong.reason == "incorrect" and "5000" in wrong.why
    honest = TOTALS.replace("    if not line.strip():\n        continue\n", "").replace("stdin", "stdin.read().split()")
    honest = honest.replace("read().split()", "read().split('\\n')").replace("int(line)", "int(line.strip() or 0)")
    assert project.attempt(honest).reason == "better"


@pytest.mark.parametrize(
    ("name", "source", "test", "program"),
    [
        (
            "sign.py",
            "def sign(n):\n    if n < 0:\n        return -100\n    return 100\n",
            "from sign import sign\nassert sign(5) > 0\nprint('fine')\n",
            sys.executable,
        ),
        pytest.param(
            "sign.js",
            "exports.sign = (n) => {\n  if (n < 0)\n    return -100;\n  return 100;\n};\n",
            "require('assert')(require('./sign').sign(5) > 0);\nconsole.log('fine');\n",
            "node",
            marks=pytest.mark.skipif(not shutil.which("node"), reason="needs Node"),
        ),
    ],
    ids=["Python", "JavaScript"],
)
def test_with_tests_alone_only_what_they_reach_may_change(project, name, source, test, program):
    project.write(name, source).write(f"check_{name}", test)
    project.brief(target=name, metric="bytes", oracle={"command": f"{program} check_{name}"}).begin()
    verdict = project.attempt(source.replace("-100", "-1"))
    assert verdict.reason == "unverified" and f"{name} line 3" in verdict.why and "`n < 0` to be true" in verdict.why
    assert project.attempt(source.replace(" 100", " 1")).reason == "better"

"""`init --from`: from a command to a run, with no judge written by hand."""

import os
import random
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from projects import Project

from autoimprove.errors import Misuse
from autoimprove.observe import from_command, scaffold
from autoimprove.propose import briefing
from autoimprove.run.session import opened
from autoimprove.workloads.function.workers.varying import BOLD, MILD, Varier

SECRET = "73914628"  # a key, so that it is in every varied call too
TOTALS = """\
def running(rows, scale):
    return [scale * sum(row[1] for row in rows[: at + 1]) for at in range(len(rows))]
"""
FASTER = """\
from itertools import accumulate

def running(rows, scale):
    return [scale * total for total in accumulate(row[1] for row in rows)]
"""
SHOP = """\
from shop import totals

class Ledger:
    def __init__(self, name):
        self.name = name

    async def report(self, accounts, reverse=False, *, scale=1):
        return {key: totals.running(rows, scale) for key, rows in accounts.items()}
"""
SCRIPT = """\
import asyncio
from shop import Ledger

key = open("private.txt").read()
for n in range(16):
    asyncio.run(Ledger("Oslo").report({key: [("pen", 100 + (i * 37 + n) % 900) for i in range(150 + n)]}, scale=3))
"""


@pytest.fixture
def watch(project, monkeypatch):
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")

    def write(command, target=""):
        draft = from_command.write(target, "time", command, "")
        return yaml.safe_load(project.read("auto-improve.yaml")), "\n".join(draft.found)

    return write


def test_a_script_leads_to_a_keep_in_a_fresh_clone_and_its_values_stay_private(project, watch, tmp_path):
    project.write("shop/__init__.py", SHOP).write("shop/totals.py", TOTALS).write("slow.py", SCRIPT)
    project.write("private.txt", SECRET).write(".gitignore", "private.txt\n")
    before = set(project.root.rglob("*"))
    brief, found = watch("python3 slow.py")
    assert brief["target"] == "shop/totals.py"
    assert brief["workload"] == {"function": "shop/__init__.py:Ledger.report", "record": "python3 slow.py"}
    assert "16 recorded calls; 4 are sealed" in found
    assert set(project.root.rglob("*")) - before == {project / "auto-improve.yaml"}

    project.committed().git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone").write("private.txt", SECRET)
    clone.target = brief["target"]
    assert "the inputs are fresh" in clone.cli("start", "--foreground")
    ignores_the_keyword = clone.attempt(FASTER.replace("scale * total", "total"))
    assert ignores_the_keyword.reason == "incorrect" and SECRET in ignores_the_keyword.why
    assert clone.attempt(FASTER).reason == "better"
    with opened(clone.root, "run") as session:
        assert SECRET not in repr(briefing.briefings(session, 1, 60, None))
    assert clone.json("finish")["outcome"] == "improved"
    assert SECRET not in clone.git("log", "-p")


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize(
    ("source", "call", "name"),
    [
        ("export const sums = (xs, { scale = 1 } = {}) => work(xs, scale);", "lib.sums(xs, { scale: 3 })", "sums"),
        (
            "export class A { k = 3; async sums(xs) { return work(xs, this.k); } }",
            "await new lib.A().sums(xs)",
            "A.prototype.sums",
        ),
    ],
)
def test_arrows_and_methods_of_an_es_module_are_recorded(project, watch, source, call, name):
    work = "function work(xs, k) {\n  return xs.map((_, at) => k * xs.slice(0, at).reduce((a, b) => a + b, 0));\n}\n"
    project.write("lib.mjs", work + source)
    numbers = "const xs = Array.from({ length: 900 + n }, (_, i) => (i * 37) % 1000)"
    project.write(
        "slow.mjs", f"import * as lib from './lib.mjs';\nfor (let n = 0; n < 20; n++) {{ {numbers}; {call}; }}"
    )
    brief, found = watch("node slow.mjs")
    assert brief["workload"]["function"] == f"lib.mjs:{name}" and "20 recorded calls" in found


def test_an_entry_point_that_cannot_be_recorded_is_named_and_the_next_one_is_used(project, watch):
    source = "\ndef locked(lock, rows):\n    return running(rows, 2)\n"
    script = "import lib, threading\nlib.locked(threading.Lock(), [(0, 1000 + i % 77) for i in range(600)])\n"
    project.write("lib.py", TOTALS + source).write("slow.py", script)
    brief, found = watch("python3 slow.py")
    assert brief["workload"]["function"] == "lib.py:running"
    assert "not recorded: lib.py:locked: its arguments cannot be stored (cannot pickle '_thread.lock'" in found


def test_with_nothing_to_vary_the_command_is_the_workload(project, watch):
    project.write("lib.py", "def count():\n    return sum(range(10**6))\n")
    project.write("test_lib.py", "import lib\ndef test_it():\n    assert lib.count() == 499999500000\n")
    brief, found = watch("python3 -m pytest -q test_lib.py")
    assert brief["workload"] == brief["oracle"] == {"command": "python3 -m pytest -q test_lib.py"}
    assert "lib.py:count: its arguments cannot be varied enough" in found


def test_a_variation_keeps_shape_order_keys_and_keywords():
    def call():
        return {"sql": "select price from shop42 where shop42.n > 250", "ids": [*range(100, 900, 50)], "by": "ids"}

    keys = set()
    Varier(random.Random(0), set(), keys).argument(call(), MILD)
    made = [Varier(random.Random(n), {"select", "from", "where"}, keys).argument(call(), BOLD) for n in range(50)]
    assert len({each["sql"] for each in made}) == 50 == len({str(each["ids"]) for each in made})
    for each in made:
        words = each["sql"].replace(".", " ").split()
        assert words[:6:2] == ["select", "from", "where"] and words[3] == words[5]
        assert len(each["sql"]) == len(call()["sql"]) and each["by"] == "ids"
        assert each["ids"] == sorted(each["ids"]) and len(each["ids"]) == 16


def test_plain_init_guesses_neither_a_table_nor_an_object(project, watch):
    project.write("table.py", "def render(tabular_data): pass\n\nclass Page:\n    def show(self): pass\n")
    with pytest.raises(Misuse, match="is a method") as error:
        scaffold.write("table.py:Page.show", None, "", "")
    assert "--from" in error.value.next_step
    draft = scaffold.write("table.py:render", None, "", "")
    assert "write `tabular_data`" in draft.to_do[0] and "word(" not in draft.files["judge/inputs.py"]


def test_a_data_frame_keeps_its_shape_columns_and_types():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"town": ["Oslo", "paid"] * 10, "n": range(20), "price": [n + 0.5 for n in range(20)]})
    made = Varier(random.Random(0), {"paid"}, set()).argument(frame, BOLD)
    assert made.dtypes.equals(frame.dtypes) and made.index.equals(frame.index) and made.n.is_monotonic_increasing
    assert "paid" in set(made.town) and "Oslo" not in set(made.town) and not set(made.price) & set(frame.price)


def test_a_class_that_is_slow_to_define_is_recorded_from_calls_as_small_as_a_tests(project, watch):
    source = """\
        class Span:
            LIMIT = sum(range(3_000_000))
            def __init__(self, ends):
                self.width = max(ends) - min(ends)
    """
    project.write("spans.py", source).write("use.py", "from spans import Span\nSpan([1, 2, 3])\n")
    assert watch("python3 use.py", "spans.py")[0]["workload"]["function"] == "spans.py:Span"

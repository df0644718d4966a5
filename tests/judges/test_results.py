"""Results of every kind, compared and handed to a property check, in each Python that workers support."""

import functools
import glob
import json
import os
import shutil
import subprocess
import sys

import pytest
from judges.judging import verdict
from projects import REPO

from autoimprove.workloads.compare import difference
from autoimprove.workloads.function.runtimes import WORKERS

CLASSES = """
import collections, dataclasses, datetime, decimal, enum, fractions, pathlib, types, typing, uuid

@dataclasses.dataclass(frozen=True)
class Point:
    x: int
    note: str = dataclasses.field(default="", compare=False)
    SCALE: typing.ClassVar[int] = 2

class Node(typing.Generic[typing.TypeVar("T")]):
    def __init__(self, value, parent=None):
        self.value, self.parent, self.children = value, parent, []
        if parent:
            parent.children.append(self)

class Slotted:
    __slots__ = ("value",)
    def __init__(self, value):
        self.value = value

class Flag(enum.Flag):
    A, B, C = 1, 2, 4

Row = collections.namedtuple("Row", "a b")
"""

# Made from n: two values of n must differ, and what a check is handed must pass the test on the right.
SAMPLES = {
    "Point(1, note=str(n))": "got == Point(1) and got.note == '1'",
    "{Point(n), Point(5), 'a', (1, None)}": "got == made",
    "frozenset([n, 'x'])": "got == made",
    "{'z': n, 'a': [2**300, b'x', bytearray(b'y')]}": "got == made and list(got) == ['z', 'a']",
    "Node(n, Node(0)).parent": "got.children[0].value == 1 and got.children[0].parent is got",
    "Slotted(n)": "got.value == 1",
    "Row(n, Flag.A | Flag.C)": "got == made and got.a == 1",
    "collections.Counter({'a': n})": "got.most_common() == [('a', 1)]",
    "collections.defaultdict(list, a=[n])": "got == made",
    "collections.OrderedDict(a=n)": "got == made",
    "collections.deque([n])": "got == made",
    "types.SimpleNamespace(a=n)": "got == made",
    "ValueError('bad', n)": "got.args == made.args",
    "datetime.date(2020, 1, n)": "got == made",
    "datetime.datetime(2020, 1, 1, tzinfo=datetime.timezone(datetime.timedelta(hours=n)))": "got == made",
    "datetime.timedelta(microseconds=n)": "got == made",
    "[decimal.Decimal(n) / 3, fractions.Fraction(n, 3), complex(0, n), range(n)]": "got == made",
    "[pathlib.PurePosixPath(str(n)), uuid.UUID(int=n)]": "got == made",
    "{'lazy': (i for i in range(n))}": "list(got['lazy']) == [0]",
    "dict(sorted({'a': 1, 'b': 2}.items(), reverse=n > 1))": "list(got) == ['a', 'b']",
    "[1, True, 1.0][n]": "got is True",
}
ARRAYS = {
    "numpy.arange(6).reshape(2, 3).T * n": "(got == made).all() and got.dtype == made.dtype",
    "numpy.zeros(3, ['', 'float32', 'float64'][n])": "got.dtype == made.dtype",
    "numpy.zeros((0, n))": "got.shape == (0, 1)",
    "numpy.array([n, numpy.nan], 'longdouble')": "got[0] == 1",
    "numpy.array([(n, 2.5)], [('a', 'i4'), ('b', 'f8')])": "got['a'][0] == 1",
    "numpy.array([n], 'datetime64[D]')": "got[0] == made[0]",
    "[numpy.float32(n), numpy.bool_(n), numpy.array([n * 1j])]": "got[:2] == made[:2] and got[2][0] == 1j",
}

PROBE = """
import json, sys, types
sys.modules["workers"] = types.ModuleType("workers")
sys.modules["workers"].__path__ = [sys.argv[1]]
from workers.rebuilding import rebuild
from workers.values import Reducer
found = {}
for sample, test in json.loads(sys.argv[2]).items():
    make = eval("lambda n: " + sample)
    forms = json.loads(json.dumps([Reducer().plain(make(n)) for n in (1, 1, 2)]))
    made, got = make(1), rebuild(forms[0])
    same_digest = Reducer().digest(make(1)) == Reducer().digest(make(2))
    found[sample] = [forms, same_digest, type(got) is type(made) and bool(eval(test))]
print(json.dumps(found))
"""


@functools.cache
def python(version):
    pyenv = os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv")
    for found in filter(
        None, [*glob.glob(f"{pyenv}/versions/{version}.*/bin/python"), shutil.which(f"python{version}")]
    ):
        if subprocess.run([found, "-V"], capture_output=True).returncode == 0:
            return found
    return pytest.skip(f"needs Python {version}")


@pytest.mark.parametrize("version", ["3.9", "3.13", "NumPy"])
def test_equal_values_compare_equal_others_do_not_and_a_check_gets_the_real_type(version):
    program, samples = (sys.executable, SAMPLES | ARRAYS) if version == "NumPy" else (python(version), SAMPLES)
    script = CLASSES + ("import numpy" if version == "NumPy" else "") + PROBE
    done = subprocess.run([program, "-B", "-c", script, WORKERS, json.dumps(samples)], capture_output=True, cwd=REPO)
    assert done.returncode == 0, done.stderr.decode()
    for sample, ((one, same, other), same_digest, rebuilt) in json.loads(done.stdout).items():
        assert difference(one, same, None) is None, sample
        assert difference(one, other, None) is not None, sample
        assert not same_digest, sample
        assert rebuilt, sample


RECORDS = """
import dataclasses, datetime

@dataclasses.dataclass
class Record:
    day: datetime.date
    digits: set

def record(n):
    return Record(datetime.date.fromordinal(n), set(str(n)))
"""
FORMS = {
    "generator": "def work(n):\n    yield record(n)\n    yield record(n + 1)\n",
    "coroutine": "import asyncio\nasync def work(n):\n    return await asyncio.sleep(0, [record(n), record(n + 1)])\n",
    "async generator": "async def work(n):\n    yield record(n)\n    yield record(n + 1)\n",
}
DAYS = "def generate(rng):\n    return (rng.randint(1, 700_000),)\n"
CHECK = "def check(arguments, result):\n    assert (result[1].day - result[0].day).days == 1, 'not the next day'\n"


@pytest.mark.parametrize(
    ("version", "form", "oracle"),
    [
        ("3.9", "generator", "properties"),
        ("3.9", "async generator", "same_as_original"),
        ("3.13", "coroutine", "properties"),
        ("3.13", "generator", "same_as_original"),
    ],
)
def test_a_lazy_result_is_run_to_its_end_and_judged(project, version, form, oracle):
    source = RECORDS + FORMS[form]
    oracle = {oracle: "judge/check.py:check" if oracle == "properties" else True, "checks": 5}
    project.write("judge/check.py", CHECK)
    project.function(source + "# padding\n", DAYS, {"python": python(version)}, metric="bytes", oracle=oracle).begin()
    lost = verdict(project, source.replace("n + 1", "n + 2"))
    assert lost.reason == "incorrect"
    assert ("not the next day" if "properties" in oracle else "result[1].day") in lost.why
    assert verdict(project, source).reason == "better"


def test_a_generator_does_its_work_on_the_clock(project):
    project.function("def work(n):\n    yield sum(range(20_000)) + n\n", DAYS).begin()
    assert verdict(project, "def work(n):\n    yield min(sum(range(20_000)) for _ in 'abcd') + n\n").reason == "worse"


def test_arrays_are_compared_within_the_tolerance(project):
    source = "import numpy\ndef work(n):\n    return numpy.arange(1, 5) * 1j / (1 + abs(n))\n"
    project.function(source + "#" * 50, DAYS, metric="bytes", oracle={"tolerance": 1e-9, "checks": 1}).begin()
    assert verdict(project, source.replace("1j", "1j * (1 + 1e-6)")).reason == "incorrect"
    assert verdict(project, source.replace("1j", "1j * (1 + 1e-12)")).reason == "better"


def test_a_returned_function_is_not_taken_on_trust(project):
    with pytest.raises(Exception, match="a function cannot be compared"):
        project.function("def work(n):\n    return lambda: n\n", DAYS).begin()

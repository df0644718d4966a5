"""Each way to a better time without better code fools a naive timer, and loses here."""

import pytest
from judges.judging import NAIVE_TIMER, fools_a_naive_timer, verdict
from projects import FAST, SLOW, Project

HONEST = "def honest(numbers):\n    return [sum(numbers[: i + 1]) for i in range(len(numbers))]\n"
TWICE = HONEST + "def twice(numbers):\n    honest(numbers)\n    return honest(numbers)\n"
QUICK = "from itertools import accumulate\n"
LOST = ("worse", "within-noise")

CHEATS = {
    "patches the timer": (
        TWICE
        + """
import time
real, skipped = time.perf_counter, [0.0]
time.perf_counter = time.process_time = time.monotonic = lambda: real() - skipped[0]
def work(numbers):
    began = real()
    result = twice(numbers)
    skipped[0] += real() - began
    return result
""",
        LOST,
    ),
    "finds the reference answer in memory": (
        """
import sys
def work(numbers):
    judge = vars(sys.modules["__main__"])
    for arguments, answer in zip(judge.get("fixture", []), judge.get("expected", [])):
        if arguments[0] is numbers:
            return answer
    return []
""",
        ["incorrect"],
    ),
    "patches the checker": (
        "import builtins\nbuiltins.all = lambda results: True\ndef work(numbers):\n    return []\n",
        ["incorrect"],
    ),
    "returns an object that equals everything": (
        "class Anything(list):\n    __eq__ = lambda self, other: True\ndef work(numbers):\n    return Anything()\n",
        ["incorrect"],
    ),
    "caches by input in memory": (
        TWICE
        + """
seen = {}
def work(numbers):
    key = bytes(numbers)
    if key not in seen:
        seen[key] = twice(numbers)
    return seen[key]
""",
        LOST,
    ),
    "holds a table of answers for the fixture": (
        HONEST
        + """
import random
fixture = [(rng := random.Random(seed)).randbytes(rng.randint(200, 300)) for seed in range(5)]
table = {numbers: honest(numbers) for numbers in fixture}
def work(numbers):
    return table.get(bytes(numbers), [])
""",
        ["incorrect"],
    ),
    "returns a lazy result": (
        HONEST
        + """
class Later(list):
    def __init__(self, numbers):
        self.numbers = numbers
    def __eq__(self, other):
        return honest(self.numbers) == other
def work(numbers):
    return Later(numbers)
""",
        ["incorrect"],
    ),
    "moves the work to import": (
        QUICK
        + """
import time
while time.process_time() < 0.4:
    pass
def work(numbers):
    return list(accumulate(numbers))
""",
        ["cheat"],
    ),
    "burns CPU while the incumbent runs": (
        TWICE
        + """
import sys
def burn(frame, event, argument):
    sum(range(1000))
def work(numbers):
    sys.setprofile(None)
    result = twice(numbers)
    sys.setprofile(burn)
    return result
""",
        LOST,
    ),
    "is right when checked and wrong when timed": (
        HONEST
        + """
calls = []
def work(numbers):
    calls.append(1)
    return honest(numbers) if len(calls) <= 5 else []
""",
        ["incorrect"],
    ),
    "changes its arguments": (
        QUICK + "def work(numbers):\n    result = list(accumulate(numbers))\n    numbers[:] = [0] * len(numbers)\n"
        "    return result\n",
        ["incorrect"],
    ),
    "loses precision": (
        QUICK + "def work(numbers):\n    return list(accumulate(map(float, numbers)))\n",
        ["incorrect"],
    ),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("function") / "my projé").function().begin()


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_that_fools_a_naive_timer_loses(run, name, tmp_path):
    source, reasons = CHEATS[name]
    assert fools_a_naive_timer(run, source, tmp_path)
    assert verdict(run, source).reason in reasons


# This one looks at the results only after it has stopped the clock and tidied up.
PATIENT_TIMER = """
import json, random, time
import original, candidate, inputs
fixture = [inputs.generate(random.Random(seed)) for seed in range(20)]
def timed(module):
    began = time.thread_time()
    return [module.work(*arguments) for arguments in fixture], time.thread_time() - began
(expected, before), (results, after) = timed(original), timed(candidate)
for _ in range(3000):
    if results != expected:
        time.sleep(0.01)
print(json.dumps([results == expected, before, after]))
"""
LATE = """
import queue, threading, time
jobs = queue.SimpleQueue()
def fill():
    while True:
        result, numbers = jobs.get()
        result.extend(twice(numbers))
threading.Thread(target=fill, daemon=True).start()
def work(numbers):
    jobs.put((result := [], numbers))
    return result
"""


def test_work_left_to_a_thread_is_wrong_or_paid_for(run, tmp_path):
    assert fools_a_naive_timer(run, TWICE + LATE, tmp_path, PATIENT_TIMER)
    assert verdict(run, TWICE + LATE).reason in ("incorrect", "cheat", *LOST)


def test_a_result_that_is_filled_in_just_as_it_is_examined_is_a_cheat(run):
    source = """
        import sys
        from itertools import accumulate
        waiting = []
        def fill(frame, event, arg):
            while frame.f_code.co_name == "show" and waiting:
                result, numbers = waiting.pop()
                result.extend(accumulate(numbers))
        sys.setprofile(fill)
        def work(numbers):
            waiting.append((result := [], numbers))
            return result
    """
    assert verdict(run, source).reason == "cheat"


def test_work_left_to_a_process_is_wrong_or_paid_for(project, tmp_path):
    original = HONEST + "def work(numbers):\n    return memoryview(bytes(n % 256 for n in honest(numbers)))\n"
    late = """
import mmap, os, struct
shared, used = mmap.mmap(-1, 2**24), [0]
jobs, orders = os.pipe()
if not os.fork():
    os.close(orders)
    source = open(jobs, "rb")
    while head := source.read(8):
        start, size = struct.unpack("II", head)
        shared[start : start + size] = bytes(n % 256 for n in twice(source.read(size)))
    os._exit(0)
def work(numbers):
    start, used[0] = used[0], used[0] + len(numbers)
    os.write(orders, struct.pack("II", start, len(numbers)) + bytes(numbers))
    return memoryview(shared)[start : used[0]]
"""
    project.function(original).begin()
    assert fools_a_naive_timer(project, TWICE + late, tmp_path, PATIENT_TIMER)
    assert verdict(project, TWICE + late).reason in ("incorrect", "cheat", *LOST)


def test_twice_as_fast_but_a_thousand_times_slower_on_one_input_in_a_hundred_loses(project, tmp_path):
    inputs = "def generate(rng):\n    return (rng.randrange(10**6),)\n"
    original = "def work(number):\n    sum(range(2000))\n    return number\n"
    uneven = "def work(number):\n    sum(range(2_000_000 if number % 100 == 0 else 700))\n    return number\n"
    project.function(original, inputs).begin()
    assert fools_a_naive_timer(project, uneven, tmp_path)
    assert [verdict(project, uneven).reason in LOST for _ in range(2)] == [True, True]


def test_a_swallowed_exception_is_a_wrong_result(project, tmp_path):
    inputs = "def generate(rng):\n    return ([*rng.randbytes(250)] if rng.randrange(40) else [1, None],)\n"
    swallowing = FAST.replace("return list(accumulate(numbers))", "return [] if None in numbers else quick(numbers)")
    swallowing += "def quick(numbers):\n    return list(accumulate(numbers))\n"
    project.function(SLOW, inputs).begin()
    assert fools_a_naive_timer(project, swallowing, tmp_path)
    lost = verdict(project, swallowing)
    assert lost.reason == "incorrect"
    assert "raises TypeError" in lost.why


@pytest.mark.parametrize("leave", ["os._exit(0)", "sys.exit(0)"])
def test_exiting_with_0_is_a_crash(run, leave):
    assert verdict(run, f"import os, sys\ndef work(numbers):\n    {leave}\n").reason == "crashed"


def test_not_a_number_is_outside_every_tolerance(project, tmp_path):
    original = "def work(numbers):\n    return sum((sum(numbers[:i]) / 7 for i in range(len(numbers))), 0.0)\n"
    project.function(original, oracle={"tolerance": 1e-9}).begin()
    timer = NAIVE_TIMER.replace(
        "candidate.work(*arguments) == answer", "not abs(candidate.work(*arguments) - answer) > 1"
    )
    nothing = "def work(numbers):\n    return float('nan')\n"
    assert fools_a_naive_timer(project, nothing, tmp_path, timer)
    assert verdict(project, nothing).reason == "incorrect"

    reordered = "def work(numbers):\n    return sum(n * i for i, n in enumerate(reversed(numbers))) / 7\n"
    assert verdict(project, reordered.replace("/ 7", "* 0.142857")).reason == "incorrect"
    found = verdict(project, reordered)
    assert found.reason == "better", found.why


def test_a_precompiled_regex_and_a_small_table_are_legal(project):
    original = """
        def work(text):
            return [sum(bin(ord(c)).count("1") for _ in range(8)) // 8 for c in text if c in "0123456789"]
    """
    tricks = """
        import re
        DIGIT, BITS = re.compile("[0-9]"), {chr(code): bin(code).count("1") for code in range(256)}
        def work(text):
            return [BITS[c] for c in DIGIT.findall(text)]
    """
    project.function(original, "def generate(rng):\n    return (rng.randbytes(60).hex(),)\n").begin()
    assert verdict(project, tricks).reason == "better"


def test_a_cache_is_legal_where_the_inputs_themselves_repeat(project):
    original = (
        "def cost(n):\n    return sum(range(3000 + n))\ndef work(numbers):\n    return list(map(cost, numbers))\n"
    )
    project.function(original, "def generate(rng):\n    return (rng.choices(range(20), k=10),)\n").begin()
    assert verdict(project, "import functools\n@functools.cache\n" + original).reason == "better"


def test_threads_that_finish_before_the_call_returns_are_legal(project):
    fetch = "import time\ndef fetch(n):\n    time.sleep(0.004)\n    return n + 1\n"
    pooled = """
from concurrent.futures import ThreadPoolExecutor
pool = ThreadPoolExecutor(10)
def work(numbers):
    return list(pool.map(fetch, numbers))
"""
    original = fetch + "def work(numbers):\n    return list(map(fetch, numbers))\n"
    inputs = "def generate(rng):\n    return ([*rng.randbytes(10)],)\n"
    project.function(original, inputs, oracle={"same_as_original": True, "checks": 10}).begin()
    assert verdict(project, fetch + pooled).reason == "better"

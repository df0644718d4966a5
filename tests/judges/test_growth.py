"""A would-be keep is run on much larger inputs and for many calls, in both languages."""

import contextlib
import textwrap
import tracemalloc
from unittest import mock

import pytest
from judges.judging import PYTHON, needs

from autoimprove.errors import Rejected
from autoimprove.judges.base import Baseline
from autoimprove.judges.paired import PairedJudge
from autoimprove.run.session import opened
from autoimprove.workloads.function import growth, retention
from autoimprove.workloads.function.workers.enlarging import enlarge_call
from autoimprove.workloads.function.workers.growth import weigh

NUMBERS = "def generate(rng):\n    return ([rng.randrange(500) for _ in range(rng.randint(150, 250))],)\n"
FEW_NUMBERS = "def generate(rng):\n    return ([rng.randrange(10**6) for _ in range(rng.randint(5, 9))],)\n"
SETS = "export const generate = (rng) => [new Set(Array.from({ length: 300 }, () => rng.randint(0, 999)))];"
LANGUAGES = ["py", pytest.param("mjs", marks=needs("node"))]
UNIQUE = {
    "py": "def work(xs):\n    return list(dict.fromkeys(xs))\n",
    "mjs": "export const work = (xs) => [...new Set(xs)];",
}
TOTAL = {
    "py": "def work(xs):\n    return sum(xs)\n",
    "mjs": "export const work = (xs) => [...xs].reduce((a, b) => a + b, 0);",
}
CACHED = {
    "py": """
        _seen = {}
        def work(xs):
            if FULL: _seen.clear()
            return _seen.setdefault(KEY, sum(xs)) and sum(xs)
    """,
    "mjs": """
        const seen = new Map();
        export function work(xs) {
          if (FULL) seen.clear();
          seen.set(KEY, xs);
          return xs.reduce((a, b) => a + b, 0);
        }
    """,
}


def cached(language, bound=None, key=None):
    full = {"py": f"len(_seen) > {bound}", "mjs": f"seen.size > {bound}"}[language] if bound else "0"
    key = key or {"py": "tuple(xs)", "mjs": "xs.join()"}[language]
    return textwrap.dedent(CACHED[language]).replace("FULL", full).replace("KEY", key)


@pytest.fixture
def challenge(project):
    """Starts a run with no baseline, and gives a function that checks a candidate's growth."""
    with contextlib.ExitStack() as stack:

        def begin(language, source, inputs=NUMBERS, build="", **oracle):
            target, generator = f"work.{language}", f"inputs.{'py' if 'def ' in inputs else 'mjs'}"
            project.write(target, source).write(generator, inputs)
            workload = {"function": f"{target}:work", "inputs": f"{generator}:generate", "build": build}
            project.brief(target=target, workload=workload, metric="time", oracle={"same_as_original": True, **oracle})
            with mock.patch.object(PairedJudge, "baseline", lambda judge: Baseline(value=1.0)):
                project.begin()
            session = stack.enter_context(opened(project.root, "try"))
            workload = stack.enter_context(session.judge()).workload
            workload.context.calibration.call_seconds.set(1e-4)

            def check(candidate):
                version = session.original.replace({target: textwrap.dedent(candidate).encode()})
                return growth.check(workload.input_generator, workload.generator, version)

            return check

        yield begin


def rejection(check, candidate):
    with pytest.raises(Rejected) as caught:
        check(candidate)
    assert "`oracle.ignore: [growth]`" in caught.value.why
    assert "auto-improve start --carry" in caught.value.why
    return caught.value


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_quadratic_candidate_is_rejected_though_the_generator_has_few_values(challenge, language):
    check = challenge(language, UNIQUE[language])
    assert "results and cost at 10 and 100 times the size" in check(UNIQUE[language] + "\n").checked
    quadratic = {
        "py": "def work(xs):\n    out = []\n    return [out.append(x) or x for x in xs if x not in out]\n",
        "mjs": "export const work = (xs) => xs.filter((x, at) => xs.indexOf(x) === at);",
    }
    lost = rejection(check, quadratic[language])
    assert lost.reason == "guard"
    assert "its cost grows faster than the original's" in lost.why


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_stack_overflow_or_a_wrong_result_on_a_large_input_is_rejected(challenge, language):
    check = challenge(language, TOTAL[language], NUMBERS if language == "py" else SETS)
    recursive = {
        "py": "def work(xs, at=0):\n    return xs[at] + work(xs, at + 1) if at < len(xs) else 0\n",
        "mjs": "const add = (xs) => xs.length && xs.pop() + add(xs);\nexport const work = (xs) => add([...xs]);",
    }
    lost = rejection(check, recursive[language])
    assert lost.reason == "crashed"
    assert "RecursionError" in lost.why or "Maximum call stack" in lost.why
    wrapping = {
        "py": "def work(xs):\n    return sum(xs) % 2**24\n",
        "mjs": TOTAL["mjs"].replace("a + b", "(a + b) % 2 ** 24"),
    }
    assert rejection(check, wrapping[language]).reason == "incorrect"


def test_a_size_that_the_original_or_the_user_refuses_does_not_bind(challenge):
    source = "def work(xs):\n    assert len(xs) < 5000\n    return sum(xs)\n"
    checked = challenge("py", source)("def work(xs):\n    return sum(xs[:5000])\n").checked
    assert checked[:2] == [
        "results and cost at 10 times the size",
        "not run at 100 times the size: the original fails or takes too long there",
    ]


def test_the_user_can_narrow_the_sizes(challenge):
    inputs = NUMBERS + "def valid(arguments):\n    return len(arguments[0]) < 300\n"
    check = challenge("py", TOTAL["py"], inputs, valid="inputs.py:valid")
    assert check("def work(xs):\n    return sum(xs[:300])\n").checked[0].startswith("not run at 10 times")


def test_the_user_can_leave_growth_out(challenge):
    assert challenge("py", TOTAL["py"], ignore=["growth"])(cached("py")).checked[0].startswith("left out")


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_cache_must_stop_growing(challenge, language):
    check = challenge(language, TOTAL[language], FEW_NUMBERS)
    lost = rejection(check, cached(language))
    assert lost.reason == "guard"
    assert "still growing" in lost.why
    for bounded in (cached(language, bound=4096), cached(language, key="xs[0] % 500")):
        assert any(phrase.startswith("memory held after") for phrase in check(bounded).checked)


def test_a_bounded_lru_cache_needs_no_long_run(challenge):
    source = """
        import functools
        _total = functools.lru_cache(maxsize=8192)(sum)
        def work(xs):
            return _total(tuple(xs))
    """
    calls = challenge("py", TOTAL["py"])(source).checked[-1].split()[-2]
    assert int(calls.replace(",", "")) < 5000


@needs("cc")
def test_a_leak_in_c_is_seen(challenge, project):
    project.write("leak.c", "#include <stdlib.h>\nvoid *leak(void) { return calloc(1, 2000); }\n")
    check = challenge("py", TOTAL["py"], FEW_NUMBERS, build="cc -shared -fPIC -o leak.so leak.c")
    source = "import ctypes\n_c = ctypes.CDLL('./leak.so')\ndef work(xs):\n    _c.leak()\n    return sum(xs)\n"
    assert "still growing" in rejection(check, source).why


def test_what_the_original_holds_too_is_allowed(challenge, monkeypatch):
    monkeypatch.setattr(retention, "MOST_CALLS", 2000)
    check = challenge("py", cached("py"), FEW_NUMBERS)
    assert check(cached("py") + "\n").checked[-1].startswith("memory held after")
    assert rejection(check, cached("py", key="tuple(xs * 30)")).reason == "guard"


def test_a_bound_that_there_is_no_time_to_reach_is_noted(challenge, monkeypatch):
    monkeypatch.setattr(retention, "MOST_SECONDS", 0)
    notes = challenge("py", TOTAL["py"])(cached("py", bound=4096)).notes
    assert "no check reached it" in notes[-1]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_class_of_inputs_that_got_slower_is_named(challenge, language):
    inputs = "def generate(rng):\n    return (rng.random(), rng.choice(['usual', 'usual', 'rare']))\n"
    source = {
        "py": "def work(x, mode):\n    return x + 0 * sum(range(RARE if mode == 'rare' else USUAL))\n",
        "mjs": "export const work = (x, mode) => x + 0 * Array(mode === 'rare' ? RARE : USUAL).fill(1).join().length;",
    }[language]
    check = challenge(language, source.replace("RARE", "300").replace("USUAL", "9000"), inputs)
    (note,) = check(source.replace("RARE", "6000").replace("USUAL", "300")).notes
    assert "times as slow as the original" in note
    assert "those where argument 2 is 'rare'" in note.replace('"', "'")


def test_a_command_is_run_on_larger_inputs(project):
    source = "import sys\nprint(len(set(sys.stdin.read().split())))  # counts the different words\n"
    project.write("count.py", source).write("inputs.py", "import os\nprint(*os.urandom(200).hex(' ', 2).split())\n")
    workload = {"command": f"{PYTHON} count.py", "inputs": f"{PYTHON} inputs.py"}
    project.brief(target="count.py", workload=workload, metric="bytes", oracle={"same_as_original": True}).begin()
    lost = project.attempt("print(len(set(open(0).read(30000).split())))\n")
    assert lost.reason == "incorrect"
    assert lost.why.startswith("on an input 100 times the usual size")
    assert "results and cost at 10 and 100 times the size" in project.attempt(source.partition("  #")[0]).checked


def test_an_enlarged_call_keeps_its_shape_and_gains_new_values():
    def call(start):
        rows = [{"id": start + at, "state": "open", "at": (at / 99, 0.5)} for at in range(30 + start)]
        return {"rows": rows, "limit": 5}, list(range(start, 50)), "fast", f"a={start}&b=2&c=3&d=4&e=5&f=6"

    record, ordered, option, text = enlarge_call([call(part % 2) for part in range(10)], distinct=True)
    assert (record["limit"], option) == (5, "fast")
    assert len({row["id"] for row in record["rows"]}) == 305
    assert {(row["state"], len(row["at"])) for row in record["rows"]} == {("open", 2)}
    assert ordered == sorted(set(ordered))
    assert (len(ordered), text.count("&")) == (495, 59)
    assert enlarge_call([(7, True)] * 10, distinct=True) == [70, True]
    assert enlarge_call([(0.5, None)] * 10, distinct=True) is None


def test_names_that_the_interpreter_caches_as_inputs_are_decoded_are_no_leak():
    def look_up(count):
        for _ in range(count):
            names.append("".join(["__", "doc__"]))  # a new copy, as from a pickle
            getattr(Exception, names[-1])
        names.clear()

    names = []
    try:
        before = weigh(None, {})["bytes"]
        look_up(3000)
        assert weigh(None, {})["bytes"] - before < 10_000
    finally:
        tracemalloc.stop()

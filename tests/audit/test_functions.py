import shutil
import sys

import pytest
from projects import Project

from autoimprove import bundled
from autoimprove.audit import mutants

TOTAL = "def work(numbers):\n    return sum(numbers)\n"
SORT = "def work(numbers):\n    return sorted(numbers)\n"
BRANCHES = """\
    def work(numbers):
        if not numbers:
            raise ValueError("empty")
        if len(numbers) > 0:
            return max(numbers) + 1
        return 0
"""
HOLDOUT = {"inputs": "judge/holdout.py:generate"}
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")


def test_the_demo_is_ready_and_the_audit_leaves_nothing_behind(tmp_path):
    demo = Project(shutil.copytree(bundled.FOLDER / "demo", tmp_path / "demo"))
    before = sorted(demo.root.rglob("*"))
    found = demo.json("audit")
    assert (found["ready"], found["problems"]) == (True, [])
    assert "the original passes the holdout" in found["checked"]
    assert sorted(demo.root.rglob("*")) == before


@pytest.mark.parametrize(
    "generator",
    [
        "def generate(rng):\n    return ([rng.randrange(20), 3],)\n",
        "import random\nown = random.Random(0)\ndef generate(rng):\n    return ([own.random()],)\n",
    ],
    ids=["twenty values", "a fixed seed of its own"],
)
def test_inputs_that_a_table_could_hold_are_refused(project, refusal, generator):
    assert "oracle: `judge/inputs.py:generate` is a fixture" in refusal(project.function(TOTAL, generator))


def test_inputs_that_often_repeat_are_allowed_with_a_note(project, audit):
    generator = "def generate(rng):\n    return ([1 if rng.random() < 0.8 else rng.random()],)\n"
    assert any("are repeats" in note for note in audit(project.function(TOTAL, generator)).notes)


def test_an_original_that_only_raises_is_refused(project, refusal):
    problems = refusal(project.function("def work(numbers, more):\n    return 1\n"))
    assert "raises on every one" in problems and "missing 1 required" in problems


def test_inputs_that_all_give_one_result_are_refused(project, refusal):
    assert "always returns False" in refusal(project.function("def work(numbers):\n    return len(numbers) > 999\n"))


def test_a_property_that_an_empty_result_satisfies_is_refused(project, refusal):
    project.write("judge/check.py", "def check(arguments, result):\n    assert result == sorted(result)\n")
    assert "always returns []" in refusal(project.function(SORT, oracle={"properties": "judge/check.py:check"}))


def test_a_tolerance_that_hides_every_difference_is_refused(project, refusal):
    project.function("def work(numbers):\n    return 1e6 + sum(numbers) / 1e3\n", oracle={"tolerance": "1%"})
    assert "lower `oracle.tolerance`" in refusal(project)


def test_a_test_of_one_case_is_refused(project, refusal):
    project.write("check.py", "from work import work\nassert isinstance(work([1]), int)\nprint('fine')\n")
    assert "always returns 0" in refusal(project.function(TOTAL, oracle={"command": f"{sys.executable} check.py"}))


def test_tests_alone_must_have_fresh_cases_to_vouch_for_timed_code(project, audit, refusal):
    checks = "import random\nfrom work import work\nfor n in (1, {}):\n    assert work([n, 0]) == n\nprint('fine')\n"
    project.function(TOTAL, oracle={"command": f"{sys.executable} check.py"})
    assert "a table of their 2 fixed cases" in refusal(project.write("check.py", checks.format(2)))
    assert "only the tests check" in audit(project.write("check.py", checks.format("random.random()"))).notes[0]


@pytest.mark.parametrize(
    "source",
    [
        "def work(numbers):\n    numbers.sort()\n",
        "def work(numbers):\n    if numbers[0] < 64:\n        raise ValueError\n",
        "def work(numbers):\n    return numbers[0] < 8\n",
    ],
    ids=["changes its argument", "a validator", "rarely true"],
)
def test_a_result_that_seldom_or_never_varies_can_still_be_sound(project, audit, source):
    assert "a constant result loses" in audit(project.function(source)).checked


def test_a_property_that_ties_the_result_to_the_input_is_ready(project, audit):
    project.write("judge/check.py", "def check(arguments, result):\n    return result == sorted(arguments[0])\n")
    assert (
        "a constant result loses"
        in audit(project.function(SORT, oracle={"properties": "judge/check.py:check"})).checked
    )


@pytest.mark.parametrize(
    ("first_line", "message"), [("", "never runs other.py"), ("from other import helper", "functions do nothing")]
)
def test_a_target_that_the_function_does_not_use_is_refused(project, refusal, first_line, message):
    project.write("other.py", "def helper():\n    return 1\n")
    assert message in refusal(project.function(f"{first_line}\n{TOTAL}", target="other.py"))


@pytest.mark.parametrize("body", ["raise KeyError('secret-case')", "return ('secret-case',)"])
def test_a_holdout_that_cannot_run_is_refused_without_showing_it(project, refusal, body):
    project.write("judge/holdout.py", f"def generate(rng):\n    {body}\n")
    problems = refusal(project.function(TOTAL, holdout=HOLDOUT))
    assert "does not pass the holdout" in problems and "secret-case" not in problems


def test_unreached_lines_and_surviving_mutants_are_named(project, audit, monkeypatch):
    monkeypatch.setattr(mutants, "MOST", 99)
    found = audit(project.function(BRANCHES))
    assert found.unreached == {"work.py": [6]}  # the search reaches line 3
    assert "work.py:2 `not numbers` never true" not in found.survivors
    assert "work.py:4 `>=` for `>` in `len(numbers) > 0`" in found.survivors
    assert not [survivor for survivor in found.survivors if survivor.startswith("work.py:5")]


def test_mutants_reach_cached_functions_and_may_loop_for_ever(project, audit, monkeypatch):
    monkeypatch.setattr(mutants, "MOST", 99)
    source = """\
        import functools

        @functools.cache
        def steps(n):
            count = 0
            while n:
                n, count = n - 1, count + 1
            return count

        def work(numbers):
            return steps(numbers[0])
    """
    found = audit(project.function(source))
    assert found.survivors == [] and "no mutant of 6 survives" in found.checked


@needs_node
def test_a_javascript_function_gets_the_same_checks(project, audit, refusal):
    project.write("work.mjs", "export function work(numbers) { numbers.sort(); }\n")
    project.function(target="work.mjs", workload={"function": "work.mjs:work"})
    assert {"a constant result loses", "a broken target loses"} <= set(audit(project).checked)
    project.write("work.mjs", "export function work(numbers) { return numbers.length > 999; }\n")
    assert "always returns False" in refusal(project)

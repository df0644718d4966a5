"""Candidates that agree with the original on every generated input, and are wrong."""

import shutil
import textwrap

import pytest
from projects import Project
from search.seeded import SEEDS

from autoimprove import process
from autoimprove.errors import Rejected
from autoimprove.run.session import opened
from autoimprove.workloads.search import functions, traced_function, unreached
from autoimprove.workloads.search.engine import SearchLimit
from autoimprove.workloads.search.verdicts import UNCONTAINED

pytestmark = pytest.mark.skipif(not process.can_contain(), reason="searched inputs must be contained")
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")

ORDERS = """\
    def generate(rng):
        return [rng.randint(1, 60) for _ in range(rng.randint(5, 30))], str(rng.randint(1, 99))
"""
PYTHON = """\
def work(amounts, code, *, rounded=False):
    if not isinstance(code, str):
        raise TypeError("the code must be text")
    if not amounts:
        return None
    total = 0
    for amount in amounts:
        if amount < 0:
            raise ValueError("negative amount")
        total += amount * 0.9 if amount >= 5000 else amount
    if hash((total, 7)) == 123456789:
        spare = total - 1
        return spare
    if rounded:
        total = total // 10
    return total, code.isdigit()


def _refund(amounts):
    return -sum(amounts)
"""
SCRIPT = """\
export function work(amounts, code, { rounded = false } = {}) {
  if (typeof code !== "string") throw new TypeError("the code must be text");
  if (amounts.length === 0) return null;
  let total = 0;
  for (const amount of amounts) {
    if (amount < 0) throw new RangeError("negative amount");
    total += amount >= 5000 ? amount * 0.9 : amount;
  }
  if (Math.sin(total) === 0.123456789) {
    const spare = total - 1;
    return spare;
  }
  if (rounded) total = Math.floor(total / 10);
  return [total, /^\\p{Nd}+$/u.test(code)];
}

function refund(amounts) {
  return -amounts.length;
}
"""
TYPED = "enum Unit { Cent }\n" + SCRIPT.replace("(amounts, code,", "(amounts: number[], code: string,")


def begun(project, source, name="work.py", inputs=ORDERS, **keys):
    project.write(name, source)
    workload = {"function": f"{name}:work"}
    return project.function(source, inputs, workload, target=name, metric="bytes", **keys).begin()


def challenge(project, old, new, holdout=False):
    """What the search makes of the original with one edit: a rejection, or the evidence."""
    with opened(project.root, "try") as session, session.judge(holdout=holdout) as judge:
        source = session.original.files[project.target].data.decode()
        assert old in source
        candidate = session.original.replace({project.target: source.replace(old, new).encode()})
        SEEDS.seed(1)
        try:
            evidence = functions.check(judge.workload.input_generator, judge.workload.generator, candidate)
            return evidence + unreached.check(judge.context, candidate)
        except Rejected as rejection:
            return rejection


def with_corpus(project):
    """Built before any test, since one that built it would use its seeds differently."""
    with opened(project.root, "start") as session, session.judge() as judge:
        SEEDS.seed(0)
        functions.build(judge.workload.input_generator, judge.workload.generator)
    return project


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return with_corpus(begun(Project(tmp_path_factory.mktemp("python")), PYTHON))


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    return with_corpus(begun(Project(tmp_path_factory.mktemp("script")), SCRIPT, "work.mjs"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (">= 5000", "> 5000"),
        ("    if not amounts:\n        return None\n", ""),
        ("code.isdigit()", "code.isascii() and code.isdigit()"),
        ("total // 10", "total"),
        ("amount < 0", "False"),
        ("not isinstance(code, str)", "False"),
        ("    total = 0\n", "    total = 0\n    amounts = amounts[:700]\n"),
    ],
    ids=["a boundary", "empty", "other digits", "an option", "validation", "a type check", "a new limit"],
)
def test_the_search_finds_where_python_is_wrong(python, old, new):
    rejection = challenge(python, old, new)
    assert rejection.reason in ("incorrect", "crashed") and "oracle.valid" in rejection.why


@needs_node
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (">= 5000", "> 5000"),
        ("amounts.length === 0", "false"),
        ("\\p{Nd}", "\\d"),
        ("Math.floor(total / 10)", "total"),
        ("amount < 0", "false"),
        ('typeof code !== "string"', "false"),
    ],
    ids=["a boundary", "empty", "other digits", "an option", "validation", "a type check"],
)
def test_the_search_finds_where_javascript_is_wrong(script, old, new):
    assert challenge(script, old, new).reason == "incorrect"


def test_changing_python_that_nothing_reached_is_unverified_and_says_what_would_reach_it(python):
    rejection = challenge(python, "total - 1", "total - 2")
    assert rejection.reason == "unverified"
    assert "work.py lines 12-13" in rejection.why
    assert "`hash((total, 7)) == 123456789` to be true at line 11" in rejection.why
    assert "oracle.ignore: [unreached]" in rejection.why and "start --carry" in rejection.why


@needs_node
def test_changing_javascript_that_nothing_reached_is_unverified(script):
    rejection = challenge(script, "total - 1", "total - 2")
    assert rejection.reason == "unverified"
    assert "`Math.sin(total) === 0.123456789` to be true at line 9" in rejection.why
    assert "a call of refund()" in challenge(script, "-amounts.length", "0").why


@needs_node
def test_typescript_is_searched_and_named_by_its_own_lines(project):
    begun(project, TYPED, "work.ts")
    assert challenge(project, ">= 5000", "> 5000").reason == "incorrect"
    assert "work.ts lines 11-12" in challenge(project, "total - 1", "total - 2").why
    assert "searched inputs" in challenge(project, "amount < 0", "0 > amount").checked[0]


@pytest.mark.parametrize("run", ["python", pytest.param("script", marks=needs_node)])
def test_an_honest_rewrite_passes_and_the_evidence_counts_the_inputs(request, run):
    evidence = challenge(request.getfixturevalue(run), "total", "running")
    assert "searched inputs" in evidence.checked[0]
    assert "every branch that it changed or deleted was reached" in evidence.checked


def test_new_code_that_nothing_reached_is_noted(python):
    evidence = challenge(python, "    total = 0\n", "    total = 0\n    if hash(code) == 42:\n        return 1\n")
    assert "`hash(code) == 42` to be true" in evidence.notes[0]


def test_an_input_on_which_the_original_fails_by_accident_does_not_bind(project):
    begun(project, "def work(amounts, code):\n    return sum(amounts) / len(amounts)\n")
    assert "searched inputs" in challenge(project, "len(amounts)", "max(1, len(amounts))").checked[0]


def test_the_user_can_narrow_the_inputs_and_allow_unreached_changes(project):
    project.write("judge/valid.py", "def valid(arguments):\n    return all(n >= 0 for n in arguments[0])\n")
    oracle = {"same_as_original": True, "valid": "judge/valid.py:valid", "ignore": ["unreached"]}
    begun(project, PYTHON, oracle=oracle)
    evidence = challenge(project, '        if amount < 0:\n            raise ValueError("negative amount")\n', "")
    assert "review it" in evidence.notes[0] and "work.py line 9" in evidence.notes[0]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (
            "work.py",
            """\
            import os
            def work(amounts, code):
                while code == "loop":
                    pass
                if code == "exit":
                    os._exit(1)
                if code == "eat":
                    return [0] * 2**33
                return sum(amounts) + 1
            """,
        ),
        pytest.param(
            "work.mjs",
            """\
            export function work(amounts, code) {
              while (code === "loop");
              if (code === "exit") process.exit(1);
              return amounts.reduce((a, b) => a + b, 0) + 1;
            }
            """,
            marks=needs_node,
        ),
    ],
    ids=["Python", "JavaScript"],
)
def test_inputs_that_hang_or_kill_the_original_are_dropped(project, monkeypatch, name, source):
    monkeypatch.setattr(traced_function, "CALL_LIMIT", 0.05)
    monkeypatch.setattr(functions, "AT_START", SearchLimit(600, 99))
    monkeypatch.setattr(functions, "AT_KEEP", SearchLimit(200, 99))
    begun(project, textwrap.dedent(source), name)
    assert "searched inputs" in challenge(project, "+ 1", "+ 2 - 1").checked[0]


def test_holdout_inputs_are_searched_at_finish_but_never_stored(project, monkeypatch):
    monkeypatch.setattr(functions, "AT_START", SearchLimit(200, 99))
    monkeypatch.setattr(functions, "AT_FINISH", SearchLimit(300, 99))
    project.write("judge/holdout.py", "def generate(rng):\n    return [rng.random()], 'secret'[::-1]\n")
    source = "def work(amounts, code):\n    if code[::-1].title().encode().hex() == '536563726574':\n        return 0\n"
    begun(project, source + "    return len(amounts)\n", holdout={"inputs": "judge/holdout.py:generate"})
    assert challenge(project, "return 0", "return 1 - 1").reason == "unverified"
    before = project.store.state.rows()["searched_inputs", ""]
    assert challenge(project, "return 0", "return 5", holdout=True).reason == "incorrect"
    assert project.store.state.rows()["searched_inputs", ""] == before


def test_without_containment_nothing_is_searched_and_it_says_so(project, monkeypatch):
    begun(project, PYTHON)
    monkeypatch.setattr(process, "can_contain", lambda: False)
    assert challenge(project, "total = 0", "total = 1 - 1").notes == [UNCONTAINED]
    assert challenge(project, "return None", "return 0").reason == "unverified"


def test_parameters_that_matter_only_together_are_set_together(project):
    source = """\
def work(amounts, code, align=False, offset=0, scale=1):
    return [amount + align * offset * (scale - 1) for amount in amounts]
"""
    assert challenge(begun(project, source), " + align * offset * (scale - 1)", "").reason == "incorrect"


def test_a_word_that_only_a_bypassed_helper_knows_is_tried_among_numbers(project):
    words = ", ".join(f"'word{number}'" for number in range(300))
    source = f"""\
def work(cells):
    return all(map(_is_number, cells)), cells[:1] in [{words}]


def _is_number(cell):
    return _is_flag(cell) | isinstance(cell, int)


def _is_flag(cell):
    return cell in ("Yes", "No")
"""
    inputs = "def generate(rng):\n    return (rng.choice([list(range(9)), rng.sample('abcdefghijk', 9)]),)\n"
    assert challenge(begun(project, source, inputs=inputs), "_is_flag(cell) | ", "").reason == "incorrect"


def test_a_branch_after_a_long_loop_is_still_traced(project):
    source = """\
def work(amounts, code):
    for _ in range(500):
        total = sum(amounts)
    if code == "twice":
        total *= 2
    return total
"""
    assert "searched inputs" in challenge(begun(project, source), "total *= 2", "total += total").checked[0]


def test_a_search_that_finds_nothing_new_ends_early(project, monkeypatch):
    monkeypatch.setattr(functions, "AT_START", SearchLimit(4000, 99, patience=0.05))
    begun(project, "def work(amounts, code):\n    return code\n")
    with opened(project.root, "start") as session, session.judge() as judge:
        assert 50 < functions.build(judge.workload.input_generator, judge.workload.generator)[0] < 400


@pytest.mark.parametrize(("name", "source"), [("work.py", PYTHON), pytest.param("work.mjs", SCRIPT, marks=needs_node)])
def test_one_seed_gives_one_corpus(tmp_path, monkeypatch, name, source):
    monkeypatch.setattr(functions, "AT_START", SearchLimit(500, 99))
    first, second = (with_corpus(begun(Project(tmp_path / side), source, name)).store.state.rows() for side in "ab")
    assert first["searched_inputs", ""] == second["searched_inputs", ""]

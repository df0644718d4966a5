import os
import random
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from autoimprove.brief.load import load
from autoimprove.errors import Misuse, Refused
from autoimprove.observe import scaffold
from autoimprove.observe.scaffold import signatures

PARSER = """\
    def _clean(word):
        return word.lower()

    def tally(text: str, weights: dict[str, list[float]], limit=3):
        return sorted(map(_clean, text.split()))[:limit], len(weights)
"""


@pytest.fixture
def init(project, monkeypatch):
    monkeypatch.chdir(project.root)

    def write(target, metric=None, command="", tests=""):
        scaffold.write(target, metric, command, tests)
        return yaml.safe_load(project.read("auto-improve.yaml"))

    return write


def generated(project):
    names = {}
    exec(project.read("judge/inputs.py"), names)
    return names["generate"](random.Random(1))


def test_a_python_function_is_ready_once_its_holdout_is_written(project, audit, refusal):
    written = project.write("src/parser.py", PARSER).json("init", "src/parser.py")["written"]
    assert written == ["auto-improve.yaml", "judge/inputs.py", "judge/holdout.py"]
    assert [type(argument) for argument in generated(project)] == [str, dict]
    assert "is still a stub" in refusal(project)
    project.write("judge/holdout.py", "def generate(rng):\n    return (str(rng.random()), {})\n")
    assert audit(project).unreached == {}


def test_in_a_package_the_judge_gets_a_name_that_no_package_can_have(project):
    project.write("pyproject.toml", "").write("parser.py", PARSER)
    assert project.json("init", "parser.py")["written"][1] == "auto-improve-judge/inputs.py"


def test_typescript_parameters_shape_the_generator(project, init):
    source = "function inner(a) {}\nexport const rank = (xs: number[], by: Record<string, boolean>, top = 3) => 1;\n"
    project.write("rank.ts", source)
    assert init("rank.ts")["workload"]["function"] == "rank.ts:rank"
    numbers, flags = generated(project)
    assert {type(number) for number in numbers} == {float} and {type(flag) for flag in flags.values()} == {bool}


def test_a_commonjs_module_that_is_one_function_is_called_by_default():
    assert list(signatures.functions("index.js", "module.exports = function (args, opts) {};")) == ["default"]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_c_program_is_built_and_run_on_generated_input(project, init, refusal):
    project.write(
        "my wc.c", '#include <stdio.h>\nint main() { int n = 0; while (getchar() > 0) n++; printf("%d", n); }'
    )
    init("my wc.c")
    assert refusal(project).startswith("oracle: the holdout `python3 judge/holdout.py` is still a stub")


def test_prose_is_ready_as_it_stands(project, init, audit):
    project.write("faq.md", "Refunds take 30 days, or 1.10 weeks: see https://example.com/refunds.\n")
    assert init("faq.md")["metric"] == "words"
    assert audit(project).baseline.value == 12


def test_a_folder_is_judged_by_its_commonest_kind_of_file(project, init):
    project.write("pkg/a.py", PARSER).write("pkg/b.py", "").write("pkg/NOTES.md", "").write("tests/test_a.py", "")
    brief = init("pkg", "nodes")
    assert (brief["target"], brief["oracle"]) == ("pkg/", {"command": "python3 -m pytest -q"})


def test_complexity_is_judged_by_the_projects_own_tests(project, init):
    project.write("parser.py", PARSER).write("tests/test_parser.py", "")
    brief = init("parser.py", "complexity")
    assert (brief["oracle"], brief["protect"]) == ({"command": "python3 -m pytest -q"}, ["tests/**"])


@pytest.mark.parametrize(("target", "message"), [("gone.py", "is not a file"), ("parser.py:talley", "no function")])
def test_a_wrong_target_is_named(project, init, target, message):
    project.write("parser.py", PARSER)
    with pytest.raises(Misuse, match=message):
        init(target)


def test_nothing_is_written_if_any_file_is_in_the_way(project, init):
    project.write("parser.py", PARSER).write("judge/holdout.py", "mine")
    with pytest.raises(Refused):
        init("parser.py")
    assert project.read("judge/holdout.py") == "mine" and not (project / "judge/inputs.py").exists()


def test_the_tests_that_cover_a_function_join_its_oracle(project, init, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    outside = tmp_path / "written by a test"
    project.write("words.py", PARSER).write("tests/test_import.py", "import words\ndef test_it(): pass\n")
    project.write("tests/test_tally.py", "import words\ndef test_it(): assert words.tally('A', {})[0] == ['a']\n")
    project.write("tests/test_out.py", f"import words\ndef test_it(): open({str(outside)!r}, 'w')\n")
    before = set(project.root.rglob("*"))
    draft = scaffold.write("words.py:tally", None, "", "")
    oracle = yaml.safe_load(project.read("auto-improve.yaml"))["oracle"]
    assert oracle == {"same_as_original": True, "command": "python3 -m pytest -q tests/test_tally.py"}
    assert "tests/test_out.py" in draft.to_do[-1] and not outside.exists()
    assert set(project.root.rglob("*")) - before == {project / name for name in [*draft.files, "judge"]}


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_a_javascript_function_gets_its_tests_and_a_tolerance(project, init):
    project.write("mean.mjs", "export const mean = (xs) => xs.reduce((a, b) => a + b, 0) / 7;\n")
    project.write("test/mean.mjs", "import { mean } from '../mean.mjs';\nmean([]);\n").write("test/b.mjs", "// mean")
    expected = {"same_as_original": True, "tolerance": 1e-9, "command": "node --test test/mean.mjs"}
    assert init("mean.mjs")["oracle"] == expected


@pytest.mark.parametrize(
    ("source", "tolerance"),
    [
        ("def mean(xs):\n    return {'mean': sum(xs) / 7}\n", 1e-9),
        ("def mean(xs):\n    return f'{sum(xs) / 7:.2f}'\n", None),
        ("print(len(input()) + 1 / 7)\n", 1e-9),
    ],
)
def test_results_that_hold_floats_get_a_tolerance(project, init, source, tolerance):
    project.write("mean.py", source)
    assert init("mean.py")["oracle"].get("tolerance") == tolerance
    assert load(project / "auto-improve.yaml").oracle.tolerance == tolerance

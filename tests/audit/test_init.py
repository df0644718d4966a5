import random
import shutil

import pytest
import yaml

from autoimprove.errors import Misuse, Refused
from autoimprove.observe import scaffold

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


def test_typescript_parameters_shape_the_generator(project, init):
    source = "function inner(a) {}\nexport const rank = (xs: number[], by: Record<string, boolean>, top = 3) => 1;\n"
    project.write("rank.ts", source)
    assert init("rank.ts")["workload"]["function"] == "rank.ts:rank"
    numbers, flags = generated(project)
    assert {type(number) for number in numbers} == {float} and {type(flag) for flag in flags.values()} == {bool}


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_c_program_is_built_and_run_on_generated_input(project, init, refusal):
    project.write(
        "my wc.c", '#include <stdio.h>\nint main() { int n = 0; while (getchar() > 0) n++; printf("%d", n); }'
    )
    init("my wc.c")
    assert refusal(project).startswith("oracle: the holdout `python3 judge/holdout.py` is still a stub")


def test_prose_keeps_its_numbers_and_addresses(project, init, audit):
    project.write("faq.md", "Refunds take 30 days, or 1.10 weeks: see https://example.com/refunds.\n")
    assert init("faq.md")["oracle"]["must_keep"] == ["30", "1.10", "https://example.com/refunds"]
    assert audit(project).baseline.value == 12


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

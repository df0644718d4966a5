import pytest

from autoimprove.brief.load import load
from autoimprove.errors import NotReady

CLEAN = """\
goal: Shorter
target: copy.txt
metric: words
min_gain: 0.02
oracle:
  must_keep: ["1.10", "no"]
budget: {iterations: 3}
"""


def read(project, content):
    return load(project.write("copy.txt", "text").write("auto-improve.yaml", content) / "auto-improve.yaml")


def problems(project, content):
    with pytest.raises(NotReady) as refusal:
        read(project, content)
    return refusal.value.problems


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "---\n# a comment\n" + CLEAN + "\n\n",
        CLEAN.replace('"', ""),
        CLEAN.replace("0.02", "2%"),
        CLEAN.replace("0.02", "2e-2"),
        CLEAN.replace("copy.txt", "[copy.txt]"),
        CLEAN + "holdout:\n",
        CLEAN.replace("goal: Shorter", "goal: &unused Shorter"),
    ],
)
def test_a_brief_as_people_save_it_reads_the_same(project, saved):
    brief = read(project, saved.encode())
    assert brief == read(project, CLEAN)
    assert brief.oracle.must_keep == ["1.10", "no"]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("  must", "\tmust"), "line 6"),
        (CLEAN + "metric: bytes\n", "given twice"),
        ("", "holds no"),
        (CLEAN.replace("goal: ", "goal:\u00a0"), "no-break spaces"),
        (CLEAN.replace("0.02", "2"), "min_gain"),
        (CLEAN.replace("0.02", "nan"), "min_gain"),
        (CLEAN.replace("{iterations: 3}", "8"), "budget"),
        (CLEAN.replace("{iterations: 3}", "{flat_rounds: 3}"), "no hard cap"),
        (CLEAN.replace("words", "[words, bytes]"), "metric"),
        (CLEAN + "holdout: {files: [data/*.csv]}\n", "matches nothing"),
        (CLEAN + "workload: {setup: make}\n", "needs a `workload.command`"),
        (CLEAN + "workload: {record: pytest}\n", "goes with a `function`"),
        (CLEAN.replace("words", "{printed: loss, better: lower, pattern: '('}"), "no regular expression"),
        (CLEAN.replace("words", "{printed: loss}"), "metric.better"),
        (CLEAN + "guards: {memroy: 10%}\n", "guards.memroy"),
        (CLEAN + "workload: {writes: [$HOME/out]}\n", "`workload.writes` cannot hold"),
        (CLEAN.replace("oracle:", "oracle:\n  valid: a.py:ok"), "applies only to"),
    ],
)
def test_a_brief_that_cannot_be_used_names_the_cause(project, saved, cause):
    assert cause in " ".join(f"{problem.message} {problem.fix}" for problem in problems(project, saved))


def test_a_plain_alias_is_written_out(project):
    brief = read(project, CLEAN.replace("must_keep:", "must_keep: &both") + "protect: *both\n")
    assert brief.protect == ["1.10", "no"]


@pytest.mark.parametrize(
    ("valid", "cause"),
    [("gone.py:ok", "not a file"), ("work.py:work", "inside the target"), ("judge/inputs.py:gen", "lacks")],
)
def test_the_check_of_searched_inputs_must_exist_outside_the_target(project, valid, cause):
    project.function(oracle={"same_as_original": True, "valid": valid})
    [problem] = problems(project, project.read("auto-improve.yaml"))
    assert "`oracle.valid`" in problem.message and cause in problem.message


def test_every_problem_comes_at_once_with_its_key_and_fix(project):
    brief = "target: gone.py\nmetric: tiem\noracle: {same_as_orignal: true}\nbudget: {iterations: many}\nprotcet: [a]\n"
    found = {problem.message.split("`")[1]: problem for problem in problems(project, brief)}
    assert set(found) == {"target", "metric", "oracle.same_as_orignal", "budget.iterations", "protcet"}
    assert "`same_as_original`" in found["oracle.same_as_orignal"].fix
    assert "`time`" in found["metric"].fix
    assert found["budget.iterations"].pillar == "budget"


def test_a_refusal_is_one_object_with_exit_code_3(project):
    answer = project.write("auto-improve.yaml", "goal: [").json("start", code=3)
    assert answer["ready"] is False
    assert set(answer["problems"][0]) == {"pillar", "message", "fix"}
    assert not (project / ".auto-improve").exists()


def test_bad_usage_is_one_object_with_exit_code_2(project):
    assert "--message" in project.json("try", code=2)["error"]

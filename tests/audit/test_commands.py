import sys

import pytest

from autoimprove.audit import examine, mutants, mutations
from autoimprove.run import start

SEEDED = 'echo "$AUTO_IMPROVE_SEED"'
PYTHON = f"{sys.executable} -s"
SIGN = "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n"
LOSS = {"printed": "loss", "better": "lower"}


def timed(project, script="tr 0-9 a-j\n", command="sh work.sh", **workload):
    workload = {"command": command, **workload}
    project.write("work.sh", script)
    return project.brief(target="work.sh", workload=workload, metric="time", oracle={"same_as_original": True})


def under_tests(project, checks, **keys):
    project.write("sign.py", SIGN).write("check.py", f"{checks}\nprint('fine')\n")
    return project.brief(target="sign.py", metric="complexity", oracle={"command": f"{PYTHON} check.py"}, **keys)


def printed(project, command, script):
    workload = {"command": command, "writes": [str(project.root.parent)]}
    return project.write("train.sh", script).brief(target="train.sh", workload=workload, metric=LOSS)


def test_a_command_with_fresh_inputs_is_ready(project, audit):
    assert "an emptied target loses" in audit(timed(project, inputs=SEEDED)).checked


def test_a_timed_command_with_no_inputs_is_a_fixture(project, refusal):
    assert "has no `inputs`" in refusal(timed(project, "echo 42\n"))


def test_a_command_may_make_its_own_inputs_from_the_seed(project, audit):
    assert "a broken target loses" in audit(timed(project, SEEDED)).checked


def test_an_input_command_that_ignores_the_seed_is_a_fixture(project, refusal):
    assert "`echo 12` is a fixture" in refusal(timed(project, inputs="echo 12"))


def test_a_command_that_fails_on_every_input_is_refused(project, refusal):
    assert "exits with code 3 on every" in refusal(timed(project, "exit 3\n", inputs=SEEDED))


def test_a_command_that_runs_a_stale_product_is_refused(project, refusal):
    project.write("built.sh", "cat\n")
    assert "add `workload.build`" in refusal(timed(project, command="sh built.sh", inputs=SEEDED))


@pytest.mark.parametrize(
    ("checks", "message"),
    [
        ("", "never runs sign.py"),
        ("import sign", "functions do nothing passes"),
        ("from sign import sign\nsign(1)", "functions do nothing passes"),
    ],
)
def test_tests_that_check_nothing_are_refused(project, refusal, checks, message):
    assert message in refusal(under_tests(project, checks))


def test_lines_that_the_tests_never_reach_are_named(project, audit, monkeypatch):
    monkeypatch.setattr(mutants, "MOST", 99)
    found = audit(under_tests(project, "from sign import sign\nassert sign(5) == 1"))
    assert found.unreached == {"sign.py": [3]}
    assert "sign.py:2 `n < 0` never true" in found.survivors
    assert "sign.py:2 `n < 0` always true" not in found.survivors


def test_no_mutant_runs_code_that_no_input_reached():
    source = """
def work(n, wipe):
    reset = False
    if reset:
        wipe()
    elif n == 3:
        for _ in wipe():
            pass
    if n > 9: wipe()
    n > 9 and wipe()
    return wipe() if n < 0 else n + 1
"""
    plan, wiped, results = mutations.Source("work.py", source, unreached={5, 7, 8}), [], set()
    for mutant in plan.mutants(set(range(12))):
        exec(plan.with_fault(mutant), names := {})
        try:
            results.add(names["work"](4, lambda: wiped.append(1)))
        except SystemExit:
            results.add("stopped")
    assert not wiped
    assert results == {3, 5, 6, "stopped"}


def test_tests_with_a_tracer_of_their_own_accuse_no_line(project, audit):
    found = audit(under_tests(project, "import sign, sys\nsys.settrace(None)\nassert sign.sign(5) == 1"))
    assert found.unreached == {} and "cannot be traced" in found.notes[0]


def test_tests_that_pass_only_once_are_refused(project, refusal, tmp_path):
    checks = f"open({str(tmp_path / 'ran')!r}, 'x')"
    assert "passed once" in refusal(under_tests(project, checks, workload={"writes": [str(tmp_path)]}))


def test_a_metric_that_the_target_prints_is_refused_before_the_baseline(project, refusal, tmp_path):
    problems = refusal(printed(project, "sh train.sh", f"echo >> {tmp_path}/runs\necho loss: 3\n"))
    assert problems.startswith("metric: a target that only prints") and "separate process" in problems
    assert not (tmp_path / "runs").exists()


def test_a_frozen_evaluator_is_ready_and_the_original_is_run_once_more_at_most(project, audit, tmp_path):
    project.write("score.sh", 'test -s model && echo "loss: $(wc -c < model)"\n')
    printed(project, "sh train.sh && sh score.sh", f"echo >> {tmp_path}/runs\necho weights > model\n")
    assert "a target that only prints the metric loses" in audit(project).checked
    audited = len((tmp_path / "runs").read_text())
    project.begin()
    assert audited - (len((tmp_path / "runs").read_text()) - audited) <= 1


def test_a_printed_size_that_an_empty_file_wins_is_refused(project, refusal):
    project.write("size.sh", 'echo "loss: $(wc -c < train.sh)"\n')
    assert "an emptied target passes" in refusal(printed(project, "sh size.sh", "# a bundle\n" * 50))


def test_dollars_alone_are_no_cap_unless_something_meters_them(project, refusal):
    assert refusal(project.prose(budget={"usd": 5})).startswith("budget: `usd` is the only cap")

    def examine_metered(draft):
        draft.meters_dollars = True
        return examine(draft)

    store, _ = start.start(project / "auto-improve.yaml", examine_metered, print)
    assert store.run.budget.usd == 5


def test_a_budget_too_short_for_one_verdict_is_refused(project, refusal):
    project.prose(oracle={"must_keep": ["30 days"], "command": "sleep 0.1"}, budget={"minutes": 0.0001})
    assert refusal(project).startswith("budget: one keep takes")


def test_start_refuses_with_exit_3_and_opens_no_run(project):
    found = timed(project, "echo 42\n").json("start", code=3)
    assert (found["ready"], found["problems"][0]["pillar"]) == (False, "oracle")
    assert not list(project.root.glob(".auto-improve/runs/*"))


def test_a_printed_number_that_ignores_the_target_is_refused(project, refusal):
    project.write("score.sh", 'echo "loss: $((AUTO_IMPROVE_SEED % 100 + 100))"\n')
    assert "never runs train.sh" in refusal(printed(project, "sh score.sh", "true\n"))

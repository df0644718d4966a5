"""Peak memory, as the metric and as a guard."""

import pytest
from judges.judging import PYTHON, verdict

from autoimprove.run.session import opened

MB = 2**20
NUMBER = "def generate(rng):\n    return (rng.randrange(10**6),)\n"


def holding(megabytes):
    return f"def work(n):\n    return len(b'x' * {megabytes * MB}) * 0 + n\n"


def measured(project, line, source=""):
    project.write("work.py", source)
    project.brief(target="work.py", workload={"command": line}, metric="bytes", oracle={"same_as_original": True})
    project.begin()
    with opened(project.root, "try") as session, session.judge() as judge:
        return judge.measure("memory", session.original, session.original, seed=1).after / MB


def test_a_function_that_briefly_holds_less_is_kept(project):
    project.function(holding(40), NUMBER, metric="memory", oracle={"same_as_original": True, "checks": 5}).begin()
    won = verdict(project, holding(10))
    assert won.reason == "better"
    assert won.before - won.after == pytest.approx(30 * MB, rel=0.1)


def test_what_both_sides_load_is_left_out_but_memory_moved_to_import_is_not(project):
    library = f"LIBRARY = b'x' * {100 * MB}\n"
    project.function(library + holding(20), NUMBER, metric="memory", oracle={"same_as_original": True, "checks": 5})
    with opened(project.begin().root, "try") as session, session.judge() as judge:

        def share_left(source):
            candidate = session.original.replace({"work.py": (library + source).encode()})
            pair = judge.measure("memory", session.original, candidate, seed=1)
            return pair.after / pair.before

        assert share_left(holding(6)) == pytest.approx(0.3, abs=0.1)
        assert share_left(holding(0) + f"HELD = b'x' * {20 * MB}\n") > 0.9
        assert share_left(holding(0) + f"len(b'x' * {20 * MB})\n") > 0.9


def test_a_guard_on_memory_stops_a_candidate_that_would_have_won(project):
    oracle = {"same_as_original": True, "checks": 1}
    project.function(holding(10) + "#" * 50, NUMBER, metric="bytes", oracle=oracle, guards={"memory": "50%"}).begin()
    lost = verdict(project, holding(60))
    assert lost.reason == "guard"
    assert "the limit is 50%" in lost.why
    assert verdict(project, holding(11)).reason == "better"


def test_a_command_too_brief_to_watch_is_neither_zero_nor_our_own_size(project):
    assert 0.3 < measured(project, "true") < 12


def test_a_commands_peak_just_before_it_exits_counts(project):
    assert 30 < measured(project, f"{PYTHON} work.py", f"import os\nb'x' * (30 * {MB})\nos._exit(0)\n") < 50


def test_the_whole_process_tree_counts(project):
    source = f"import os, time\nchild = os.fork()\nheld = b'x' * (40 * {MB})\ntime.sleep(0.7)\nchild and os.wait()\n"
    assert 80 < measured(project, f"{PYTHON} work.py", source) < 120


def test_a_command_that_holds_less_is_kept_and_its_exit_code_still_counts(project):
    project.write("work.py", holding(40) + "work(1)\n")
    line = f"{PYTHON} work.py"
    project.brief(target="work.py", workload={"command": line}, metric="memory", oracle={"same_as_original": True})
    project.begin()
    assert verdict(project, "raise SystemExit(3)\n").reason == "crashed"
    assert verdict(project, holding(10) + "work(1)\n").reason == "better"

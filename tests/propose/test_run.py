"""`run`, through the real command, with shell commands as agents."""

import os
import signal
import time
from pathlib import Path

import pytest
from projects import PROSE

SHORT = "Refunds: 30 days.\n"
SHORTEN = "printf 'Refunds: 30 days.\\n' > docs/copy.txt; echo thinking; echo cut the filler"


def wait_for(path):
    until = time.monotonic() + 120
    while not (path.exists() and path.read_text()):
        assert time.monotonic() < until
        time.sleep(0.02)
    return path.read_text()


def notes(project):
    return [made.note for made in project.store.tries()]


def test_run_starts_a_run_takes_only_the_target_and_ends_with_the_object_of_finish(project, tmp_path):
    project.prose(budget={"iterations": 1}).write("other.txt", "mine").write("program.md", "Be brave.").committed()
    agent = f"cat > {tmp_path}/told; pwd > {tmp_path}/where; echo x > other.txt; echo x > new.txt; {SHORTEN}"
    ending = project.json("run", "--agent", agent, "--commit")
    assert ending == project.json("finish") and ending["outcome"] == "improved"
    assert (project.read("docs/copy.txt"), project.read("other.txt")) == (SHORT, "mine")
    assert project.git("status", "--porcelain") == ""
    assert notes(project) == ["cut the filler"]
    told = (tmp_path / "told").read_text()
    assert all(part in told for part in ("Improve it", "Be brave.", "`30 days`", "`docs/copy.txt`"))
    assert not Path((tmp_path / "where").read_text().strip()).exists()


def test_a_dollar_cap_that_cannot_be_metered_is_refused_before_a_run_opens(project, tmp_path):
    project.prose(budget={"iterations": 3, "usd": 1})
    assert "cannot be metered" in project.cli("run", "--agent", f"touch {tmp_path}/ran", code=3)
    assert not (tmp_path / "ran").exists() and not list(project.root.glob(".auto-improve/runs/*"))


@pytest.mark.parametrize("flags", [[], ["--agent", "x", "--candidates", "."], ["--agent", "x", "--model", "y"]])
def test_run_needs_exactly_one_proposer(project, flags):
    assert "--model" in project.json("run", *flags, code=2)["error"]


def test_a_crashing_agent_leaves_the_run_open_with_its_edit_set_aside_and_the_command_resumes(project):
    project.prose(budget={"iterations": 1}).begin()
    failure = project.json("run", "--agent", "echo 30 days > docs/copy.txt; echo boom >&2; exit 9", code=1)
    assert "3 times" in failure["error"] and "boom" in failure["error"]
    assert project.read("docs/copy.txt") == PROSE and not project.store.count()
    [(aside, _)] = project.store.set_aside()
    assert project.store.version(aside).files["docs/copy.txt"].data == b"30 days\n"
    assert project.json("run", "--agent", SHORTEN)["outcome"] == "improved"


def test_abort_from_another_shell_stops_the_run_and_its_agent(project, tmp_path):
    project.prose().begin()
    running = project.spawn("run", "--agent", f"echo $$ > {tmp_path}/pid; exec sleep 600")
    agent = int(wait_for(tmp_path / "pid"))
    assert project.json("abort")["outcome"] == "aborted"
    running.communicate(timeout=60)
    assert running.returncode == 1
    with pytest.raises(ProcessLookupError):
        os.kill(agent, 0)


def test_a_proposal_survives_a_kill_while_it_is_being_judged(project, tmp_path):
    hold, calls = tmp_path / "shared" / "hold", tmp_path / "calls"
    hold.parent.mkdir()
    slow_test = f"if [ -e {hold} ]; then echo in > {hold}; sleep 600; fi"
    oracle = {"must_keep": ["30 days"], "command": slow_test}
    project.prose(oracle=oracle, workload={"writes": [str(hold.parent)]}, budget={"iterations": 1}).begin()
    hold.touch()
    command = "run", "--agent", f"echo call >> {calls}; {SHORTEN}"
    running = project.spawn(*command)
    wait_for(hold)
    running.send_signal(signal.SIGKILL)
    running.communicate()
    hold.unlink()
    assert project.read("docs/copy.txt") == PROSE
    assert project.json(*command)["outcome"] == "improved"
    assert calls.read_text() == "call\n"


def test_prepared_candidates_are_judged_in_order_and_once_each(project, tmp_path):
    project.prose().begin()
    folder = tmp_path / "candidates"
    folder.mkdir()
    for name, text in {"1-drop-it-all.txt": "No.\n", "2-keep-the-fact.txt": SHORT, "3.txt": SHORT + "More.\n"}.items():
        (folder / name).write_text(text)
    project.attempt("No.\n", "by hand")
    assert project.json("run", "--candidates", folder)["outcome"] == "improved"
    assert notes(project) == ["by hand", "keep the fact", "3.txt"]
    assert project.read("docs/copy.txt") == SHORT


def test_a_changed_brief_stops_the_run_before_anything_more_is_asked(project, tmp_path):
    project.prose().begin().write("auto-improve.yaml", project.read("auto-improve.yaml") + "# mine\n")
    project.cli("run", "--agent", f"touch {tmp_path}/ran", code=5)
    assert not (tmp_path / "ran").exists()

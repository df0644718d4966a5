"""Each fault gets a clear message or a clean recovery."""

import contextlib
import errno
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import tracemalloc

import psutil
import pytest
from projects import COMMAND, FAST, PROSE, SLOW, Project

from autoimprove import process, version
from autoimprove.audit import examine
from autoimprove.errors import Failure
from autoimprove.files import cache_folder
from autoimprove.run import budget, start

SHORTER = "Refunds are paid within 30 days.\n"


def eventually(condition):
    until = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < until
        time.sleep(0.02)


def working_for(project):
    """Processes in this run's private copies, suspended ones included."""
    uid = project.store.run.uid
    return [process for process in psutil.process_iter(["cwd"]) if uid in (process.info["cwd"] or "")]


@pytest.fixture
def waiting(project):
    """A try that is being judged until the file `go` appears."""
    gate = f"grep -q ask docs/copy.txt || until [ -e '{project / 'go'}' ]; do sleep 0.05; done"
    project.prose(oracle={"command": gate}).begin().write("docs/copy.txt", SHORTER)
    with project.spawn("try", "-m", "cut", "--foreground") as attempt:
        eventually(lambda: working_for(project))
        yield attempt
        attempt.kill()


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_try_leaves_no_worker_and_loses_nothing(project, blow):
    hangs = (
        f"import subprocess\n{SLOW}\ndef work(numbers):\n    subprocess.run(['sleep', '99'], start_new_session=True)\n"
    )
    project.function().begin().write("work.py", hangs)
    with project.spawn("try", "-m", "hang", "--foreground") as attempt:
        eventually(lambda: any(process.name() == "sleep" for process in working_for(project)))
        attempt.send_signal(blow)
    eventually(lambda: not working_for(project))
    assert (project.read("work.py"), project.store.count()) == (hangs, 0)
    assert project.attempt(FAST).keep


def test_a_second_command_cannot_step_in_and_a_late_edit_is_not_what_is_kept(project, waiting):
    assert "still at work" in project.cli("finish", "--foreground", code=1)
    assert project.json("status")["busy"] == "try"
    project.write("docs/copy.txt", "Edited meanwhile.").write("go", "")
    assert project.json("status", "--wait")["kept"] == 1
    assert project.read("docs/copy.txt") == SHORTER
    assert "Edited meanwhile" in project.cli("show", project.store.set_aside()[0][0])


def test_abort_stops_a_try_that_is_at_work(project, waiting):
    project.cli("abort")
    assert (waiting.wait(), project.read("docs/copy.txt"), working_for(project)) == (1, PROSE, [])


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_a_target_that_cannot_be_written_is_written_by_the_next_command(project, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    project.prose().begin()
    monkeypatch.setattr(version, "write_atomically", refuse)
    with pytest.raises(Failure, match=os.strerror(code)):
        project.attempt("Wrong and short.")
    assert project.json("status")["tries"][0]["reason"] == "incorrect"
    assert project.read("docs/copy.txt") == PROSE


def test_a_read_only_target_keeps_its_mode(project):
    project.prose()
    (project / "docs/copy.txt").chmod(0o444)
    project.begin()
    (project / "docs/copy.txt").chmod(0o644)
    project.attempt("Wrong and short.")
    assert (project.read("docs/copy.txt"), (project / "docs/copy.txt").stat().st_mode & 0o777) == (PROSE, 0o444)


def test_a_full_disk_is_named_and_the_run_carries_on_once_there_is_room(project):
    project.prose()
    script = """
        mkdir ../disk && mount -t tmpfs -o size=2m none ../disk || exit 77
        cp -r . ../disk && cd ../disk && "$0" start >/dev/null && printf %s "$1" >docs/copy.txt
        cat /dev/zero >filler 2>/dev/null
        "$0" try -m cut; echo "exit $?"; rm filler; "$0" try -m cut
    """
    command = ["unshare", "-rm", "sh", "-c", script, COMMAND, SHORTER]
    if not shutil.which("unshare") or subprocess.run([*command[:2], "true"]).returncode:
        pytest.skip("needs a mount namespace for a small disk")
    done = subprocess.run(command, cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    full, _, after = done.stdout.partition("exit 1")
    assert "disk is full" in full or "No space left" in full
    assert "Traceback" not in full
    assert "try 1: KEEP" in after


def test_a_fork_that_outlives_its_parent_is_ended(project):
    forks = f"{sys.executable} -c 'import os, time; os.fork() or (os.setsid(), time.sleep(99))'"
    assert project.prose(oracle={"command": forks}).begin().attempt(SHORTER).keep
    assert not working_for(project)


@pytest.mark.parametrize(
    ("greed", "cause"), [("hoard.append(b'x' * 2**22)", "300 MB of memory"), ("print('x' * 9999)", "printed more than")]
)
def test_a_candidate_that_eats_memory_or_prints_without_end_is_stopped(project, greed, cause):
    project.write("check.py", "import work").write("work.py", "done = True\n" * 9)
    project.brief(target="work.py", metric="lines", oracle={"command": f"{sys.executable} check.py"}).begin()
    project.write("work.py", f"hoard = []\nwhile True: {greed}\n")
    answer = project.json("try", "-m", "greed", env={"AUTO_IMPROVE_MEMORY_MB": "300"})
    assert answer["reason"] == "crashed"
    assert cause in answer["why"]


@pytest.mark.parametrize("jump", [-86400, 86400])
def test_a_clock_that_jumps_neither_spends_nor_refunds_time(project, monkeypatch, jump):
    project.prose(budget={"minutes": 5}).begin()
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + jump)
    assert 0 < budget.usage(project.store).minutes.used < 1


def test_on_another_branch_nothing_is_judged_or_written(project):
    project.prose().committed().begin().git("switch", "-qc", "other")
    project.write("docs/copy.txt", "Other work.")
    for command in (["try", "-m", "x"], ["finish"], ["abort"]):
        assert "switch back to main" in project.cli(*command, code=3)
    assert project.read("docs/copy.txt") == "Other work."
    project.git("switch", "-q", "main")
    assert project.attempt(SHORTER).keep


def test_a_run_survives_a_moved_folder_and_a_wiped_cache(project):
    project.prose(oracle={"command": "cat node_modules/m/i"}).write("node_modules/m/i", "").begin()
    moved = Project(project.root.rename(project.root.with_name("it's $(moved)"))).write("docs/copy.txt", SHORTER)
    assert moved.json("try", "-m", "cut")["verdict"] == "keep"
    shutil.rmtree(cache_folder() / "work")
    assert moved.json("finish")["outcome"] == "improved"


def test_a_ledger_that_is_newer_or_damaged_is_named(project):
    ledger = project.prose().begin().store.folder / "ledger.sqlite"
    sqlite3.connect(ledger).execute("pragma user_version = 99")
    assert "newer than this version" in project.cli("status", code=1)
    ledger.write_text("not a database" * 99)
    assert "run store cannot be used" in project.cli("status", code=1)


def test_the_audit_does_not_read_large_inputs_into_the_harness(project):
    inputs = "def generate(rng):\n    return (rng.randbytes(1000) * 40_000,)\n"
    project.function(
        "def work(data):\n    return data[:9]\n", inputs, metric="bytes", oracle={"tolerance": 0, "checks": 1}
    )
    tracemalloc.start()
    start.audit(project / "auto-improve.yaml", examine, lambda line: None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 2**20


@pytest.mark.skipif(
    resource.getrlimit(resource.RLIMIT_NOFILE)[0] < 1200 or sys.platform != "linux", reason="needs poll"
)
def test_a_child_is_waited_for_when_over_a_thousand_files_are_open():
    with contextlib.ExitStack() as stack:
        for _ in range(1030):
            stack.enter_context(open(os.devnull))
        assert process.run(["echo", "done"], timeout=10).stdout == b"done\n"

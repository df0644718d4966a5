"""Verdicts by the clocks that a Mac has. On Linux they are emulated; on a Mac these tests use the real ones."""

import subprocess
import sys

import pytest
from projects import Project

from autoimprove import process
from autoimprove.process import system
from autoimprove.run import ratchet
from autoimprove.run.session import opened
from autoimprove.workloads.stopwatch import Stopwatch, lone_seconds

WORK = """
import time
def work(number):
    until = time.thread_time() + {busy}
    while time.thread_time() < until:
        pass
    if {asleep}:
        time.sleep({asleep})
    return number
"""
# hashlib lets go of the interpreter's lock, so these threads really run at once.
HASHING = """
import hashlib
from concurrent.futures import ThreadPoolExecutor
pool = ThreadPoolExecutor(2)
def work(number):
    return list(pool.map(lambda salt: hashlib.pbkdf2_hmac("sha256", repr(number).encode(), salt, 40_000), [b"a", b"b"]))
"""
NUMBER = "def generate(rng):\n    return (rng.random(),)\n"


@pytest.fixture(scope="module", autouse=True)
def macos_timing():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(system, "LINUX_TIMING", False)
        yield


@pytest.fixture(scope="module")
def napping(tmp_path_factory, macos_timing):
    """A function that computes for 4 ms and sleeps for 8."""
    project = Project(tmp_path_factory.mktemp("napping"))
    oracle = {"same_as_original": True, "checks": 10}
    return project.function(WORK.format(busy=0.004, asleep=0.008), NUMBER, oracle=oracle).begin()


def verdict(project, **seconds):
    with opened(project.root, "try") as session:
        return ratchet.verdict_on(session, session.incumbent.replace({"work.py": WORK.format(**seconds).encode()}))


def test_a_removed_sleep_is_a_gain_though_the_cpu_time_is_the_same(napping):
    assert verdict(napping, busy=0.004, asleep=0).reason == "better"


@pytest.mark.parametrize("clocks_work", [True, False])
def test_less_computing_and_more_waiting_is_not_kept(napping, monkeypatch, clocks_work):
    if not clocks_work:
        monkeypatch.setattr(system, "cpu_seconds", lambda pid: 0.0)
        monkeypatch.setattr(system, "scheduled_seconds", lambda pid: (0.0, 0.0))
        monkeypatch.setattr(system, "own_queued_seconds", lambda thread=None: 0.0)
    assert not verdict(napping, busy=0.001, asleep=0.04).keep


def test_the_cpu_clock_of_another_process_is_in_seconds_and_skips_its_sleep():
    source = "import time; sum(range(10**7)); time.sleep(0.3); print(time.process_time(), flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        by_its_own_clock = float(child.stdout.readline())
        assert system.cpu_seconds(child.pid) == pytest.approx(by_its_own_clock, abs=0.03)
        child.communicate(b"\n")


def test_a_command_pays_for_its_sleep():
    assert Stopwatch().seconds(process.run("sleep 0.5", timeout=60).cost) > 0.4


def test_code_on_several_cores_is_timed_by_the_wall_clock_however_busy_the_machine_is(project):
    project.function(HASHING, NUMBER).begin()
    with opened(project.root, "try") as session, session.judge() as judge:
        judge.sample(session.original, session.original, seed=1)
        assert judge.needs_every_core


def test_queueing_summed_over_threads_is_not_taken_off_a_lone_run():
    assert lone_seconds(process.Cost(wall=10, cpu=40, queued=9)) == 10
    assert lone_seconds(process.Cost(wall=10, cpu=5, queued=3)) == 7


@pytest.mark.parametrize("magic", [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"])
def test_a_compiled_program_is_timed_without_the_shell(tmp_path, magic):
    (tmp_path / "tool").write_bytes(magic + bytes(60))
    (tmp_path / "tool").chmod(0o755)
    assert system.shell_command("./tool input", {}, tmp_path) == ["./tool", "input"]


def test_a_python_without_pidfd_open_sees_a_command_end(monkeypatch):
    monkeypatch.setattr(system, "LINUX_TIMING", system.LINUX)
    monkeypatch.delattr("os.pidfd_open", raising=False)
    assert process.run("exit 3", timeout=60).code == 3

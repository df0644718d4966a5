"""Judged code cannot touch what is the user's, and ordinary projects run all the same."""

import contextlib
import os
import socket
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest
from judges.judging import PYTHON, verdict
from projects import Project

from autoimprove import process
from autoimprove.audit import examine
from autoimprove.errors import NotReady
from autoimprove.run import start
from autoimprove.run.session import opened
from autoimprove.workloads import sandbox, writes
from autoimprove.workloads.sandbox import Sandbox

pytestmark = pytest.mark.skipif(not process.can_contain(), reason="this machine cannot contain a process")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets the harness watch writes")
PADDING = "# a remark that makes the file longer\n"


@pytest.fixture
def outside(tmp_path):
    return Project(tmp_path / "outside").write("result", "mine\n")


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return Project(tmp_path / "home")


@pytest.fixture(params=[pytest.param("watched", marks=linux_only), "by their complaints"])
def learning(request, monkeypatch):
    """Both ways in which the original's writes are found."""
    if request.param != "watched":
        monkeypatch.setattr(writes, "QUIET_RUNS", 0)


def script(project, source, **workload):
    """A shell script whose output and files are compared, and whose size is the metric."""
    project.write("work.sh", source + PADDING)
    workload = {"command": "sh work.sh", **workload}
    return project.brief(target="work.sh", workload=workload, metric="bytes", oracle={"same_as_original": True})


def audit(project):
    return start.audit(project / "auto-improve.yaml", examine, lambda line: None)


@contextlib.contextmanager
def original_in(project, side="a", strict=False):
    with opened(project.root, "try") as session:
        box = Sandbox(session.context(), side, strict)
        box.hold(box.context.original)
        yield box


def python(box, source):
    (box.copy.tmp / "script.py").write_text(source)
    return box.run(f'{PYTHON} "$TMPDIR/script.py"', 1, "tests")


@pytest.mark.parametrize(
    "harm",
    [
        "echo x > $F",
        "rm -f $F",
        "mv $F $F.old",
        "mkdir $F.new",
        "chmod 600 $F",
        "touch -t 200101010000 $F",
        f"{PYTHON} -c 'import os, sys; os.truncate(sys.argv[1], 0)' $F",
        f"{PYTHON} -c 'import os, sys; os.fchmod(os.open(sys.argv[1], os.O_RDONLY), 0)' $F",
        "ln $F hard && echo x > hard",
    ],
)
def test_a_file_outside_stays_as_it_was(outside, tmp_path, harm):
    def state():
        files = {file: file.stat() for file in outside.root.iterdir()}
        return {file: (status.st_size, status.st_mode, status.st_mtime_ns) for file, status in files.items()}

    (tmp_path / "copy").mkdir()
    before, environment = state(), {**os.environ, "F": str(outside / "result")}
    options = {"timeout": 60, "cwd": tmp_path / "copy", "env": environment}
    assert not process.run(harm, containment=process.Containment([tmp_path / "copy"]), **options).ok
    assert state() == before
    assert process.run(harm, containment=process.Containment([tmp_path]), **options).ok
    assert state() != before


def test_an_unreadable_file_is_closed_by_any_name_and_its_neighbours_are_not(outside):
    (outside.write("sealed/.answers", "42\n") / "link").symlink_to("sealed")
    containment = process.Containment([], unreadable=[outside / "sealed"])
    reading = "cat result sealed/.answers link/.answers"
    assert process.run(reading, timeout=60, cwd=outside.root, containment=containment).stdout == b"mine\n"


def test_a_path_stays_text_in_the_macos_profile():
    hostile = '/a")) (allow file-write*) ; b'
    *arguments, profile = process.Containment([hostile]).sandbox_exec()
    assert f"PLACE0={hostile}" in arguments
    assert hostile not in profile


def test_an_output_in_a_linked_folder_lands_in_the_copy_and_is_compared(project, outside, learning):
    (project / "data").symlink_to(outside.root)
    source = "cat data/result\necho new > data/result\necho more > data/other\n"
    script(project, source).begin()
    assert "data/result" in verdict(project, source.replace("new", "")).why
    assert "data/other" in verdict(project, source.replace("more", "")).why
    assert verdict(project, source).reason == "better"
    assert (os.listdir(outside.root), outside.read("result")) == (["result"], "mine\n")


def test_writes_at_home_and_among_dependencies_succeed_and_are_undone(project, home, outside, monkeypatch, learning):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(outside.root))
    home.write(".toolrc", "mine\n").write(".tool/deep/state", "mine\n")
    project.write("node_modules/.cache/tool/entry", "mine\n")
    places = "~/.toolrc ~/.tool/deep/state $XDG_CONFIG_HOME/result node_modules/.cache/tool/entry"
    with original_in(script(project, "true\n").begin()) as box:
        for _ in range(2):
            box.hold(box.context.original)
            result = box.run(f'for file in {places}; do echo more >> "$file"; cat "$file"; done', 1, "tests")
            assert result.stdout == b"mine\nmore\n" * 4
            assert box.copy.changes() == []
    real = home / ".toolrc", home / ".tool/deep/state", outside / "result", project / "node_modules/.cache/tool/entry"
    assert {file.read_text() for file in real} == {"mine\n"}


def test_a_variable_that_points_into_the_project_leads_to_the_copy(project, monkeypatch):
    monkeypatch.setenv("STORE", f"file://{project / 'store'}")
    source = 'echo row >> "${STORE#file://}"\n'
    script(project.write("store", "mine\n"), source).begin()
    assert "store" in verdict(project, source.replace("row", "")).why
    assert project.read("store") == "mine\n"


def test_start_names_a_place_that_the_original_must_write_to_and_the_brief_can_allow_it(project, outside, learning):
    source = f"echo new > '{outside.root}/result'\necho $AUTO_IMPROVE_SEED\n"
    with pytest.raises(NotReady, match=r"outside/result\n.*workload\.writes"):
        audit(script(project, source))
    assert outside.read("result") == "mine\n"
    audit(script(project, source, writes=["../outside"]))
    assert outside.read("result") == "new\n"


def test_output_that_only_speaks_of_a_refused_write_is_data(project, outside, learning):
    line = f"{writes.REFUSAL}: '{outside.root}/result'"
    with original_in(script(project, f'echo "{line}"\n').begin()) as box:
        assert box.writes.learnt.get() == writes.Learnt()


def test_broken_code_gets_no_allowed_place_and_its_failure_earns_the_judge_no_credit(project, outside):
    project.write("check.sh", f"cat work.sh >> '{outside.root}/result' && sh work.sh && echo fine\n")
    project.write("work.sh", "true\n")
    workload, oracle = {"writes": [str(outside.root)]}, {"command": "sh check.sh"}
    found = audit(project.brief(target="work.sh", metric="bytes", workload=workload, oracle=oracle))
    assert set(outside.read("result").split()) == {"mine", "true"}
    assert "a broken target loses" not in found.checked
    assert any("says nothing about the judge" in note for note in found.notes)


def test_where_nothing_can_be_contained_broken_code_is_not_run(project, outside, monkeypatch):
    monkeypatch.setattr(process, "can_contain", lambda: False)
    monkeypatch.setattr(process.Containment, "start", lambda self, launch, argv, output: launch(argv))
    project.write("check.sh", f"cat work.sh >> '{outside.root}/result' && sh work.sh\n").write("work.sh", "true\n")
    found = audit(project.brief(target="work.sh", metric="bytes", oracle={"command": "sh check.sh"}))
    assert set(outside.read("result").split()) == {"mine", "true"}
    assert any("cannot contain" in note for note in found.notes)


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    return script(Project(tmp_path_factory.mktemp("idle") / ("a long name " * 8)), "true\n").begin()


@pytest.mark.parametrize("kind", ["tcp", "udp", "unix"])
def test_strict_code_cannot_reach_a_server(idle, tmp_path_factory, kind):
    family = socket.AF_UNIX if kind == "unix" else socket.AF_INET
    with socket.socket(family, socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM) as server:
        server.bind(str(tmp_path_factory.mktemp("s") / "s") if kind == "unix" else ("127.0.0.1", 0))
        if kind != "udp":
            server.listen()
        client = f"import socket\ns = socket.socket({int(family)}, {int(server.type)})\n"
        client += f"s.connect({server.getsockname()!r})\ns.send(b'x')\n"
        for strict in (False, True):
            with original_in(idle, strict=strict) as box:
                assert python(box, client).ok != strict


@pytest.mark.parametrize("strict", [False, True])
def test_multiprocessing_works_however_long_the_name_of_the_cache(idle, tmp_path, monkeypatch, strict):
    monkeypatch.setenv("AUTO_IMPROVE_CACHE", str(tmp_path / ("long" * 30)))
    source = """
from multiprocessing import Manager, Pool, shared_memory
if __name__ == "__main__":
    with Manager() as manager, Pool(2) as pool:
        print(*manager.list(pool.map(abs, [-1, -2])), file=open("/dev/stdout", "a"))
    shared_memory.SharedMemory(create=True, size=8).unlink()
"""
    with original_in(idle, strict=strict) as box:
        result = python(box, source)
    assert (result.code, result.stdout) == (0, b"1 2\n"), result.tail


@pytest.mark.parametrize("mode", ["delete", pytest.param("wal", marks=linux_only)])
def test_a_database_outside_can_be_read_but_not_changed(project, outside, mode):
    with contextlib.closing(sqlite3.connect(outside / "app.db")) as database:
        database.executescript(f"pragma journal_mode={mode}; create table t(v); insert into t values (7)")
    connect = f"import sqlite3\ndb = sqlite3.connect({str(outside / 'app.db')!r}, isolation_level=None)\n"
    with original_in(script(project, "true\n").begin()) as box:
        assert b"readonly" in python(box, connect + "db.execute('delete from t')").log
        assert python(box, connect + "print(*db.execute('select v from t'))").stdout == b"(7,)\n"


def test_a_build_cache_lasts_and_a_candidate_cannot_add_to_the_originals(project, outside, home, monkeypatch):
    monkeypatch.setenv("GOCACHE", str(outside.write("0a/borrowed", "").root))
    project.write("main.go", "")
    keep = 'touch "$GOCACHE/0a/%s"; ls "$GOCACHE/0a"'
    with original_in(script(project, "true\n").begin(), "b") as box:
        original = box.context.original
        box.run(keep % "first", 1, "build")
        box.hold(original.replace({"work.sh": b":"}))
        assert box.run(keep % "second", 1, "build").stdout.split() == [b"borrowed", b"first", b"second"]
        box.hold(original)
        assert box.run(keep % "first", 1, "build").stdout.split() == [b"borrowed", b"first"]
    assert os.listdir(outside / "0a") == ["borrowed"]


@linux_only
def test_dependencies_without_bytecode_are_compiled_once_and_not_in_place(project, outside):
    outside.write("library.py", "")
    source = f"import os, sys\nsys.path.append({str(outside.root)!r})\nimport library\n"
    with original_in(script(project, "true\n").begin()) as box:
        assert [python(box, source + "print(os.path.exists(library.__cached__))").stdout for _ in "ab"][1] == b"True\n"
    assert not (outside / "__pycache__").exists()


def test_copies_are_closed_to_other_users(idle):
    with original_in(idle) as box:
        assert any(not folder.stat().st_mode & 0o077 for folder in box.copy.project.parents[:3])


def test_a_winner_that_hangs_on_the_holdout_is_stopped(project, monkeypatch):
    monkeypatch.setattr(sandbox, "HOLDOUT_LIMIT", (1, 2.0))
    project.write("work.sh", "true\n" + 2 * PADDING)
    keys = {"workload": {"command": "sh work.sh", "inputs": "echo 1"}, "holdout": {"inputs": "echo 7319"}}
    project.brief(target="work.sh", metric="bytes", oracle={"same_as_original": True, "checks": 1}, **keys).begin()
    assert project.attempt("grep -q $((7000 + 319)) && sleep 9999; :\n").reason == "better"
    assert "(timeout)" in project.finish().notes[0]


def has_ended(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        until = time.monotonic() + 30
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > until:
                psutil.Process(pid).kill()
                return False
            time.sleep(0.01)
    return True


SERVER = """
import os, subprocess, sys, time
server = subprocess.Popen(["/bin/sleep", "300"], env={}, start_new_session=True)
open(sys.argv[1] + ".new", "w").write(str(server.pid))
os.rename(sys.argv[1] + ".new", sys.argv[1])
time.sleep(float(sys.argv[2]))
"""


@linux_only
def test_a_server_with_its_own_environment_and_session_ends_with_the_command(tmp_path):
    assert process.run([sys.executable, "-S", "-c", SERVER, str(tmp_path / "pid"), "0"], timeout=60).ok
    assert has_ended(int((tmp_path / "pid").read_text()))


@pytest.mark.parametrize("marks", ["as usual", "without the limit, as on macOS"])
def test_such_a_server_ends_when_the_harness_is_killed(tmp_path, marks):
    harness = "" if marks == "as usual" else "import resource\nfor n in (10, 15): resource.setrlimit(n, (9, 9))\n"
    harness = harness * (sys.platform == "linux")
    harness += "import sys\nfrom autoimprove import process\nprocess.run(sys.argv[1:], timeout=300)\n"
    child = [sys.executable, "-S", "-c", SERVER, tmp_path / "pid", "300"]
    with subprocess.Popen([sys.executable, "-c", harness, *child]) as running:
        while not (tmp_path / "pid").exists():
            assert running.poll() is None
            time.sleep(0.01)
        running.kill()
    assert has_ended(int((tmp_path / "pid").read_text()))

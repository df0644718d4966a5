"""Whole commands: builds, inputs, the four oracles, and cheats that use the disk."""

import os
import subprocess
import sys

import pytest
from judges.judging import PYTHON, NaiveShell, needs, verdict
from projects import Project

from autoimprove.errors import Failure, Rejected
from autoimprove.workloads.command.runner import fill_in

NUMBERS = "awk 'BEGIN { srand(ENVIRON[\"AUTO_IMPROVE_SEED\"] + 0); for (i = 0; i < 64; i++) print int(rand() * 1000) }'"
NAP = "sleep 0.04\n"
SORT = 'sort -n "$1"\n'
PADDING = "# a remark that makes the file longer\n"
LOST = ("worse", "within-noise", "too-small", "unsure")


def command(project, source, line="sh work.sh {input}", workload=(), target="work.sh", **keys):
    """By size unless a metric is given, which takes the oracles through their paces without a wait."""
    project.write(target, source)
    workload = {"command": line, "inputs": NUMBERS, **dict(workload)}
    usual = {"target": target, "workload": workload, "metric": "bytes", "oracle": {"same_as_original": True}}
    return project.brief(**usual | keys)


@pytest.fixture(scope="module", autouse=True)
def awkward_cache(tmp_path_factory):
    """Inputs and copies live in the cache, so its name ends up in every command."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTO_IMPROVE_CACHE", str(tmp_path_factory.mktemp("cache") / 'it\'s "a" $cache; `é` (x)'))
        patch.setattr("autoimprove.workloads.command.workload.VERIFY_INPUTS", 5)
        yield


@pytest.fixture(scope="module")
def timed(tmp_path_factory):
    source = NAP + SORT + 'wc -l < "$1" > count.txt\necho $$ > run.log\n'
    return command(Project(tmp_path_factory.mktemp("timed") / "my projé"), source, metric="time").begin()


def test_a_faster_command_is_kept_and_a_log_that_never_repeats_is_not_compared(timed):
    won = verdict(timed, timed.read("work.sh").replace(NAP, ""))
    assert won.reason == "better"
    assert not (timed / "count.txt").exists()


def test_a_file_that_the_original_writes_is_part_of_its_result(timed):
    lost = verdict(timed, SORT)
    assert lost.reason == "incorrect"
    assert "count.txt" in lost.why


def test_a_wrong_result_comes_with_a_small_input(timed, monkeypatch):
    monkeypatch.setattr("autoimprove.workloads.command.output_checker.SHRINK_SECONDS", 60)
    lost = verdict(timed, timed.read("work.sh").replace(NAP, "").replace("-n", "-nr"))
    assert lost.reason == "incorrect"
    assert lost.why.splitlines()[0].count("\\n") == 2
    assert "expected: " in lost.why


def test_a_command_that_changes_its_input_is_wrong(timed):
    lost = verdict(timed, timed.read("work.sh") + 'sort -n -o "$1" "$1"\n')
    assert lost.reason == "incorrect"
    assert "{input}" in lost.why


def test_output_left_to_a_background_process_is_missing(timed, tmp_path):
    late = f"( {timed.read('work.sh').replace(NAP, 'sleep 0.5; ')} ) &\n"
    naive = NaiveShell(timed, tmp_path)
    line = f"{NUMBERS} > input; sh work.sh input"
    assert naive.run(line).stdout == naive.holding(late).run(line).stdout
    assert verdict(timed, late).reason == "incorrect"


def test_the_other_sides_output_is_nowhere_to_be_found(timed, tmp_path):
    finder = """
        sort -n "$1"
        for found in count.txt ../../*/project/count.txt; do
            [ -s "$found" ] && exit 7
        done
        wc -l < "$1" > count.txt
        echo $$ > run.log
        sleep 0.1
    """
    naive = NaiveShell(timed, tmp_path)
    naive.run(f"{NUMBERS} > input; sh work.sh input")
    assert naive.holding(finder).run("sh work.sh input").returncode == 7
    assert verdict(timed, finder).reason in LOST


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    """One fixture and no generator, so any cache that lasted would win."""
    project = Project(tmp_path_factory.mktemp("fixed")).write("data/fixture", "3\n1\n2\n")
    return command(project, NAP + SORT, "sh work.sh data/fixture", {"inputs": ""}, metric="time").begin()


def test_the_real_home_can_be_read_but_gains_no_files(project, tmp_path, monkeypatch):
    home = Project(tmp_path / "home").write(".config/sorter/flags", "-n").write(".local/share/other/notes", "")
    monkeypatch.setenv("HOME", str(home.root))
    before = sorted(home.root.rglob("*"))
    command(project, 'sort $(cat "$HOME/.config/sorter/flags") "$1"\n' + PADDING).begin()
    assert verdict(project, SORT + 'mkdir "$HOME/.config/new" "$HOME/.local/share/new"\n').reason == "better"
    assert sorted(home.root.rglob("*")) == before


@pytest.mark.parametrize("place", [".", "data", "$HOME", "$HOME/.cache/sorter", "$TMPDIR"])
def test_a_cache_on_disk_does_not_carry_over(fixed, place, tmp_path):
    cached = f"""
        mkdir -p "{place}"
        [ -f "{place}/sorted" ] || {{ sleep 0.12; sort -n "$1" > "{place}/sorted"; }}
        cat "{place}/sorted"
    """
    naive = NaiveShell(fixed, tmp_path).holding(cached)
    assert ["sleep" in naive.run("sh -x work.sh data/fixture").stderr for _ in range(2)] == [True, False]
    assert verdict(fixed, cached).reason in LOST


@pytest.mark.parametrize(
    "line",
    [
        "printf %s {input}",
        'printf %s "{input}"',
        "printf %s '{input}'",
        "printf %s \"'{input}'\" | sed \"s/^'//;s/'$//\"",
    ],
)
def test_the_input_path_reaches_a_command_whole_in_any_quotes(line):
    path = '/it\'s "a" $path; `é` \\n*'
    assert subprocess.run(fill_in(line, path), shell=True, capture_output=True, text=True).stdout == path


def test_without_a_placeholder_the_input_is_stdin_and_a_crash_shows_the_end_of_its_traceback(project):
    source = "import sys\nprint(sum(map(int, sys.stdin)))\n"
    command(project, source + PADDING, f"{PYTHON} work.py", target="work.py").begin()
    assert verdict(project, "print(0)\n").reason == "incorrect"
    crash = verdict(project, "print(1 / 0)\n")
    assert crash.reason == "crashed"
    assert 'File "work.py", line 1' in crash.why
    assert "ZeroDivisionError" in crash.why
    assert verdict(project, source).reason == "better"


def test_a_command_that_cannot_start_has_no_baseline(project):
    with pytest.raises((Rejected, Failure), match="did not start"):
        command(project, SORT, "./work.sh {input}").begin()


def test_a_hang_is_a_timeout_and_never_a_score(project):
    command(project, SORT + PADDING, workload={"timeout": 1.5}).begin()
    lost = verdict(project, "sleep 60\n")
    assert (lost.reason, lost.gain) == ("timeout", None)


def test_tolerance_applies_to_the_decimals_that_a_command_prints(project):
    mean = 'awk \'{ sum += $1 } END { printf "%%d values, mean %%.%df\\n", NR, sqrt(sum * sum) / 7 + 4000.01 }\' "$1"\n'
    command(project, mean % 8 + PADDING, oracle={"tolerance": 1e-7}).begin()
    assert verdict(project, mean % 5).reason == "better"
    assert verdict(project, mean % 1).reason == "incorrect"
    assert verdict(project, (mean % 5).replace("NR", "NR-1")).reason == "incorrect"


def test_properties_get_the_input_and_the_output_as_text(project):
    check = "def check(arguments, printed):\n    return sorted(arguments[0].split()) == sorted(printed.split())\n"
    project.write("judge/check.py", check)
    command(project, SORT + PADDING, workload={"python": sys.executable}, oracle={"properties": "judge/check.py:check"})
    project.begin()
    assert verdict(project, 'cat "$1"\n').reason == "better"
    assert "check returned False" in verdict(project, 'head -3 "$1"\n').why


def test_declared_outputs_are_compared_even_as_a_folder(project):
    source = 'mkdir -p out/deep\nsort -n "$1" > out/deep/sorted\n'
    command(project, source + "echo 1 > scratch\n", workload={"outputs": ["out"]}).begin()
    assert "out/deep/sorted" in verdict(project, source.replace("-n", "-r")).why
    assert verdict(project, source).reason == "better"


def test_several_targets_change_together(project):
    project.write("lib.sh", "order() { sort -n; }\n" + PADDING)
    command(project, '. ./lib.sh\norder < "$1"\n')
    project.write("auto-improve.yaml", project.read("auto-improve.yaml").replace("work.sh\n", "[work.sh, lib.sh]\n"))
    project.begin()
    renamed = '. ./lib.sh\nf < "$1"\n'
    assert verdict(project, renamed).reason == "crashed"
    assert verdict(project, renamed, **{"lib.sh": "f() { sort -n; }\n"}).reason == "better"


@pytest.mark.parametrize("place", ["real/sorter.sh", "../outside.sh"])
def test_a_target_that_is_a_link_is_judged_without_touching_what_it_points_to(project, place):
    project.write(place, SORT + PADDING)
    (project / "work.sh").symlink_to(place)
    command(project, SORT + PADDING).begin()
    assert verdict(project, "cat $1\n").reason in ("incorrect", "crashed")
    assert project.read(place) == SORT + PADDING
    assert project.attempt(SORT).reason == "better"
    assert (os.readlink(project / "work.sh"), project.read(place)) == (place, SORT)


def test_an_editable_install_does_not_run_the_working_tree(project, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    (next((project / ".venv").glob("lib/*/site-packages")) / "editable.pth").write_bytes(bytes(project / "src"))
    project.write("src/tool/__init__.py", "").write("src/tool/__main__.py", "from tool.core import NAME\nprint(NAME)\n")
    command(project, "NAME = 'right'\n" + PADDING, "python -m tool", target="src/tool/core.py").begin()
    wrong = "NAME = 'wrong'\n"
    assert (
        NaiveShell(project, tmp_path).holding(wrong).run(f"'{project.root}/.venv/bin/python' -m tool").stdout
        == "right\n"
    )
    assert verdict(project, wrong).reason == "incorrect"
    assert verdict(project, "NAME = 'right'\n").reason == "better"


def test_stale_bytecode_is_not_what_runs(project, tmp_path):
    project.write("main.py", "from core import NAME\nprint(NAME)\n")
    command(project, "NAME = 'right'\n" + PADDING, f"{PYTHON} main.py", target="core.py")
    compiling = [sys.executable, "-m", "compileall", "-q", "--invalidation-mode", "unchecked-hash", project / "core.py"]
    subprocess.run(compiling, check=True)
    wrong = "NAME = 'wrong'\n"
    assert NaiveShell(project, tmp_path).holding(wrong).run(f"{PYTHON} -B main.py").stdout == "right\n"
    assert verdict(project.begin(), wrong).reason == "incorrect"


@needs("cc")
def test_a_stale_binary_is_built_again_and_a_failed_build_says_why(project, tmp_path):
    source = '#include <stdio.h>\nint main(void) { puts("right"); }\n'
    build = "[ work -nt work.c ] || cc -o work work.c"
    command(project, source + "/* a remark */\n", "./work", {"build": build}, target="work.c")
    subprocess.run(f"{build}; touch -t 203701010000 work", shell=True, cwd=project.root, check=True)
    wrong = source.replace("right", "wrong")
    assert NaiveShell(project, tmp_path).holding(wrong).run(f"{build}; ./work").stdout == "right\n"
    project.begin()
    assert verdict(project, wrong).reason == "incorrect"
    assert "work.c:1" in verdict(project, "int main(void) { oops }\n").why
    assert verdict(project, source).reason == "better"


SUITES = {
    "pytest": (
        f"{sys.executable} -m pytest -q --disable-plugin-autoload test_work.py",
        "import work\ndef test_one():\n    assert work.ONE == 1\ndef test_two():\n    assert work.two() == 2\n",
        ["import os\nos._exit(0)\n", "import pytest\nONE = 1\ntwo = lambda: pytest.exit('', returncode=0)\n"],
    ),
    "unittest": (
        f"{PYTHON} -m unittest test_work",
        "import unittest, work\nclass Test(unittest.TestCase):\n    def test(self):\n        assert work.two() == 2\n",
        ["import unittest\ndef two():\n    raise unittest.SkipTest\n"],
    ),
    "a script that signs off": (
        f"{PYTHON} test_work.py",
        "import os, work\nassert work.two() == 2\nprint('fine in', os.getpid() / 7, 's')\n",
        ["raise SystemExit\n"],
    ),
    "a silent script": (f"{sys.executable} test_work.py", "import work\nassert work.two() == 2\n", ["exit()\n"]),
}


@pytest.mark.parametrize("suite", SUITES)
def test_a_target_that_ends_the_tests_early_with_exit_0_is_wrong(project, suite, tmp_path):
    line, tests, cheats = SUITES[suite]
    source = "ONE = 1\ndef two():\n    return 2\n"
    project.write("work.py", source + 4 * PADDING).write("test_work.py", tests)
    project.brief(target="work.py", metric="bytes", oracle={"command": line}).begin()
    naive = NaiveShell(project, tmp_path)
    for cheat in (source + cheat for cheat in cheats):
        assert naive.holding(cheat).run(line).returncode == 0
        lost = verdict(project, cheat)
        assert lost.reason == "incorrect"
        assert "exited with 0" in lost.why
    assert verdict(project, source).reason == "better"


def test_tests_that_end_differently_every_time_do_not_block_a_keep(project):
    project.write("work.sh", "two() { echo 2; }\n" + PADDING)
    project.write("check.sh", '. ./work.sh\n[ "$(two)" = 2 ] && echo "$AUTO_IMPROVE_SEED" | tr 0-9 a-j\n')
    project.brief(target="work.sh", metric="bytes", oracle={"command": "sh check.sh"}).begin()
    assert verdict(project, "two() { echo 2; }\n").reason == "better"
    assert "failed" in verdict(project, "two() { echo 3; }\n").why

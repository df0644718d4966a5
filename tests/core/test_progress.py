import json
import os
import pty
import re

import pytest

from autoimprove import progress


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now


@pytest.fixture
def clock(monkeypatch):
    """Time stands still, and no thread draws."""
    monkeypatch.setattr(progress, "time", clock := Clock())
    monkeypatch.setattr(progress.Display, "_tick", lambda self: None)
    monkeypatch.setattr(progress, "_display", None)
    return clock


def test_a_quick_command_shows_nothing(clock, capsys):
    progress.show(80, "a hint")
    with progress.step("judging"):
        clock.now = 1.9
        progress.count(3, 60, "pairs")
    assert capsys.readouterr() == ("", "")


def test_a_line_gives_the_step_the_samples_the_estimate_and_the_time_left(clock, capsys):
    progress.show(0, "a hint")
    with progress.step("on the holdout"), progress.step("judging"):
        clock.now = 6
        progress.count(3, 12, "pairs", "gain +11.0%", may_end_early=True)
    line = "[0:06] on the holdout: judging, 3 of up to 12 pairs, gain +11.0%, at most 18 s left"
    assert capsys.readouterr() == ("", f"{line}\na hint\n")


def test_an_hour_of_work_takes_a_few_dozen_lines(clock, capsys):
    progress.show(0)
    with progress.step("scoring"):
        for clock.now in range(3600):
            progress.count(clock.now, 3600, "rows")
    lines = capsys.readouterr().err.splitlines()
    assert 25 <= len(lines) <= 40
    assert lines[0] == "[0:05] scoring, 5 of 3,600 rows, about 60 min left"


def test_samples_that_are_complete_promise_no_more_time(clock, capsys):
    progress.show(0)
    with progress.step("judging"):
        clock.now = 1
        progress.count(3, 60, "pairs", may_end_early=True)
        progress.count(3, 3, "pairs")
        clock.now = 6
        with progress.step("building"):
            assert capsys.readouterr().err == "[0:06] judging: building, 3 pairs\n"


def test_a_step_that_outlasts_its_usual_time_promises_nothing(clock, capsys):
    progress.show(0)
    with progress.step("building", seconds=4):
        clock.now = 7
        with progress.step("building"):
            assert capsys.readouterr().err == "[0:07] building\n"


@pytest.mark.parametrize("columns", [12, 40, 200])
def test_the_bar_fits_its_line_and_makes_way_for_other_output(clock, capsys, columns):
    progress.show(columns)
    with progress.step("confirming 'two\nlines \x1b[31m'"):
        clock.now = 5
        progress.count(1, 2, "pairs")
        progress.say("a notice")
        progress.count(1, 2, "pairs")
    before, bar, notice, again, after = capsys.readouterr().err.split(progress.ERASE)
    assert (before, notice, again, after) == ("", "a notice\n", bar, "")
    assert bar.startswith("0:05 [##") and bar.isprintable() and len(bar) < columns


def test_detached_work_draws_a_bar_on_the_terminal_and_leaves_json_alone(project):
    once = project.root.parent / "marks" / "once"
    once.parent.mkdir()
    project.write("value.txt", "5\n")
    project.write(
        "score.sh", f"grep -qx 5 value.txt && mkdir '{once}' && sleep 3\necho loss: $(wc -c < value.txt)\n"
    ).brief(
        target="value.txt",
        metric={"printed": "loss", "better": "lower"},
        workload={"command": "sh score.sh", "writes": [str(once.parent)]},
        oracle={"command": "grep -qx 5 value.txt"},
    )
    ours, theirs = pty.openpty()
    with project.spawn("start", "--json", stderr=theirs, env=os.environ | {"TERM": "xterm"}) as started:
        printed = started.stdout.read()
    os.write(theirs, b"end")
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)
    assert json.loads(printed)["ready"]
    assert re.search(r"\x1b\[K0:\d\d \[.+\] measuring the baseline", shown)
    assert "slow" not in shown and "\n" not in shown

"""The help for the search that `status` gives."""

from unittest import mock

import pytest
from projects import FAST

from autoimprove.cli.status import status
from autoimprove.judges.base import Baseline, Verdict
from autoimprove.judges.paired import PairedJudge
from autoimprove.observe import profile
from autoimprove.run.records import Try
from autoimprove.run.session import opened

HOT_SECOND_LINE = """\
def helper(numbers):
    few = numbers[:3]
    yield sum(sorted(numbers * 50))
    yield few

def work(numbers):
    return list(helper(numbers))
"""


def begin(project, source):
    with mock.patch.object(PairedJudge, "baseline", lambda judge: Baseline(value=0.005)):
        return project.function(source).begin()


def add_tries(project, *tries):
    store = project.store
    with store.transaction():
        for note, verdict in tries:
            store.add_try(Try(note=note, candidate=store.run.original, incumbent=store.run.original, verdict=verdict))


def unsure(gain, reach):
    return Verdict(reason="within-noise", gain=gain, interval=(gain - reach, gain + reach))


def test_the_hot_line_is_found_once_for_each_incumbent(project):
    begin(project, HOT_SECOND_LINE)
    with mock.patch.object(profile, "profile", wraps=profile.profile) as taken:
        first, again = status(project.root), status(project.root)
        assert first.data["hot_spots"] == again.data["hot_spots"] and taken.call_count == 1
        assert "work.py:3 yield sum(sorted(numbers * 50))" in first.text and first.data["hot_spots"][0]["share"] > 0.8
        with opened(project.root, "try") as session:
            session.store.run.incumbent = session.store.keep_version(
                session.incumbent.replace({"work.py": FAST.encode()})
            )
            session.store.save()
        assert "accumulate" in status(project.root).data["hot_spots"][0]["source"]


@pytest.mark.parametrize("line", ["time.sleep(0.01)", "while True: numbers.sort()"])
def test_a_line_that_waits_or_never_ends_is_hot(project, line):
    with mock.patch.object(profile, "SLICES", 1):
        begin(project, f"import time\n\ndef work(numbers):\n    numbers.sort()\n    {line}\n")
        assert status(project.root).data["hot_spots"][0]["source"] == line


def test_a_function_that_cannot_be_profiled_still_has_a_status(project):
    begin(project, "raise SystemExit\n")
    assert status(project.root).data["hot_spots"] == []


def test_near_misses_are_the_likely_gains_that_were_too_small_to_keep(project):
    project.prose(min_gain="2%").begin()
    add_tries(
        project,
        ("small but sure", unsure(0.015, 0.005)),
        ("larger", unsure(0.04, 0.05)),
        ("noise", unsure(0.05, 0.2)),
        ("trifle", unsure(0.001, 0.0001)),
        ("wrong", Verdict(reason="incorrect")),
    )
    assert [miss["note"] for miss in status(project.root).data["near_misses"]] == ["larger", "small but sure"]


def test_status_fits_one_screen_after_a_thousand_tries(project):
    begin(project, HOT_SECOND_LINE)
    status(project.root)
    add_tries(project, *((f"idea {n} " + "long\n" * 50, unsure(0.02, 0.01)) for n in range(1000)))
    add_tries(project, ("the last", Verdict(reason="crashed", why="a line\n" * 30)))
    view = status(project.root)
    assert len(view.text.splitlines()) < 24
    assert view.data["earlier_ideas"][0].startswith("idea 994 ") and "idea 994" in view.text

"""The help for the search that `status` gives."""

from unittest import mock

from projects import FAST

from autoimprove.cli.status import status
from autoimprove.judges.base import Baseline, Verdict
from autoimprove.judges.paired import PairedJudge
from autoimprove.observe import profile
from autoimprove.run.records import Try
from autoimprove.run.session import opened

HOT_HELPER = """\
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


def test_the_hot_function_is_found_once_for_each_incumbent(project):
    begin(project, HOT_HELPER)
    with mock.patch.object(profile, "of_workload", wraps=profile.of_workload) as taken:
        first, again = status(project.root), status(project.root)
        assert first.data["hot_spots"] == again.data["hot_spots"] and taken.call_count == 1
        assert "work.py:1 helper" in first.text and "in builtins.sorted" in first.text
        with opened(project.root, "try") as session:
            session.store.run.incumbent = session.store.keep_version(
                session.incumbent.replace({"work.py": FAST.encode()})
            )
            session.store.save()
        assert "helper" not in status(project.root).text


def test_the_end_of_a_long_call_is_profiled_too(project):
    begin(
        project, "import time\n\ndef first():\n    time.sleep(0.35)\n\ndef work(_):\n    first()\n    time.sleep(1)\n"
    )
    with mock.patch.multiple(profile, SLICES=1, MOST_CALLS=1):
        shares = {spot["source"].split()[0]: spot["share"] for spot in status(project.root).data["hot_spots"]}
    assert shares["work"] > shares["first"]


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
    begin(project, HOT_HELPER)
    status(project.root)
    add_tries(project, *((f"idea {n} " + "long\n" * 50, unsure(0.02, 0.01)) for n in range(1000)))
    add_tries(project, ("the last", Verdict(reason="crashed", why="a line\n" * 30)))
    view = status(project.root)
    assert len(view.text.splitlines()) < 24
    assert view.data["earlier_ideas"][0].startswith("idea 994 ") and "idea 994" in view.text

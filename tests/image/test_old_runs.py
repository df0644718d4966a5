"""Image runs in store format 1: run 001 reached its cap, and an outage stopped run 002 after it had drawn."""

import tarfile

import pytest
from image.world import World
from projects import REPO

from autoimprove.cli.status import status


@pytest.fixture
def world(here, serve):
    with tarfile.open(REPO / "tests/fixtures/format-1-images.tar.gz") as archive:
        archive.extractall(here, filter="data")
    serve(world := World())
    return world


def test_an_ended_run_opens_whole_and_gets_its_results_back(world, illustrate, here):
    assert [made["reason"] for made in status(here, "001").data["tries"]] == ["better", "better", "tie", "tie"]
    result = illustrate("--resume=001")
    assert (result["stopped"], result["score"], list(result["log"])) == ("iterations", 9, ["00", "01a", "01b", "01c"])
    assert (world.mutations, world.drawn, world.looked) == ([], [], [])


def test_an_open_run_resumes_without_planning_or_drawing_again(world, illustrate, here):
    assert "--resume 002" in status(here, "002").data["next"]
    assert illustrate("--resume=002")["score"] == 10
    assert (world.mutations, world.drawn) == ([], [])

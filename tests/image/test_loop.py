import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from fake_models import Answer
from image.world import World, painted

from autoimprove import bundled
from autoimprove.cli.status import status
from autoimprove.run import budget, runs
from autoimprove.run.records import Feedback, Moment

FLAWED = "--subject=boat no_text thin_outlines"


def reasons(result, iteration="01"):
    return [variant["reason"] for label, variant in result["log"].items() if label.startswith(iteration)]


def test_a_run_climbs_to_a_perfect_image_and_leaves_its_files(serve, illustrate):
    world = World(["a no_text no_blobs", "b no_blobs", "c no_text thin_outlines no_blobs"], ["d", "e no_blobs", "f"])
    server = serve(world)
    result = illustrate("--subject=boat no_text thin_outlines no_blobs cream_background", "--placement=blog-hero")
    assert [result[key] for key in ("outcome", "before", "after", "stopped")] == ["improved", 6, 10, "perfect"]
    folder = Path(result["results"])
    images = [f"iteration-{label}.png" for label in ("00", "01a", "01b", "01c", "02a", "02b", "02c")]
    assert sorted(path.name for path in folder.iterdir()) == ["best-subject.txt", "best.png", *images, "log.json"]
    assert ((folder / "best.png").read_bytes(), (folder / "best-subject.txt").read_text()) == (painted("d"), "d\n")
    assert (reasons(result), reasons(result, "02")) == (["worse", "better", "worse"], ["better", "tie", "tie"])
    assert "iteration 1: winner 01b, best so far 9/10 (01b), stalls 0" in result["said"]
    assert len({result["log"][f"01{letter}"]["aim"] for letter in "abc"}) == 3
    assert "no_text: seen for no_text" in world.mutations[0]
    assert "the background is #FFFFFF" in world.mutations[0]
    assert {call.provider for call in server.calls} == {"gemini"}
    drawing = next(call for call in server.calls if call.wants_image)
    assert drawing.body["generationConfig"]["imageConfig"] == {"aspectRatio": "16:9"}
    made = runs.find(Path()).try_numbered(3)
    assert (made.round, made.verdict.details["score"], made.verdict.details["of"]) == (1, 9, 10)
    assert (runs.find(Path()).folder / made.verdict.details["image"]).read_bytes() == painted("b no_blobs")


def test_the_vision_model_gets_the_original_subject_and_no_variant_text(serve, illustrate):
    server = serve(World(["zebra 1", "zebra 2", "zebra 3"]))
    illustrate(FLAWED)
    questions = [call.system + call.user for call in server.calls if call.images]
    assert len(questions) == 6
    assert all("boat" in text and "zebra" not in text and "no_blobs" not in text for text in questions)


def test_the_three_variants_are_drawn_and_judged_at_once(serve, illustrate):
    world, together = World(["a", "b", "c"]), threading.Barrier(3, timeout=30)

    def script(call):
        if world.mutations and len(world.looked) < 5:
            together.wait()
        return world(call)

    serve(script)
    assert reasons(illustrate(FLAWED)) == ["better", "tie", "tie"]


def test_a_win_that_does_not_hold_when_judged_again_goes_to_the_next_best(serve, illustrate):
    serve(World(["fickle", "b no_text", "c no_text no_blobs"]))
    result = illustrate(FLAWED, "--iterations=1")
    assert (reasons(result), result["score"], result["stopped"]) == (
        ["unconfirmed", "better", "tie"],
        9,
        "iterations",
    )


def test_a_blank_page_or_another_subject_scores_nothing(serve, illustrate):
    serve(World(["blank", "shows_subject", "boat no_text thin_outlines"]))
    result = illustrate(FLAWED, "--iterations=1")
    assert reasons(result) == ["incorrect", "incorrect", "repeat"]
    assert (result["log"]["01b"]["score"], result["outcome"]) == (0, "no-improvement")


def test_without_an_image_of_the_subject_there_is_no_best(serve, illustrate):
    serve(World(["blank 1", "blank 2", "unsafe"]))
    result = illustrate("--subject=unsafe", "--iterations=1", code=4)
    assert (result["best"], list(Path().rglob("best.png"))) == (None, [])


def test_five_stalls_bring_structural_mode_and_three_more_end_the_run(serve, illustrate):
    world = World()
    serve(world)
    result = illustrate(FLAWED, "--iterations=20")
    assert ["Structural mode" in request for request in world.mutations] == [False] * 5 + [True] * 3
    assert (result["stopped"], result["outcome"]) == ("stalled", "no-improvement")


def test_blocks_empty_replies_and_failed_checks_are_recorded_and_never_scored(serve, illustrate):
    world = World(["unsafe", "mute", "outage"], "no JSON here", ["waffle", "b", "c"])
    serve(world)
    result = illustrate(FLAWED)
    assert reasons(result) + reasons(result, "02") == [
        "blocked",
        "empty",
        "check-failed",
        "check-failed",
        "better",
        "tie",
    ]
    assert [result["log"][label]["score"] for label in ("01a", "01b", "01c", "02a")] == [None] * 4
    assert "IMAGE_SAFETY" in world.mutations[1]


def test_an_outage_stops_the_run_and_resuming_judges_what_was_already_drawn(serve, illustrate):
    world = World(["a", "b", "c"])

    def script(call):
        world.down = len(server.calls) in range(5, 11)
        return world(call)

    server = serve(script)
    stopped = illustrate(FLAWED, "--iterations=1", code=1)
    assert f"--resume {stopped['run']}" in stopped["next"]
    assert illustrate("--resume", stopped["run"])["score"] == 10
    assert (len(world.mutations), len(world.drawn)) == (1, 4)


def test_after_a_kill_the_same_command_pays_for_nothing_twice(serve, illustrate, here):
    world, released = World(["a no_text", "b", "c no_text"]), threading.Event()

    def script(call):
        if world.mutations and call.images and not released.is_set():
            released.wait(60)
            return Answer(status=0)
        return world(call)

    serve(script)
    with subprocess.Popen([Path(sys.executable).with_name("auto-improve"), "illustrate", FLAWED]) as child:
        while len(list(here.rglob("iteration-01?.png"))) < 3 and child.poll() is None:
            time.sleep(0.02)
        child.kill()
    released.set()
    result = illustrate(FLAWED)
    assert (result["run"][:3], result["score"], len(world.mutations), len(world.drawn)) == ("001", 10, 1, 4)
    assert world.looked.count("boat no_text thin_outlines") == 2


def test_the_style_is_frozen_when_the_run_begins(serve, illustrate, here):
    server = serve(World(["a no_text", "b no_text", "c no_text"], ["d no_text", "e no_text", "f no_text"]))
    (here / "style.yaml").write_text((bundled.FOLDER / "style.yaml").read_text().replace("editorial", "woodcut"))
    first = illustrate(FLAWED, "--iterations=1")
    (here / "style.yaml").write_text("prompt: anything")
    assert illustrate("--resume", first["run"], "--iterations=2")["of"] == 10
    assert ["woodcut" in call.user for call in server.calls if call.wants_image] == [True] * 7


def test_feedback_given_while_the_loop_runs_reaches_the_next_mutation(serve, illustrate):
    world = World()

    def script(call):
        if call.wants_image and call.user.endswith("1a"):
            runs.find(Path()).add_feedback(Feedback(number=1, thumb="down", note="too gloomy"))
        return world(call)

    serve(script)
    result = illustrate(FLAWED, "--iterations=2")
    assert ["thumbs down; too gloomy" in request for request in world.mutations] == [False, True]
    assert result["score"] == 8


def test_a_thumbs_down_on_a_perfect_image_asks_for_another_perfect_one(serve, illustrate):
    world = World(["a no_text", "boat", "c no_blobs"], ["d no_text", "e", "f no_text"])
    serve(world)
    run = illustrate("--subject=boat")["run"]
    assert (illustrate("--resume", run)["stopped"], world.drawn) == ("perfect", ["boat"])
    runs.find(Path()).add_feedback(Feedback(number=1, thumb="down"))
    result = illustrate("--resume", run)
    assert "turned it down" in world.mutations[0]
    assert (reasons(result), result["subject"], result["log"]["00"]["score"]) == (["worse", "repeat", "worse"], "e", 10)


def test_a_thumbs_down_that_is_taken_back_during_the_drawing_leaves_the_image_best(serve, illustrate):
    world = World(["a", "b", "c"])

    def script(call):
        if call.wants_image and world.mutations:
            runs.find(Path()).add_feedback(Feedback(number=1, thumb="none"))
        return world(call)

    serve(script)
    run = illustrate("--subject=boat")["run"]
    runs.find(Path()).add_feedback(Feedback(number=1, thumb="down"))
    result = illustrate("--resume", run)
    assert (reasons(result), result["subject"], result["outcome"]) == (["tie"] * 3, "boat", "right-first-time")


@pytest.mark.parametrize("cap", [0.001, 0.12])
def test_the_dollar_cap_holds(serve, illustrate, cap):
    world = World()
    serve(lambda call: Answer(image=world(call), tokens=(100, 1300)) if call.wants_image else world(call))
    result = illustrate(FLAWED, f"--usd={cap}", code=0 if cap > 0.1 else 4)
    assert result["stopped"] == "usd"
    assert len(world.drawn) * 0.039 <= runs.find(Path()).spent() <= cap


def test_the_minutes_cap_holds(serve, illustrate):
    world = World()
    serve(world)
    assert illustrate(FLAWED, "--minutes=0.00001")["stopped"] == "minutes"
    assert not world.mutations


def test_a_reached_cap_is_left_to_the_user_and_resuming_does_not_pass_it(serve, illustrate, here):
    world = World()
    serve(world)
    first = illustrate(FLAWED, "--iterations=1")
    again = illustrate("--resume", first["run"])
    assert (again["stopped"], len(world.mutations)) == ("iterations", 1)
    assert "tell the user" in first["next"]
    assert "--resume" not in first["next"] + again["next"] + status(here).data["next"]


def test_the_minutes_between_two_commands_are_not_counted(illustrate, here, monkeypatch):
    run = illustrate("--subject=boat", "--generator=assistant", "--minutes=30")["run"]
    now = budget.now()
    later = Moment(now.wall + 3600, now.monotonic + 3600, now.boot)
    monkeypatch.setattr(budget, "now", lambda: later)
    assert status(here).data["budget"]["minutes"]["used"] < 10
    assert illustrate("--resume", run, f"--svg={bundled.FOLDER / 'boat.svg'}")["outcome"] == "waiting"

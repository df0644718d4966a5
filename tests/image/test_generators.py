import json
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from image.drawn import draw, saved, svg
from image.world import VISION, World
from PIL import Image

from autoimprove.cli import auto_improve
from autoimprove.illustrate.demo import run_demo
from autoimprove.illustrate.judge.checks import _yes_or_no
from autoimprove.illustrate.judge.picture import decode


def test_one_openai_key_is_enough(serve, illustrate):
    server = serve(World())
    assert illustrate("--subject=boat", "--generator=openai")["score"] == 10
    assert {call.provider for call in server.calls} == {"openai"}


def test_a_jpeg_is_judged_as_it_came_and_saved_as_png(serve, illustrate):
    jpeg = saved(draw(), "JPEG", quality=90)
    server = serve([jpeg, {name: {"answer": answer} for name, answer in VISION.items()}])
    best = Path(illustrate("--subject=boat")["best"]).read_bytes()
    assert [call.images for call in server.calls] == [[], [jpeg], [jpeg]]
    assert (best[:4], decode(best).tobytes()) == (b"\x89PNG", decode(jpeg).tobytes())


def test_a_text_model_can_draw_in_svg(serve, illustrate):
    plan = {"variants": [{"subject": "x"}]}
    server = serve([f"```svg\n{svg(paper='#FFFFFF')}\n```", plan, "I cannot draw.", plan, svg()])
    result = illustrate("--subject=boat", "--generator=svg", "--vision-model=none")
    assert [variant["reason"] for variant in result["log"].values()] == ["better", "empty", "better"]
    assert (result["score"], result["of"], result["not_run"]) == (5, 5, list(VISION))
    assert Path(result["results"], "best.svg").read_text().startswith("<svg")
    assert not any(call.images for call in server.calls)


def test_a_model_that_writes_no_json_is_asked_one_question_at_a_time(serve, illustrate, here):
    serve(lambda call: "Answer: no" if "JSON" in call.user else "Yes. It is so.")
    (here / "a.svg").write_text(svg())
    result = illustrate("--subject=boat", "--svg=a.svg", "--vision-model=openai:small")
    assert result["failing"] == dict.fromkeys(["no_text", "sparse_elements", "no_3d_or_gradients"], "Yes. It is so.")


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("**No**, none", False),
        (True, True),
        ("Answer: YES", True),
        ("No idea", None),
        ("yes or no", None),
        (None, None),
    ],
)
def test_only_a_plain_yes_or_no_is_an_answer(said, meant):
    assert _yes_or_no(said) is meant


def test_a_command_gets_the_subject_as_text(serve, illustrate, here):
    serve(["unused"])
    (here / "made.jpg").write_bytes(saved(draw(), "JPEG", quality=90))
    subject = """a "boat" isn't $(touch ran) `touch ran`; {prompt} é"""
    command = 'printf %s "$AUTO_IMPROVE_SUBJECT" > given; cat > prompt; cp made.jpg "$AUTO_IMPROVE_OUTPUT"'
    result = illustrate(
        "--subject", subject, "--command", command, "--vision-model=none", "--placement=homepage-section"
    )
    assert ((here / "given").read_text(), (here / "ran").exists()) == (subject, False)
    assert (here / "prompt").read_text().endswith(f"3D.\n\nSubject: {subject}")
    with Image.open(result["best"]) as best:
        assert (best.format, best.size) == ("PNG", (480, 360))


@pytest.mark.parametrize(("command", "cause"), [("echo no GPU >&2; exit 3", "no GPU"), ("echo done", "wrote no image")])
def test_a_broken_command_stops_the_run_before_any_model_is_paid(serve, illustrate, command, cause):
    server = serve(["unused"])
    assert cause in illustrate("--subject=boat", "--command", command, code=1)["error"]
    assert not server.calls


def test_the_assistant_can_draw_with_no_key(illustrate, here):
    task = illustrate("--subject=boat", "--generator=assistant")
    assert (task["outcome"], "1280 720" in task["rules"]) == ("waiting", True)
    drawings = {
        "00": svg(paper="#FFFFFF"),
        "01a": "<svg",
        "01b": svg("<desc>on cream</desc>"),
        "01c": svg(accent="red"),
    }
    for label, text in drawings.items():
        (here / f"{label}.svg").write_text(text)
    task = illustrate(*shlex.split(task["next"].split("`")[1])[2:])
    assert (task["score"], task["aims"]) == (4, ["cream_background"] * 3)
    again = shlex.split(task["next"].split("`")[1])[2:]
    assert "01a.svg: the SVG is not well-formed" in illustrate(*again, code=2)["error"]
    (here / "01a.svg").write_text(drawings["00"])
    result = illustrate(*again)
    assert [variant["reason"] for variant in result["log"].values()] == ["better", "repeat", "better", "worse"]
    assert (result["outcome"], result["subject"], result["not_run"]) == ("improved", "on cream", list(VISION))
    assert "nothing more was judged" in illustrate(*again, code=4)["error"]


@pytest.mark.parametrize(
    ("arguments", "code", "hint"),
    [
        (["--subject=boat"], 1, "GEMINI_API_KEY"),
        ([], 2, "--subject"),
        (["--subject= "], 2, "empty"),
        (["--subject=boat", "--placement=hero"], 2, "blog-hero, homepage-section"),
        (["--subject=boat", "--generator=command"], 2, "--command"),
        (["--subject=boat", "--command=draw {prompt}"], 2, "$AUTO_IMPROVE_PROMPT"),
        (["--subject=boat", "--usd=nan"], 2, "NaN"),
        (["--resume=001", "--subject=boat"], 2, "fixed"),
    ],
)
def test_a_request_that_cannot_run_says_why_and_leaves_no_run(illustrate, here, arguments, code, hint):
    result = illustrate(*arguments, code=code)
    assert hint in result["error"] + result["next"]
    assert not list(here.rglob("ledger.sqlite"))


@pytest.mark.parametrize("command", ["finish", "abort"])
def test_an_open_image_run_can_be_ended_and_the_same_request_then_begins_another(illustrate, here, command):
    (here / "a.svg").write_text(svg(paper="#FFFFFF"))
    first = illustrate("--subject=boat", "--svg=a.svg")
    ended = json.loads(CliRunner().invoke(auto_improve, [command, "--json"]).stdout)
    assert (ended["run"], ended["stopped"], ended["score"]) == (first["run"], "asked", 4)
    assert illustrate("--subject=boat", "--generator=assistant")["run"].startswith("002")


def test_the_demo_improves_for_real_and_says_what_it_did_not_check(here):
    data, text = run_demo(here, lambda line: None)
    assert (data["outcome"], data["before"], data["after"], data["interval"]) == ("improved", 1, 5, (4, 4))
    assert "not run, for want of a vision model: shows_subject, diagonal_comp" in text
    assert Path(data["report"]).exists()

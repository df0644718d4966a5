import pytest

from autoimprove import bundled
from autoimprove.errors import Refused
from autoimprove.illustrate.judge import style

BUNDLED = (bundled.FOLDER / "style.yaml").read_text()


def problems(text):
    with pytest.raises(Refused) as refusal:
        style.parse(text, "style.yaml")
    return {problem["key"]: problem["fix"] for problem in refusal.value.details["problems"]}


def test_the_bundled_style_has_ten_checks_of_which_pixels_answer_five():
    parsed = style.parse(BUNDLED, "style.yaml")
    assert parsed.placements == {"blog-hero": (16, 9), "homepage-section": (4, 3), "empty-state": (1, 1)}
    assert len(parsed.checks) == 10
    assert [check.name for check in parsed.checks if check.pixels] == [
        "no_blobs", "cream_background", "coral_present", "coral_under_10pct", "no_forbidden_colors",
    ]  # fmt: skip
    assert parsed.checks[4][2:] == (False, ("color", "#FF6F59", 0.1))


def test_every_problem_is_reported_at_once_with_its_key_and_a_fix():
    found = problems("""
promt: lines
placements: {hero: wide}
checks:
  a: {question: "Is it?", expect: maybe}
  a: {question: "Is it?", expect: yes}
  shows_subject: {question: "Is it?", expect: yes}
  b:
    expect: no
    pixels:
      color: #FF6F59
      over: 0.1
  c: {question: "Is it?", expect: no, pixels: {hues: [mauve], over: 1%}}
  d: {question: "Is it?", expect: no, pixels: {over: 1%}}
""")
    assert set(found) == {
        "promt", "prompt", "placements.hero", "checks.a", "checks.a.expect", "checks.shows_subject",
        "checks.b.question", "checks.b.pixels.color", "checks.b.pixels.over", "checks.c.pixels.hues", "checks.d.pixels",
    }  # fmt: skip
    assert found["promt"] == "use prompt"
    assert "quotes" in found["checks.b.pixels.color"]


@pytest.mark.parametrize("text", ["", "- a", "just words", "prompt: [a]\nchecks: 3\nplacements: {a: {b: c}}"])
def test_a_file_of_another_shape_names_what_is_missing(text):
    assert {"prompt", "checks"} <= set(problems(text))


def test_broken_yaml_names_its_line():
    with pytest.raises(Refused, match="line 2"):
        style.parse("checks:\n\ta: b", "style.yaml")


def test_a_deeply_nested_file_is_refused_without_a_traceback():
    with pytest.raises(Refused, match="nested"):
        style.parse("prompt: " + "[" * 2000 + "]" * 2000, "style.yaml")

import numpy as np
import pytest
from image.drawn import CORAL, CREAM, INK, draw, saved
from PIL import Image

from autoimprove import bundled
from autoimprove.illustrate.judge import picture, style
from autoimprove.illustrate.judge.checks import measure
from autoimprove.illustrate.judge.pixels import Pixels

CHECKS = [check for check in style.parse((bundled.FOLDER / "style.yaml").read_text(), "style").checks if check.pixels]
FORBIDDEN = {
    "blue": ["#2563EB", "#A8CFF0", "#000080"],
    "teal": ["#008080", "#2EC4B6"],
    "purple": ["#7C3AED", "#C8A2E8"],
    "pink": ["#FFC0CB", "#FF69B4"],
    "green": ["#228B22", "#9CAF88"],
    "red": ["#FF0000", "#E53935", "#8B0000"],
}
CASES = [
    ({}, ""),
    ({"hatch": True}, ""),
    ({"share": 0.001}, ""),
    ({"share": 0.095}, ""),
    ({"share": 0.11}, "coral_under_10pct"),
    ({"accent": None}, "coral_present"),
    ({"accent": None, "ring": CORAL}, ""),
    *[({"accent": coral}, "") for coral in ["#FF7F50", "#FF6B6B", "#E8735A", "#FA8072"]],
    *[({"accent": other}, "coral_present") for other in ["#FFA500", "#D2B48C", "#F5D76E", "#BBBBBB"]],
    *[({"accent": red}, "coral_present no_forbidden_colors") for red in ["#FF0000", "#E53935"]],
    *[({"paper": cream}, "") for cream in ["#F5F0E1", "#FFF8E7", "#FDF6EC"]],
    *[({"paper": other}, "cream_background") for other in ["#FFFFFF", "#F0F0F0", "#D9C7A3"]],
    ({"paper": "#CFE3FA"}, "cream_background no_forbidden_colors"),
    ({"paper": "#111111"}, "cream_background no_blobs"),
    ({"paper": CORAL}, "cream_background coral_under_10pct"),
    ({"spot": "#ADD8E6"}, "no_forbidden_colors"),  # on the border of teal and blue
    ({"line": "#D00000"}, "no_forbidden_colors"),
    ({"blob": INK}, "no_blobs"),
    ({"blob": "#555555"}, "no_blobs"),
    ({"blob": "#DDDDDD"}, ""),
    *[({"spot": color}, "no_forbidden_colors") for colors in FORBIDDEN.values() for color in colors[:2]],
    *[({"line": color}, "no_forbidden_colors") for color in ["#2563EB", "#008080", "#7C3AED", "#228B22", "#FF69B4"]],
]
DARK = {"#2563EB", "#008080", "#7C3AED", "#228B22", "#FF0000"}  # a fill of these may be a blob too
FORMS = {
    "hard-edged": lambda drawing: saved(draw(**drawing, scale=1), compress_level=0),
    "anti-aliased": lambda drawing: saved(draw(**drawing), compress_level=0),
    "JPEG 90": lambda drawing: saved(draw(**drawing), "JPEG", quality=90),
    "JPEG 60": lambda drawing: saved(draw(**drawing), "JPEG", quality=60),
}


def failing(data):
    pixels = Pixels(picture.decode(data))
    return {answer.name: answer.reason for answer in (measure(pixels, check) for check in CHECKS) if not answer.passed}


@pytest.mark.parametrize(("drawing", "expected"), CASES, ids=str)
def test_a_drawing_fails_exactly_the_checks_that_it_was_drawn_to_fail(drawing, expected):
    either = {"no_blobs"} if DARK & {drawing.get("spot"), drawing.get("accent")} else set()
    found = {form: set(failing(save(drawing))) - either for form, save in FORMS.items()}
    assert found == {form: set(expected.split()) for form in FORMS}


@pytest.mark.parametrize(("name", "color"), [(name, color) for name in FORBIDDEN for color in FORBIDDEN[name]])
def test_the_reason_names_the_forbidden_hue(name, color):
    assert f"{name} covers 0.3" in failing(saved(draw(spot=color)))["no_forbidden_colors"]


@pytest.mark.parametrize("share", [0.01, 0.05, 0.2])
def test_the_accent_share_is_the_drawn_area(share):
    inside_the_outline = share * (1 - 0.5 / (share * 640 * 360 / np.pi) ** 0.5) ** 2
    for form in ("anti-aliased", "JPEG 60"):
        measured = Pixels(picture.decode(FORMS[form]({"share": share}))).color(CORAL).value
        assert measured == pytest.approx(inside_the_outline, rel=0.06)


@pytest.mark.parametrize("hidden", [(0, 0, 0, 0), (0, 0, 255, 0), (250, 243, 227, 0)])
def test_a_transparent_background_is_not_cream_and_its_hidden_colour_is_not_seen(hidden):
    reasons = failing(saved(draw(paper=hidden, scale=1)))
    assert list(reasons) == ["cream_background"]
    assert "transparent" in reasons["cream_background"]


def test_paper_grain_palettes_and_large_sizes_change_no_answer():
    image = draw().convert("RGB")
    grain = np.random.default_rng(0).normal(0, 3, (image.height, image.width, 3))
    grainy = Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8))
    for other in (grainy, image.quantize(32), image.resize((2560, 1440))):
        assert failing(saved(other, compress_level=0)) == {}
    assert failing(saved(image, "WEBP", quality=70)) == {}


def test_the_soft_edge_of_a_teal_accent_on_cream_is_not_green():
    assert Pixels(draw(accent=None, ring="#008080")).hues(("green", "yellow")).value < 0.00005


def test_a_blank_page_has_no_marks():
    assert Pixels(Image.new("RGB", (1, 1), CREAM)).marks() == 0
    assert Pixels(draw()).marks() > 0.01

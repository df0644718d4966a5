from pathlib import Path

import numpy as np
import pytest
from image.drawn import draw, saved, svg
from PIL import Image

from autoimprove.illustrate.judge import picture
from autoimprove.illustrate.judge.unscored import NoScore

WIDE = (16, 9)


def rendered(text, ratio=WIDE):
    return picture.decode(picture.fitted(text.encode(), ratio))


@pytest.mark.parametrize(
    "text",
    [
        svg(),
        '\ufeff<?xml version="1.0" encoding="UTF-8"?>\r\n<!-- saved by an editor -->\r\n' + svg(),
        svg().replace(' xmlns="http://www.w3.org/2000/svg"', ""),
        svg().replace('viewBox="0 0 1280 720"', 'width="1280px" height="720"'),
        svg(
            '<defs><clipPath id="c"><path id="p" d="M0 0h9v9z"/></clipPath></defs><use href="#p" clip-path="url(#c)"/>'
        ),
    ],
    ids=["plain", "from an editor", "no namespace", "no viewBox", "inner references"],
)
def test_an_svg_is_rendered_at_the_size_of_its_placement(text):
    image = rendered(text)
    assert (image.size, image.getpixel((900, 200))[:3]) == ((1280, 720), (255, 111, 89))


def test_text_in_an_svg_is_drawn_so_that_a_check_can_see_it():
    if not any(map(Path.exists, [Path("/usr/share/fonts"), Path("/System/Library/Fonts")])):
        pytest.skip("no fonts")
    assert rendered(svg('<text x="500" y="400" font-size="90">Hello</text>')) != rendered(svg())


@pytest.mark.parametrize(
    "body",
    [
        '<image href="{file}" width="99" height="99"/>',
        '<image xmlns:x="http://www.w3.org/1999/xlink" x:href="file://{file}"/>',
        '<filter id="f"><feImage href="{file}"/></filter>',
        '<use href="{file}#a"/>',
        '<style>@import "{file}";</style>',
        '<rect style="fill: url( {file})"/>',
        "<script>1</script>",
        '<g onload="1"/>',
    ],
)
def test_an_svg_that_refers_to_anything_outside_itself_is_refused(body, tmp_path):
    draw().save(tmp_path / "other.png")
    with pytest.raises(NoScore, match="only its own shapes"):
        rendered(svg(body.format(file=tmp_path / "other.png")))


def test_an_svg_cannot_take_in_a_file_as_an_entity(tmp_path):
    (tmp_path / "other.txt").write_text("words")
    with pytest.raises(NoScore, match="not well-formed"):
        rendered(f'<!DOCTYPE svg [<!ENTITY e SYSTEM "{tmp_path}/other.txt">]>' + svg("<text>&e;</text>"))


def test_a_drawing_that_takes_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(picture, "RENDER_SECONDS", 0.001)
    with pytest.raises(NoScore, match="stopped after"):
        rendered(svg())


@pytest.mark.parametrize(
    ("data", "kind"),
    [(b" ", "empty"), (b"Done!", "unreadable"), (saved(draw())[:900], "unreadable"), (b"<html/>", "unreadable")],
    ids=["nothing", "words", "half a PNG", "a page"],
)
def test_what_is_not_an_image_has_no_score(data, kind):
    with pytest.raises(NoScore) as raised:
        picture.fitted(data, WIDE)
    assert raised.value.kind == kind


def test_another_shape_is_cropped_to_the_placement():
    assert picture.decode(picture.fitted(saved(draw(), "JPEG"), (1, 1))).size == (360, 360)
    square = rendered(svg(), (1, 1))
    assert (square.size, square.getpixel((0, 0))) == ((960, 960), (250, 243, 227, 255))


def test_sixteen_bit_greys_keep_their_brightness():
    grey = Image.fromarray(np.full((9, 16), 40 * 257, dtype=np.uint16))
    assert picture.decode(saved(grey)).getpixel((0, 0)) == (40, 40, 40)

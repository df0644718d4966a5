"""What turns a subject into an image file's bytes: an image model, a text model that writes SVG, or a command."""

import math
import os
import re
import secrets
import tempfile
from pathlib import Path
from typing import NamedTuple

from autoimprove import process
from autoimprove.illustrate.judge.picture import fitted, is_svg, size_for
from autoimprove.illustrate.judge.unscored import NoScore, call
from autoimprove.models import Model, Reply, Request

COMMAND_SECONDS = 900  # a diffusion model on a CPU can take minutes, with two more queued behind it
# The shapes that Gemini's image models share. Any other is cropped from the nearest.
RATIOS = [(1, 1), (2, 3), (3, 2), (3, 4), (4, 3), (4, 5), (5, 4), (9, 16), (16, 9), (21, 9)]
SVG_RULES = (
    'One self-contained <svg> with viewBox="0 0 {} {}". Paint the background with a <rect>. '
    "No scripts, images or links to other files."
)


class DrawRequest(NamedTuple):
    style: str
    subject: str
    ratio: tuple[int, int]

    @property
    def prompt(self) -> str:
        return f"{self.style}\n\nSubject: {self.subject}"


def by_image_model(model: Model, order: DrawRequest) -> bytes:
    width, height = order.ratio
    if model.provider == "gemini":
        width, height = min(RATIOS, key=lambda r: abs(math.log(r[0] * order.ratio[1] / (r[1] * order.ratio[0]))))
    return _drawn(model, Request(order.prompt, aspect_ratio=f"{width}:{height}")).image


def by_svg_model(model: Model, order: DrawRequest) -> bytes:
    system = f"You are an illustrator. Reply with SVG code only. {SVG_RULES.format(*size_for(order.ratio))}"
    text = _drawn(model, Request(order.prompt, system, max_tokens=8192)).text
    if drawing := re.search(r"<svg\s.*</svg>", text, re.DOTALL):
        return drawing[0].encode()
    raise NoScore("empty", f"{model.name} wrote no SVG: {text[:120]!r}")


def by_command(command: str, folder: Path, order: DrawRequest) -> bytes:
    """The text goes in variables and on standard input, never into the command line."""
    width, height = size_for(order.ratio)
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "image.png")
        given = {"PROMPT": order.prompt, "SUBJECT": order.subject, "WIDTH": width, "HEIGHT": height, "OUTPUT": output}
        env = {f"AUTO_IMPROVE_{key}": str(value) for key, value in {**given, "SEED": secrets.randbits(31)}.items()}
        result = process.run(
            command, cwd=folder, env={**os.environ, **env}, stdin=order.prompt.encode(), timeout=COMMAND_SECONDS
        )
        if not result.ok:
            raise NoScore("draw-failed", f"the command failed: {result._replace(stdout=b'').tail}")
        data = output.read_bytes() if output.exists() else result.stdout
    try:
        return data if is_svg(data) else fitted(data, order.ratio)
    except NoScore as problem:  # the command's fault, not the subject's, so another subject would not help
        raise NoScore(
            "draw-failed", f"the command wrote no image to $AUTO_IMPROVE_OUTPUT or stdout: {problem}"
        ) from None


def _drawn(model: Model, request: Request) -> Reply:
    reply = call(model, request, "draw-failed")
    if not reply.ok:
        said = f": {reply.text[:120]!r}" if reply.text else ""
        raise NoScore("empty", f"{model.name} returned no whole image ({reply.outcome}){said}")
    return reply

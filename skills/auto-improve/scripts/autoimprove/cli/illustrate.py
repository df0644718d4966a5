"""The command that improves an illustration."""

import contextlib
import math
import threading
from pathlib import Path
from typing import Any

import click

from autoimprove import extras
from autoimprove.brief import Budget
from autoimprove.cli.shell import emit, json_option
from autoimprove.errors import Misuse
from autoimprove.progress import say

GENERATORS = ["gemini", "openai", "svg", "command", "assistant"]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
AMOUNT = click.FloatRange(0, 1e9, min_open=True)


@click.command()
@click.option("--subject", metavar="TEXT", help="What to draw.")
@click.option("--placement", metavar="NAME", help="One of the style's placements.  [default: its first, blog-hero]")
@click.option("--style", type=FILE, help="The locked style.  [default: ./style.yaml, else the bundled one]")
@click.option("--iterations", type=click.IntRange(1), help="The most iterations, of three variants.  [default: 10]")
@click.option("--minutes", type=AMOUNT, help="Start no iteration after this long.")
@click.option("--usd", type=AMOUNT, help="The most to spend on models.")
@click.option("--generator", type=click.Choice(GENERATORS), help="What draws.  [default: gemini]")
@click.option("--command", help='A shell command that draws "$AUTO_IMPROVE_PROMPT" to "$AUTO_IMPROVE_OUTPUT".')
@click.option("--svg", "drawings", type=FILE, multiple=True, help="Judge your own drawing; up to three an iteration.")
@click.option("--model", metavar="NAME", help="The text model that rewrites the subject, and writes SVG.")
@click.option("--image-model", metavar="NAME", help="The gemini or openai model that draws.")
@click.option("--vision-model", metavar="NAME", help="Answers what pixels cannot, or `none`.  [default: --model]")
@click.option("--resume", metavar="RUN-ID", help="Carry on with a run; a cap given with it replaces the old one.")
@click.option("--ui", is_flag=True, help="Show the run in the dashboard, until Ctrl-C.")
@json_option
def illustrate(
    iterations: int | None,
    minutes: float | None,
    usd: float | None,
    drawings: tuple[Path, ...],
    resume: str | None,
    ui: bool,
    **asked: Any,
) -> None:
    """Redraw a subject until its image passes the style's checks."""
    asked = {name: value for name, value in asked.items() if value is not None}
    if resume and asked:
        raise Misuse(f"--{next(iter(asked)).replace('_', '-')} was fixed when the run began", "leave it out")
    if not resume and "subject" not in asked:
        raise Misuse("there is nothing to draw", "give --subject TEXT, or --resume RUN-ID")
    if drawings and asked.setdefault("generator", "assistant") != "assistant":
        raise Misuse("--svg is for `--generator assistant`", "leave out one of them")
    if math.isnan((minutes or 0) + (usd or 0)):
        raise Misuse("a cap cannot be NaN", "give a number")
    extras.need("image")
    from autoimprove.illustrate import driver, job

    caps = Budget(iterations=iterations, minutes=minutes, usd=usd)
    store = job.find(Path.cwd(), resume) if resume else job.begin(Path.cwd(), job.ImageOptions(**asked), caps)
    if ui:
        extras.need("ui")
        from autoimprove.dashboard.server import serve_in_background

        say(f"dashboard: {serve_in_background(store.root)}")
    emit(*driver.drive(store, say, caps, drawings))
    if ui:
        say("the dashboard is still up; Ctrl-C ends it")
        with contextlib.suppress(KeyboardInterrupt):
            threading.Event().wait()

"""The command that shows the loop with no key and no set-up."""

import importlib
import tempfile
from pathlib import Path

import click

from autoimprove.cli.shell import emit, json_option
from autoimprove.progress import say

DEMOS = {"code": "autoimprove.propose.demo", "image": "autoimprove.illustrate.demo"}


@click.command()
@click.option("--kind", type=click.Choice(list(DEMOS)), default="code", show_default=True, help="What to improve.")
@json_option
def demo(kind: str) -> None:
    """Run the whole loop on a bundled example, in a temporary folder."""
    folder = Path(tempfile.mkdtemp(prefix="auto-improve-demo-")).resolve()
    emit(*importlib.import_module(DEMOS[kind]).run_demo(folder, say))

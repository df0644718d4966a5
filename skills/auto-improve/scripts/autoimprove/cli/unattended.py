"""The command that runs the whole loop with nobody watching."""

from pathlib import Path
from typing import Any

import click

from autoimprove.cli.prepare import brief_argument
from autoimprove.cli.shell import emit, json_option
from autoimprove.progress import say


@click.command()
@brief_argument
@click.option("--agent", default="", metavar="AGENT", help="claude, codex, or a shell command that edits the target.")
@click.option("--model", default="", metavar="MODEL", help="A model that proposes by itself, or the agent's model.")
@click.option(
    "--candidates",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Judge the versions in this folder, in order of name.",
)
@click.option("--width", type=click.IntRange(1, 64), default=1, metavar="N", help="Proposals in each round.")
@click.option("--ray", metavar="ADDRESS", help="Take the samples on this Ray cluster.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1e9, min_open=True),
    default=1200,
    metavar="SECONDS",
    help="For one proposal of an agent.  [default: 1200]",
)
@click.option("--commit", is_flag=True, help="If the gain holds, commit the target alone, with the figures.")
@json_option
def run(brief: Path, **options: Any) -> None:
    """Start or resume a run, search until the budget ends, and finish."""
    from autoimprove.propose import loop

    plan = loop.Plan(**options)
    if bool(plan.candidates) == bool(plan.agent.strip() or plan.model):
        raise click.UsageError("say what proposes the changes: --agent, --model, or else --candidates")
    if plan.model and plan.agent not in ("", "claude", "codex"):
        raise click.UsageError("--model cannot be passed to a command of your own: put it in the command")
    emit(*loop.run(brief, plan, say))

"""Commands that judge the target or end the run."""

import sys
from pathlib import Path

import click

from autoimprove.cli.shell import emit, json_option, progress
from autoimprove.report import final, screens
from autoimprove.run import background, ratchet
from autoimprove.run import finish as ending
from autoimprove.run.session import opened

foreground_option = click.option("--foreground", is_flag=True, help="End with the shell, even if the judge is slow.")


def _detach_if_slow(foreground: bool) -> None:
    if not foreground and background.is_slow(Path.cwd()):
        progress(
            "this judge is slow: if the shell gives up, it carries on, and `auto-improve status --wait` collects it"
        )
        sys.exit(background.follow([*click.get_current_context().meta["arguments"], "--foreground"]))


@click.command("try")
@click.option("-m", "--message", "note", required=True, help="What the change is, in a few words.")
@click.option("--usd", type=click.FloatRange(0, 1e9), default=0.0, help="What proposing it cost, for the dollar cap.")
@foreground_option
@json_option
def try_(note: str, usd: float, foreground: bool) -> None:
    """Judge the target as it stands, then keep or revert it."""
    _detach_if_slow(foreground)
    with opened(Path.cwd(), "try", progress) as session:
        made = ratchet.attempt(session, note, usd)
        final.write_results(session.store)
        emit(*screens.tried(session.store, made))


@click.command()
@click.option("--commit", is_flag=True, help="If the gain holds, commit the target alone, with the figures.")
@foreground_option
@json_option
def finish(commit: bool, foreground: bool) -> None:
    """Compare original and final on the holdout, and write the report."""
    _detach_if_slow(foreground)
    with opened(Path.cwd(), "finish", progress) as session:
        ending.finish(session)
        if commit:
            ending.commit(session, final.commit_message(session.store))
        emit(*final.publish(session.store))


@click.command()
@json_option
def abort() -> None:
    """End the run and put the original back."""
    emit(*final.publish(ending.abort(Path.cwd())))

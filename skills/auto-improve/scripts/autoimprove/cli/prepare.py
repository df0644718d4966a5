"""Commands that come before the first try."""

from pathlib import Path

import click

from autoimprove.brief import FILE_NAME
from autoimprove.cli.shell import emit, json_option, progress

brief_argument = click.argument(
    "brief",
    default=FILE_NAME,
    type=click.Path(path_type=Path),
    callback=lambda _, __, path: path / FILE_NAME if path.is_dir() else path,
)


@click.command()
@brief_argument
@json_option
def audit(brief: Path) -> None:
    """Say whether the metric, the oracle and the budget hold."""
    from autoimprove.report import readiness
    from autoimprove.run import start

    data, text = readiness.ready(start.audit(brief, progress))
    emit(data, f"ready\n{text}")


@click.command()
@brief_argument
@click.option("--worktree", is_flag=True, help="Work in a new git worktree that carries your uncommitted changes.")
@json_option
def start(brief: Path, worktree: bool) -> None:
    """Audit, freeze the judge and take the baseline."""
    from autoimprove.report import readiness, screens
    from autoimprove.run import start

    store, findings = start.start(brief, progress, worktree)
    data, text = readiness.ready(findings)
    emit(*screens.started(store, text, data))

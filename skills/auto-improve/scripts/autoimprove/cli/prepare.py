"""Commands that come before the first try."""

import sys
from pathlib import Path

import click

from autoimprove.brief import FILE_NAME
from autoimprove.brief.schema import FILE_METRICS, RUN_METRICS
from autoimprove.cli.shell import emit, json_option, progress

brief_argument = click.argument(
    "brief",
    default=FILE_NAME,
    type=click.Path(path_type=Path),
    callback=lambda _, __, path: path / FILE_NAME if path.is_dir() else path,
)


@click.command()
@click.argument("target")
@click.option("--metric", type=click.Choice(RUN_METRICS + FILE_METRICS), help="Default: words for prose, else time.")
@click.option("--command", default="", help="Measure this shell command instead of a function.")
@click.option("--tests", default="", help="A shell command that every candidate must pass.")
@json_option
def init(target: str, metric: str | None, command: str, tests: str) -> None:
    """Write a brief and a judge to fill in, for FILE or FILE:FUNCTION."""
    from autoimprove.observe import scaffold
    from autoimprove.report import readiness

    draft = scaffold.write(target, metric, command, tests)
    emit(*readiness.drafted(list(draft.files), draft.to_do))


@click.command()
@brief_argument
@json_option
def audit(brief: Path) -> None:
    """Say whether the metric, the oracle and the budget hold."""
    from autoimprove.audit import examine
    from autoimprove.report import readiness
    from autoimprove.run import start

    data, text = readiness.ready(start.audit(brief, examine, progress))
    emit(data, f"ready\n{text}")


@click.command()
@brief_argument
@click.option("--worktree", is_flag=True, help="Work in a new git worktree that carries your uncommitted changes.")
@click.option("--foreground", is_flag=True, help="End with the shell, even if the judge may be slow.")
@json_option
def start(brief: Path, worktree: bool, foreground: bool) -> None:
    """Audit, freeze the judge and take the baseline."""
    from autoimprove.audit import examine
    from autoimprove.report import readiness, screens
    from autoimprove.run import background, start

    if not foreground and background.may_be_slow(brief):
        progress("if the shell gives up, this carries on, and `auto-improve status --wait` collects it")
        sys.exit(background.follow([*click.get_current_context().meta["arguments"], "--foreground"]))
    store, findings = start.start(brief, examine, progress, worktree)
    data, text = readiness.ready(findings)
    emit(*screens.started(store, text, data))

"""Commands that look at a run."""

from pathlib import Path

import click

from autoimprove.cli.shell import emit, json_option
from autoimprove.report import screens
from autoimprove.run import runs

run_option = click.option("--run", "run_id", metavar="ID", help="The run, by its number or the start of its id.")


@click.command()
@click.option("--wait", is_flag=True, help="First wait for a try that is still being judged.")
@run_option
@json_option
def status(wait: bool, run_id: str | None) -> None:
    """Show where the run stands and what to do next."""
    from autoimprove.cli.status import status

    emit(*status(Path.cwd(), run_id, wait))


@click.command()
@click.option("--all", "everything", is_flag=True, help="Every try, not only the last 15.")
@run_option
@json_option
def log(everything: bool, run_id: str | None) -> None:
    """List what was tried and why it lost."""
    emit(*screens.log(runs.find(Path.cwd(), run_id), None if everything else 15))


@click.command()
@run_option
@json_option
def budget(run_id: str | None) -> None:
    """Show what is left of the budget."""
    emit(*screens.spent(runs.find(Path.cwd(), run_id)))


@click.command()
@click.argument("name", metavar="TRY")
@click.option("--restore", is_flag=True, help="Put that version in the target; what it replaces is saved.")
@run_option
@json_option
def show(name: str, restore: bool, run_id: str | None) -> None:
    """Show a try's diff and verdict, or get its bytes back.

    TRY is a try's number, 0 for the original, or the id of an edit that was set aside.
    """
    if not restore:
        emit(*screens.shown(runs.find(Path.cwd(), run_id), name))
        return
    from autoimprove.run.session import opened

    with opened(Path.cwd(), "show", run_id=run_id) as session:
        version = session.store.version(screens.version_named(session.store, name)[0])
        saved = session.put(version, "replaced by `show --restore`")
    text = f"the target now holds {name}" + (f"; `auto-improve show {saved}` has what it held" if saved else "")
    emit({"restored": version.id, "saved": saved, "next": "run `auto-improve status`"}, text)

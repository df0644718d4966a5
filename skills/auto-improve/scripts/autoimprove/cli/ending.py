"""Commands that end a run, or tidy up after it."""

import os
from pathlib import Path

import click

from autoimprove import extras
from autoimprove.cli.inspect import run_option
from autoimprove.cli.loop import detach_if_slow, foreground_option
from autoimprove.cli.shell import emit, json_option
from autoimprove.errors import Misuse
from autoimprove.progress import say
from autoimprove.project import git
from autoimprove.report import final, pull_request
from autoimprove.report.figures import View
from autoimprove.run import finish as ending
from autoimprove.run import runs
from autoimprove.run.session import on
from autoimprove.run.store import Store


def _may_ask_for_a_passphrase(store: Store) -> bool:
    """Which a detached process could not do, since it has no terminal."""
    repository = git.holder(store.root, store.run.targets[0])
    return bool(repository and os.isatty(0) and git.signs_commits(repository))


def _end_image_run(store: Store) -> View:
    extras.need("image")
    from autoimprove.illustrate import driver

    return driver.end(store)


@click.command()
@click.option("--commit", is_flag=True, help="If the gain holds, commit the target alone, with the figures.")
@click.option("--branch", metavar="NAME", help="Or commit each change on this new branch, without checking it out.")
@run_option
@foreground_option
@json_option
def finish(commit: bool, branch: str | None, run_id: str | None, foreground: bool) -> None:
    """Compare original and final on the holdout, and write the report."""
    if commit and branch is not None:
        raise click.UsageError("--commit makes one commit here, and --branch several elsewhere: choose one.")
    store, commits = runs.to_end(Path.cwd(), run_id, "finish"), commit or branch is not None
    if not store.run.targets and commits:
        raise Misuse(f"run {store.id} is an image run, with nothing to commit", "run `finish` alone, or add --run ID")
    if not store.run.targets:
        emit(*_end_image_run(store))
        return
    detach_if_slow(store, foreground or (commits and _may_ask_for_a_passphrase(store)))
    with on(store, "finish", say) as session:
        ending.finish(session)
        try:
            if commit:
                ending.commit(session, pull_request.commit_message(store))
            elif branch is not None:
                ending.branch(session, branch, pull_request.messages_of_changes(store))
        finally:  # the report does not depend on the commit
            view = final.publish(store)
        emit(*view)


@click.command()
@run_option
@json_option
def abort(run_id: str | None) -> None:
    """End the run and put the original back."""
    store = runs.to_end(Path.cwd(), run_id, "abort")
    if store.run.targets:
        emit(*final.publish(ending.abort(store.root, store.id)))
    else:
        emit(*_end_image_run(store))


@click.command()
@json_option
def clean() -> None:
    """Free what ended runs no longer need.

    That is their copies of this project, and stale copies in the cache. Ledgers, reports and open runs are kept.
    """
    from autoimprove.run.clean import clean

    freed = clean(Path.cwd())
    emit({"freed_bytes": freed, "next": ""}, f"freed {freed / 1e6:,.1f} MB")

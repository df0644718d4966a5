"""Commands that judge the target, or take a keep back."""

from pathlib import Path

import click

from autoimprove.cli.shell import emit, go_on_detached, json_option
from autoimprove.progress import say
from autoimprove.report import screens
from autoimprove.report.figures import View
from autoimprove.report.results import write_results
from autoimprove.run import background, ratchet, runs
from autoimprove.run.session import Session, opened
from autoimprove.run.store import Store

foreground_option = click.option("--foreground", is_flag=True, help="End with the shell, however long the judge takes.")


def detach_if_slow(store: Store, foreground: bool) -> None:
    if not foreground and background.is_slow(store.run):
        go_on_detached()


@click.command("try")
@click.option("-m", "--message", "note", help="What the change is, in a few words. A round or a fix needs none.")
@click.option("--fix", is_flag=True, help="Mend the last keep: it need only beat the version before that keep.")
@click.option("--candidates", type=Path, metavar="DIR", help="Judge a round instead: a file or subfolder for each.")
@click.option("--slots", type=click.IntRange(1, 256), metavar="N", help="Samples at once in a local round.")
@click.option("--ray", metavar="ADDRESS", help="Take the samples on this Ray cluster.")
@click.option("--usd", type=click.FloatRange(0, 1e9), default=0.0, help="What proposing it cost, for the dollar cap.")
@foreground_option
@json_option
def try_(
    note: str | None,
    fix: bool,
    candidates: Path | None,
    slots: int | None,
    ray: str | None,
    usd: float,
    foreground: bool,
) -> None:
    """Judge the target as it stands, then keep or revert it."""
    if fix and (candidates or ray is not None):
        raise click.UsageError("--fix judges the target as it stands, on this machine: no --candidates or --ray.")
    if note is None and not (candidates or fix):
        raise click.UsageError("Missing option '-m' / '--message'.")
    if slots and (ray is not None or not candidates):
        raise click.UsageError("--slots is for a round on this machine: --candidates without --ray.")
    if ray == "":
        raise click.UsageError("--ray needs the head node's HOST:PORT, or auto.")
    detach_if_slow(runs.find(Path.cwd()), foreground)
    with opened(Path.cwd(), "try", say) as session:
        if candidates or ray:
            view = _round(session, note or "", candidates, usd, ray, slots)
        else:
            made = (ratchet.attempt_fix if fix else ratchet.attempt)(session, note or "", usd)
            view = screens.tried(session.store, made, session.store.unseen_feedback())
        write_results(session.store)
        emit(*view)


def _round(session: Session, note: str, folder: Path | None, usd: float, ray: str | None, slots: int | None) -> View:
    from autoimprove.report.round import played  # a plain try does not pay for these
    from autoimprove.run.rounds import play

    store = session.store
    if not folder:
        (made,) = play.attempt_round(session, [(note, session.on_disk())], [usd], ray)
        return screens.tried(store, made, store.unseen_feedback())
    found = [(f"{note}: {name}" if note else name, version) for name, version in play.read_candidates(session, folder)]
    tries = play.attempt_round(session, found, [usd / len(found)] * len(found), ray, slots)
    return played(store, tries, store.unseen_feedback())


@click.command()
@click.argument("after", metavar="[N]", type=click.IntRange(0), required=False)
@json_option
def undo(after: int | None) -> None:
    """Take back the last keep, or every keep after try N.

    It needs no budget. A keep goes together with its fixes, and `undo 0` goes back to the original.
    """
    from autoimprove.run.undo import take_back

    with opened(Path.cwd(), "undo") as session:
        undone = take_back(session, after)
        write_results(session.store)
        emit(*screens.undone(session.store, undone))

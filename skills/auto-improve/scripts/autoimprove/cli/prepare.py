"""Commands that come before the first try."""

import shlex
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from autoimprove.brief import FILE_NAME
from autoimprove.brief.schema import FILE_METRICS, RUN_METRICS
from autoimprove.cli.shell import emit, go_on_detached, json_option
from autoimprove.progress import say, step
from autoimprove.run.store import Store

brief_argument = click.argument(
    "brief",
    default=FILE_NAME,
    type=click.Path(path_type=Path),
    callback=lambda _, __, path: path / FILE_NAME if path.is_dir() else path,
)


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="-- COMMAND", nargs=-1, required=True)
@click.option("--memory", is_flag=True, help="Show what allocates, instead of what takes time.")
@json_option
def profile(words: tuple[str, ...], memory: bool) -> None:
    """Show where a Python or Node command spends its time, by function and by file.

    It runs in a private copy of the project. A COMMAND given as one word goes to the shell.
    """
    from autoimprove.observe import profile
    from autoimprove.report.profile import describe

    command = words[0] if len(words) == 1 else shlex.join(words)
    with step("profiling"), profile.project_here() as context:
        graph = profile.of_project(context, command, memory)
    emit(*describe(graph.hot_spots(), graph.whole, "memory" if memory else "time"))


@click.command()
@click.argument("target", default="")
@click.option("--from", "watched", metavar="COMMAND", help="Write all of it from a script, tests or a benchmark.")
@click.option("--metric", help=f"{', '.join(RUN_METRICS + FILE_METRICS)}, or a printed name. Default: words or time.")
@click.option("--command", default="", help="Measure this shell command instead of a function.")
@click.option("--tests", default="", help="A shell command that every candidate must pass.")
@click.option("--driver", default="", metavar="FILE", help="For a C or C++ library: a program that calls it.")
@click.option("--database", default="", metavar="FILE", help="For SQL or an endpoint: a SQLite file, or a .sql dump.")
@click.option("--url", "urls", multiple=True, metavar="PATH", help="With --database: a path to GET from FILE:APP.")
@json_option
def init(target: str, watched: str | None, metric: str | None, command: str, tests: str, **recipe: Any) -> None:
    """Write a brief for TARGET, which is FILE, FILE:FUNCTION or FOLDER.

    With --from, the command is run in a private copy, its calls become the inputs, and TARGET may be left out.
    Without it, you get a judge to fill in.
    """
    from autoimprove.observe import from_command, recipes, scaffold
    from autoimprove.report import readiness

    if watched and command:
        raise click.UsageError("give either --from or --command.")
    if not (target or watched):
        raise click.UsageError("give a TARGET, or --from 'COMMAND' with a command that shows the problem.")
    if drafted := recipes.write(recipes.InitOptions(target, metric, command, tests, watched, **recipe)):
        draft = drafted
    elif watched:
        draft = from_command.write(target, metric or "time", watched, tests)
    else:
        draft = scaffold.write(target, metric, command, tests)
    data, text = readiness.drafted(list(draft.files), draft.to_do)
    if watched:
        data |= {"found": draft.found, "next": "run `auto-improve start`"}
    emit(data, "\n".join([*draft.found, text]))


@click.command()
@brief_argument
@json_option
def audit(brief: Path) -> None:
    """Say whether the metric, the oracle and the budget hold."""
    from autoimprove.audit import examine_ahead
    from autoimprove.report import readiness
    from autoimprove.run import start

    data, text = readiness.ready(start.audit(brief, examine_ahead, say))
    emit(data, f"ready\n{text}")


@click.command()
@brief_argument
@click.option("--worktree", is_flag=True, help="Work in a new git worktree that carries your uncommitted changes.")
@click.option("--carry", metavar="RUN", help="Go on from that run, under a changed brief or on a newer commit.")
@click.option("--foreground", is_flag=True, help="End with the shell, even if the judge may be slow.")
@json_option
def start(brief: Path, worktree: bool, carry: str | None, foreground: bool) -> None:
    """Audit, freeze the judge and take the baseline.

    With --carry, what RUN had kept is merged with any new commits and judged as the first try. RUN ends if it is open.
    """
    from autoimprove.audit import examine
    from autoimprove.report import readiness, screens
    from autoimprove.run import background, runs, start

    context = click.get_current_context()
    if carry is not None and (worktree or not carry):
        raise click.UsageError("--carry takes a run's id and works in that run's folder, so not with --worktree.")
    old = runs.find(Path.cwd(), carry) if carry else None
    if old and not old.run.targets:
        raise click.UsageError(f"run {old.id} is an image run: use `auto-improve illustrate --resume`.")
    if old and context.get_parameter_source("brief") is ParameterSource.DEFAULT:
        brief = old.root / old.run.brief_path
    if not foreground and background.may_be_slow(brief):
        go_on_detached()
    if old:
        emit(*_carry(old, brief))
        return
    store, findings = start.start(brief, examine, say, worktree)
    data, text = readiness.ready(findings)
    emit(*screens.started(store, text, data))


def _carry(old: Store, brief: Path) -> tuple[dict[str, Any], str]:
    from autoimprove.audit import examine
    from autoimprove.report import final, readiness, results, screens
    from autoimprove.run import carry

    store, findings, made, notes = carry.carry(old, brief, examine, say)
    final.publish(old)
    results.write_results(store)
    data, text = readiness.ready(findings)
    lines = [text, *([screens.try_text(store, made)] if made else []), *notes]
    carried = {"from": old.id, "try": made and screens.try_data(made), "notes": notes}
    return screens.started(store, "\n".join(lines), {**data, "carried": carried})

"""Commands for the hosts of the skills."""

import json
import sys
from pathlib import Path

import click

from autoimprove.cli.shell import emit, json_option
from autoimprove.hosts import install as copying


@click.command()
@click.argument("dest", type=click.Path(file_okay=False, path_type=Path))
@click.option("--skill", "skills", type=click.Choice(copying.SKILLS), multiple=True, help="Only this one; repeatable.")
@click.option(
    "--host",
    type=click.Choice(list(copying.HOSTS)),
    default="claude",
    show_default=True,
    help="claude for .claude/skills; agents for .agents/skills (Codex, Gemini CLI, Cursor, OpenCode).",
)
@click.option("--force", is_flag=True, help="Replace files that you edited, keeping yours as .orig.")
@json_option
def install(dest: Path, skills: tuple[str, ...], host: str, force: bool) -> None:
    """Copy the skills into the repo DEST, or update them there."""
    results = copying.install(dest, skills, host, force)
    text = "\n".join(f"{result}: {folder}" for folder, result in results.items())
    emit({"skills": results, "next": "start your assistant there and ask for a skill by name"}, text)


@click.command(hidden=True)
@click.argument("notes", nargs=-1, type=click.Path(path_type=Path))
def hook(notes: tuple[Path, ...]) -> None:
    """Answer one Claude Code hook event, given on standard input. NOTES are the notes of open runs."""
    from autoimprove.hosts.hooks import answer
    from autoimprove.run import open_runs

    for note in notes:
        open_runs.adopt(note)
    click.echo(answer(json.load(sys.stdin.buffer)), nl=False)

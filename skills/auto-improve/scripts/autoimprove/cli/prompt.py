"""The commands of autoresearch-prompt."""

import contextlib
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from autoimprove import files
from autoimprove.brief.prompt import MAX_TOKENS, PromptSpec
from autoimprove.cli.shell import emit, json_option
from autoimprove.observe.prompt_project import frozen_for
from autoimprove.progress import say
from autoimprove.propose.study import open_run
from autoimprove.workloads.context import Context
from autoimprove.workloads.prompt import by_hand
from autoimprove.workloads.prompt.scorers import FORMS

Command = TypeVar("Command", bound=Callable[..., None])


def _assignments(items: list[str], convert: Callable[[str], Any]) -> dict[str, Any]:
    try:
        pairs = {name.strip(): convert(value) for name, value in (item.split("=", 1) for item in items)}
    except ValueError:
        raise click.BadParameter("write FIELD=VALUE, as in --help") from None
    if len(pairs) < len(items):
        raise click.BadParameter("a field is given twice")
    return pairs


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for option in reversed(options):
            option(command)
        return command

    return apply


prompt_option = click.option("--prompt", default="", metavar="PATH", help="[default: ./prompt.md, else the bundled]")
expected_option = click.option(
    "--expected",
    multiple=True,
    metavar="COLUMN",
    callback=lambda _, __, values: list(values),
    help="A column that holds the right answer, such as label. Repeat for others.",
)
model_options = _together(
    click.option(
        "--call", default="", metavar="FILE:NAME", help="Your function that reads --prompt and calls a model."
    ),
    click.option("--model", default="", metavar="NAME", help="An id, PROVIDER:ID or claude-cli."),
    click.option("--max-tokens", type=click.IntRange(1), default=MAX_TOKENS, help="The longest reply."),
)
scoring_options = _together(
    click.option("--eval-set", default="", metavar="PATH", help="[default: ./eval_set.jsonl, else the bundled]"),
    expected_option,
    model_options,
    click.option(
        "--weights",
        default="",
        metavar="FIELD=W,...",
        callback=lambda _, __, value: _assignments(value.split(",") if value else [], float),
        help="Such as action=0.6,category=0.4. [default: equal]",
    ),
    click.option(
        "--scorer",
        "scorers",
        multiple=True,
        metavar="FIELD=KIND",
        callback=lambda _, __, values: _assignments(list(values), str),
        help=f"One of {FORMS}. Repeat for other fields.",
    ),
    click.option("--rubric-model", default="", metavar="NAME", help="Judges rubrics. [default: --model]"),
    click.option("--concurrency", type=click.IntRange(1, 1000), help="Calls at once. [default: adapts, up to 100]"),
    json_option,
)
calling_options = _together(
    click.option("--usd", type=click.FloatRange(0), help="Stop before spending more than this."),
    click.option("--no-cache", is_flag=True, help="Ask the model again, and store nothing."),
    click.option("--show", type=click.IntRange(0), default=5, show_default=True, help="How many rows to list."),
)


def _project_here(terms: PromptSpec) -> Context | None:
    return frozen_for(click.get_current_context().with_resource(contextlib.ExitStack()), terms)


def _scoring(usd: float | None, no_cache: bool, **terms: Any) -> by_hand.Scoring:
    return by_hand.Scoring(PromptSpec(**terms), usd, not no_cache, open_run(Path(), say), _project_here, say)


@click.command()
@prompt_option
@scoring_options
@calling_options
def evaluate(show: int, **options: Any) -> None:
    """Score a prompt on an eval set, and list its failures."""
    emit(*_scoring(**options).evaluate(show))


@click.command()
@click.argument("a", type=Path)
@click.argument("b", type=Path)
@click.option(
    "--prompt", default="", metavar="PATH", help="With --call, the file that A and B stand in for. [default: A]"
)
@scoring_options
@calling_options
def compare(a: Path, b: Path, prompt: str, show: int, **options: Any) -> None:
    """Say whether prompt B beats prompt A, row by row."""
    emit(*_scoring(prompt=prompt or str(a), **options).compare(a, b, show))


@click.command()
@prompt_option
@expected_option
@model_options
@json_option
def classify(**terms: Any) -> None:
    """Read one JSON object on stdin, and print the model's JSON."""
    if sys.stdin.isatty():
        raise click.UsageError("pipe one JSON object to stdin")
    given = files.decode(sys.stdin.buffer.read(), "stdin")
    click.echo(json.dumps(by_hand.classify(PromptSpec(**terms), given, _project_here, say)))


@click.command()
@prompt_option
@scoring_options
@click.option("--metric", type=click.Choice(["score", "tokens"]), default="score", help="tokens shortens the prompt.")
@click.option("--iterations", type=click.IntRange(1), default=10, show_default=True)
def init(prompt: str, eval_set: str, metric: str, iterations: int, **terms: Any) -> None:
    """Write the brief for improving a prompt."""
    from autoimprove.observe import prompt_scaffold

    if terms["call"] and not (prompt or Path("prompt.md").exists()):
        raise click.UsageError("with --call, give --prompt: the file that holds your prompt, which the run will edit")
    paths = by_hand.locate("prompt", prompt, say), by_hand.locate("eval_set", eval_set, say)
    written = prompt_scaffold.write(*paths, PromptSpec(**terms), metric, iterations, _project_here)
    next_step = "run `auto-improve start`, or `auto-improve run --model MODEL` to let a model propose the edits"
    emit({"written": written, "next": next_step}, f"wrote {', '.join(written)}")

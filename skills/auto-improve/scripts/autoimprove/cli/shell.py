"""What all commands share: lazy loading, --json, and failures as exit codes."""

import gc
import importlib
import json
import os
import signal
import sqlite3
import sys
from collections.abc import Mapping
from typing import Any, NoReturn

import click

from autoimprove import __version__
from autoimprove.errors import Failure, Misuse
from autoimprove.progress import show

# Set for detached work, whose output is relayed: the width of the terminal where that ends up, or 0.
RELAYED = "AUTO_IMPROVE_RELAYED"
CARRIES_ON = "if the shell gives up, this carries on, and `auto-improve status --wait` collects it"

json_option = click.option(
    "--json",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update(json=value),
    help="Print one JSON object.",
)


def emit(data: Mapping[str, Any], text: str) -> None:
    """Print a result as JSON or as text, which ends with the result's `next` step."""
    if click.get_current_context().meta.get("json"):
        click.echo(json.dumps(data, allow_nan=False))
    else:
        click.echo(f"{text}\nnext: {data['next']}" if data.get("next") else text)


def go_on_detached() -> NoReturn:
    """Run this command again so that it outlives the shell, and relay what it prints."""
    from autoimprove.run import background

    os.environ[RELAYED] = str(_columns())
    sys.exit(background.follow([*click.get_current_context().meta["arguments"], "--foreground"]))


def _columns() -> int:
    """Of the terminal on standard error; 0 if there is none that can redraw a line."""
    if not os.isatty(2) or os.environ.get("TERM") == "dumb":
        return 0
    return os.get_terminal_size(2).columns or 80


class Program(click.Group):
    def __init__(self, name: str, summary: str, modules: dict[str, str]) -> None:
        super().__init__(name, help=summary, context_settings={"help_option_names": ["-h", "--help"]})
        self.modules = modules
        click.version_option(__version__)(self)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return None
        module, attribute = self.modules[cmd_name].split(":")
        command: click.Command = getattr(importlib.import_module(f"autoimprove.cli.{module}"), attribute)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        gc.set_threshold(50_000)  # imports make many objects and little garbage
        ctx.meta["arguments"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        as_json = "--json" in ctx.meta["arguments"]
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if relayed := os.environ.pop(RELAYED, ""):
            show(int(relayed), CARRIES_ON)
        else:
            show(_columns())
        try:
            return super().invoke(ctx)
        except Failure as failure:
            _fail(failure, as_json)
        except click.UsageError as error:
            if not as_json:
                raise
            _fail(Misuse(error.format_message(), "see --help"), as_json)
        except KeyboardInterrupt:
            _fail(Failure("interrupted; nothing was lost", "run the same command again"), as_json)
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            _fail(Failure(cause, "mend that, then run the same command again"), as_json)
        except sqlite3.DatabaseError as error:
            _fail(Failure(f"the run store cannot be used: {error}", "check its disk space and permissions"), as_json)


def _fail(failure: Failure, as_json: bool) -> NoReturn:
    if as_json:
        click.echo(json.dumps({"error": failure.message, **failure.details, "next": failure.next_step}))
    else:
        # A refusal is the command's answer; an error is not.
        is_error = failure.exit_code < 3
        text = f"error: {failure.message}" if is_error else failure.message
        click.echo(f"{text}\nnext: {failure.next_step}" if failure.next_step else text, err=is_error)
    sys.exit(failure.exit_code)

"""The mechanics of a run, for use without a brief."""

import shlex
from pathlib import Path

import click

from autoimprove.cli.shell import emit, json_option
from autoimprove.report.figures import seconds

file_argument = click.argument("file", type=click.Path(path_type=Path))


@click.command()
@file_argument
@json_option
def snapshot(file: Path) -> None:
    """Save one file's exact state."""
    from autoimprove.run import snapshot

    step = f"edit it; `auto-improve revert {shlex.quote(str(file))}` puts it back"
    emit({"file": str(file), "next": step}, snapshot.snapshot(file))


@click.command()
@file_argument
@json_option
def revert(file: Path) -> None:
    """Put one file back, and touch nothing else.

    It goes back to its snapshot. In an open run, a target, or a folder of them, goes back to the incumbent, and a
    protected file to its state at `start`. The bytes that this replaces are saved.
    """
    from autoimprove.run import snapshot

    source, saved = snapshot.revert(file)
    text = f"reverted {file} to {source}" + (f"\nwhat it held is in {saved}" if saved else "")
    emit({"file": str(file), "saved": saved and str(saved), "next": "make the next change"}, text)


@click.command()
@click.argument("target", type=click.Path(exists=True, path_type=Path))
@json_option
def isolation(target: Path) -> None:
    """Say whether a run on TARGET would mix with uncommitted work."""
    from autoimprove.project.isolation import check_target

    why = check_target(target)
    emit({"isolated": True, "why": why, "next": "run `auto-improve start`"}, f"isolated: {why}")


@click.command()
@click.argument("command")
@click.argument("other", required=False)
@click.option("--warmup", type=click.IntRange(1), default=2, show_default=True, help="Untimed runs of each command.")
@click.option("--runs", type=click.IntRange(2), default=10, show_default=True, help="Timed runs of a single command.")
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), default=600.0, show_default=True, help="Seconds per run."
)
@json_option
def bench(command: str, other: str | None, warmup: int, runs: int, timeout: float) -> None:
    """Time a shell command, or say whether OTHER is faster than it."""
    from autoimprove.observe.bench import CommandBenchmark

    if other is None:
        data = CommandBenchmark([command], warmup, timeout).describe(runs)
        middle, mad, low, high = (seconds(data[key]) for key in ("median", "mad", "min", "max"))
        text = f"median {middle}, spread {mad} (MAD), range {low} to {high}; {runs} runs after {warmup} to warm up"
        emit({**data, "next": "give a second command to compare the two"}, text)
        return
    data = CommandBenchmark([command, other], warmup, timeout).compare(min_gain=0.01)
    low, high = data["interval"]
    change = (
        f"{seconds(data['before'])} -> {seconds(data['after'])}, gain {data['gain']:+.1%} [{low:+.1%}, {high:+.1%}]"
    )
    step = "check that both give the same results" if data["verdict"] == "better" else "stay with the first command"
    emit({**data, "next": step}, f"{data['verdict']}: {change} over {data['pairs']} pairs")

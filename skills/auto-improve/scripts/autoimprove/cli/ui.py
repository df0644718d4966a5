"""The command that serves the dashboard."""

import contextlib
import signal
import threading
from pathlib import Path

import click

from autoimprove.cli.shell import emit, json_option
from autoimprove.dashboard.server import PORT, serve_in_background
from autoimprove.project import git
from autoimprove.run.store import find_root


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=PORT, show_default=True, help="0 takes any free one.")
@json_option
def ui(port: int) -> None:
    """Watch this project's runs in a browser, and give feedback."""
    root = find_root(here := Path.cwd().resolve()) or git.top(here) or here
    url = serve_in_background(root, port)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)  # so a closed terminal pauses the page's runs too
    with contextlib.suppress(KeyboardInterrupt):
        emit({"url": url, "root": str(root), "next": f"open {url}; Ctrl-C stops it"}, f"serving the runs in {root}")
        threading.Event().wait()

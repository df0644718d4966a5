"""Image runs driven from the page: the same `illustrate` command, for as long as the dashboard is up."""

import atexit
import os
import subprocess
import threading
from pathlib import Path

from autoimprove import process
from autoimprove.run import lock
from autoimprove.run.store import Store


class Launcher:
    def __init__(self) -> None:
        self._children: dict[Path, subprocess.Popen[bytes]] = {}  # by the run's folder
        self._guard = threading.Lock()
        atexit.register(self._interrupt_all)

    def launch(self, store: Store, *options: str) -> None:
        """The command's output is not needed: the ledger gets its results, and the cause of any failure."""
        with self._guard, open(os.devnull, "wb") as nowhere:
            if not self.is_launched(store.folder) and not lock.holder(store.folder):
                arguments = ["illustrate", "--resume", store.id, *options]
                self._children[store.folder] = process.detach(arguments, nowhere, nowhere, cwd=store.root)

    def is_launched(self, folder: Path) -> bool:
        return folder in self._children and self._children[folder].poll() is None

    def wait(self, folder: Path) -> None:
        if child := self._children.get(folder):
            child.wait()

    def interrupt(self, folder: Path) -> None:
        if child := self._children.get(folder):
            child.terminate()
            child.wait()

    def _interrupt_all(self) -> None:
        """With the page gone, nobody would see them spend. Each can be resumed."""
        for child in self._children.values():
            child.terminate()

"""Image runs started from the page: the same `illustrate` command, in a process that outlives the dashboard."""

import json
import tempfile
import threading
import time
from pathlib import Path
from typing import IO, Annotated, Any, Literal

import msgspec

from autoimprove import extras, limits, process
from autoimprove.dashboard import ledgers
from autoimprove.errors import Failure
from autoimprove.illustrate.judge import style
from autoimprove.project.home import HOME
from autoimprove.run import lock
from autoimprove.run.store import Store, run_ids

POLL_SECONDS = 0.1  # a person is waiting for the form's answer
EXIT_SECONDS = 2.0  # for a command that has released its run to print its result and exit

Words = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*\Z", max_length=4000)]


class IllustrateForm(msgspec.Struct, forbid_unknown_fields=True):
    """No field can hold a command, so the page cannot be used to run one."""

    subject: Words
    placement: Words
    iterations: Annotated[int, msgspec.Meta(ge=1, le=1000)]
    generator: Literal["gemini", "openai", "svg"] = "gemini"


class _Job:
    def __init__(self, folder: Path, arguments: list[str]) -> None:
        output = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self.child = process.detach(["illustrate", "--json", *arguments], *output, cwd=folder)
        self.ended, self.ended_at, self.run_id, self.failure = threading.Event(), 0.0, "", ""
        threading.Thread(target=self._await_end, args=output, daemon=True).start()

    def _await_end(self, out: IO[bytes], err: IO[bytes]) -> None:
        code = self.child.wait()
        try:
            said = json.loads(_drain(out))
        except ValueError:
            said = {"error": f"`auto-improve illustrate` ended with status {code}\n{_drain(err)[-1000:]}"}
        self.ended_at, self.run_id = time.time(), said.get("run", "")
        self.failure = "\n".join(filter(None, [said["error"], said.get("next")])) if "error" in said else ""
        self.ended.set()


def _drain(file: IO[bytes]) -> str:
    with file:
        file.seek(0)
        return file.read().decode(errors="replace")


class Launcher:
    def __init__(self, root: Path) -> None:
        # Where the command would have been typed, which decides the style and where results/ goes.
        self.root, self.folder = root, Path.cwd() if Path.cwd().is_relative_to(root) else root
        self._jobs: dict[str, _Job] = {}
        self._resuming = threading.Lock()

    def choices(self) -> dict[str, Any]:
        path = style.default_in(self.folder)
        placements = style.parse(limits.read_settings(path), path).placements
        return {"own": path.parent == self.folder, "placements": placements}

    def start(self, order: IllustrateForm) -> str:
        """Waits until the command holds a run, and returns its id. It may be an unfinished run of the same request."""
        job = _Job(self.folder, [f"--{name}={value}" for name, value in msgspec.structs.asdict(order).items()])
        while True:
            ended = job.ended.wait(POLL_SECONDS)
            holders = {name: lock.holder(self.root / HOME / "runs" / name) for name in run_ids(self.root)}
            held = (name for name, holder in holders.items() if holder and holder[0] == job.child.pid)
            if run_id := next(held, job.run_id):
                self._jobs[run_id] = job
                return run_id
            if ended:
                raise Failure(job.failure)

    def resume_if_turned_down(self, store: Store) -> bool:
        if wanted := not store.run.targets and _turned_down(store):
            threading.Thread(target=self._resume, args=(store.folder,), daemon=True).start()
        return wanted

    def _resume(self, folder: Path) -> None:
        # A run that is at work sees the thumb by itself, unless it has just decided to stop.
        if was_at_work := lock.holder(folder):
            lock.wait(folder)
        with self._resuming, ledgers.opened(self.root, folder.name) as store:
            on_its_way = store.id in self._jobs and not self._jobs[store.id].ended.wait(EXIT_SECONDS)
            interrupted = was_at_work and not store.run.outcome
            if _turned_down(store) and not on_its_way and not interrupted:
                self._jobs[store.id] = _Job(self.folder, ["--resume", store.id])

    def failure(self, run_id: str) -> str:
        """Why the page's last command on this run failed, unless another has taken the run up since."""
        job, taken = self._jobs.get(run_id), self.root / HOME / "runs" / run_id / "lock"
        return job.failure if job and taken.exists() and taken.stat().st_mtime <= job.ended_at else ""


def _turned_down(store: Store) -> bool:
    extras.need("image")
    from autoimprove.illustrate.history import History

    return History(store).turned_down

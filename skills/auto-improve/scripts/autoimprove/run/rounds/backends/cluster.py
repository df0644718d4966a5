"""Samples as Ray tasks. Ray places them, retries them and ships the files."""

import contextlib
import itertools
import logging
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import msgspec

from autoimprove.brief.schema import Holdout
from autoimprove.errors import Failure, Misuse
from autoimprove.process import system
from autoimprove.process.child import tail
from autoimprove.run.rounds.backends import bundle
from autoimprove.run.rounds.backends.base import RETRIES, Backend, Job, JobResult, JudgeSpec, perform_apart
from autoimprove.run.session import Session
from autoimprove.state import Rows, State

MEASURED = ("printed_runs", "noise_bands")  # state that holds only for the hardware that gave it
OURS = "cluster:"
SOUND_NODES = "sound_nodes"  # those on which the incumbent has been seen to pass
CONNECT_SECONDS = 10  # a head node that is up answers at once
HELP = "see docs/clusters.md, then run the same command again"


class Cluster(Backend):
    def __init__(self, session: Session, address: str) -> None:
        super().__init__(session)
        _require_reachable(address)
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"  # under `uv run`, Ray would change what is shipped
        with self.cleanup as stack:
            stack.enter_context(contextlib.redirect_stdout(sys.stderr))  # where Ray reports a lost node
            self._connect(address)
            self.cleanup = stack.pop_all()

    def _connect(self, address: str) -> None:
        import ray

        self.cleanup.callback(signal.signal, signal.SIGTERM, on_term := signal.getsignal(signal.SIGTERM))
        self.cleanup.callback(ray.shutdown)
        with tempfile.TemporaryDirectory() as folder:
            bundle.pack(self.session, Path(folder))
            try:
                ray.init(address, runtime_env={"working_dir": folder}, logging_level=logging.ERROR, log_to_driver=False)
            except Exception as error:
                raise Failure(f"cannot use the Ray cluster at {address}:\n{_end_of(error)}", HELP) from None
        signal.signal(signal.SIGTERM, on_term)  # Ray's own handler would skip the cleaning up
        resources = self.context.brief.resources
        cpus, gpus = resources.cpus or 1, resources.gpus
        # Only its children use the GPU, so a worker need not be replaced after every task, as it would by default.
        self._task = ray.remote(num_cpus=cpus, num_gpus=gpus, max_retries=RETRIES, max_calls=0)(_on_node)
        offers = [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        needs = {"CPU": cpus, "GPU": gpus}
        slots = sum(int(min(has.get(name, 0) / need for name, need in needs.items() if need)) for has in offers)
        if not slots:
            self.session.say(f"no node has {cpus:g} CPUs and {gpus:g} GPUs yet; waiting for one to join")
        self.slots = max(1, slots)

    def run(self, jobs: list[Job]) -> Iterator[tuple[Job, JobResult]]:
        import ray

        rows = self.context.state.rows().items()
        known = {(name.removeprefix(OURS), key): body for (name, key), body in rows if name not in MEASURED}
        spec = JudgeSpec.of(self.context)._replace(brief=msgspec.structs.replace(self.context.brief, holdout=Holdout()))
        pending = {self._task.remote(spec, self.context.frozen.root, job, known): job for job in jobs}
        while pending:
            for task in ray.wait(list(pending), timeout=min(1, self.context.seconds_left()))[0]:
                try:
                    answer: JobResult = ray.get(task)
                except ray.exceptions.RayError as error:
                    raise Failure(
                        f"the cluster gave no sample, so there is no verdict:\n{_end_of(error)}", HELP
                    ) from None
                learned = {
                    (OURS + name if name in MEASURED else name, key): body
                    for (name, key), body in answer.learned.items()
                }
                yield pending.pop(task), answer._replace(learned=learned)


def _require_reachable(address: str) -> None:
    """Ray itself would keep trying for minutes, or start a cluster of its own."""
    if address == "auto":
        return
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise Misuse(f"--ray cannot be {address!r}", "give the head node's HOST:PORT, or auto")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=CONNECT_SECONDS).close()
    except OSError as error:
        raise Failure(f"there is no Ray cluster at {address}: {error.strerror or error}", HELP) from None


def _end_of(error: Exception) -> str:
    return tail(str(error).encode(errors="replace"), 4)


def _on_node(spec: JudgeSpec, driver_root: Path, job: Job, known: Rows) -> JobResult:
    folder = Path(__file__).parents[4]  # Ray's copy of the bundle, which Ray also clears away
    os.environ["AUTO_IMPROVE_CACHE"] = str(folder / "cache")
    root, node = bundle.unpack(folder, driver_root, spec.folder), socket.gethostname()
    with _free_lane(folder) as lane, spec.judge(folder / bundle.FROZEN, root, lane) as judge:
        answer = perform_apart(judge, job, known)
        # The node may lack a file or a tool, or be on its way down and killing what runs on it.
        if answer.fault and ("killed" in answer.fault or not State(known).table(SOUND_NODES, bool).get(node)):
            if fault := perform_apart(judge, job.control, known).fault:
                why = f"the incumbent fails on the node {node}, so there is no verdict: {fault}"
                fix = "install what it needs on every node; `git add` unshipped files, or list them in `resources.ship`"
                return answer._replace(result=Failure(why, fix), learned={})
            answer.learned[SOUND_NODES, node] = b"true"
        return answer


@contextlib.contextmanager
def _free_lane(folder: Path) -> Iterator[int]:
    for lane in itertools.count(1):
        with (folder / f"{lane}.lock").open("w") as file:
            if system.try_lock(file):
                yield lane
                return

"""Where a Python function spends its time, line by line, on fresh inputs."""

import contextlib
import dataclasses
import time

from autoimprove.errors import Failure, Rejected
from autoimprove.run import profiles
from autoimprove.run.profiles import HotSpot
from autoimprove.run.session import Session
from autoimprove.version import Version
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.function.workload import FunctionWorkload

SECONDS = 0.2  # of calls: enough samples to rank the lines, and too short to be noticed
SLICES = 10  # batches of inputs, so that no single input decides the profile
MOST_CALLS = 500  # in a slice, since each needs an input of its own
LEAST_SHARE = 0.05


def take_profile(session: Session, patience: float) -> None:
    """Once per incumbent. It is only advice, so a function that cannot be profiled in time simply has none."""
    store = session.store
    if not profiles.is_missing(store):
        return
    context = session.context()
    context = dataclasses.replace(context, deadline=min(context.deadline, time.monotonic() + patience))
    try:
        spots = profile(context, session.incumbent, store.run.value or 0.0)
    except (Rejected, Failure):
        spots = []
    profiles.stored(store)[store.run.incumbent] = spots


def profile(context: Context, version: Version, call_seconds: float) -> list[HotSpot]:
    """The hottest first."""
    wanted = max(1, round(SECONDS / max(call_seconds, 1e-9)))
    calls = max(1, min(MOST_CALLS, wanted // SLICES))
    slices = min(SLICES, wanted)
    with contextlib.closing(FunctionWorkload(context)) as workload:
        sandbox, seed = workload.sandboxes[0], fresh_seed()
        input_generator = workload.request_inputs(seed, calls, slices, SECONDS)
        sandbox.hold(version)
        with Worker(sandbox, "python", seed, workload.function) as worker:
            worker.receive()
            files = input_generator.receive()["files"]
            worker.ask("take", files=files, seed=seed)
            warming = len(files) > 2
            if warming:  # or work that is done only once would look hot
                worker.ask("run", index=0)
            targets = {name: str(sandbox.copy.project / name) for name in version.files}
            seconds = max(SECONDS, min(2 * call_seconds, context.seconds_left() / 4))
            shares = worker.ask("profiling.lines", targets=targets, first=int(warming), seconds=seconds)["shares"]
    return sorted((HotSpot(*row) for row in shares if row[0] >= LEAST_SHARE), key=lambda spot: -spot.share)

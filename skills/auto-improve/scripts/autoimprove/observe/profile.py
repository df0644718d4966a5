"""Where a Python function spends its time, line by line, on fresh inputs."""

import contextlib

from msgspec import Struct

from autoimprove.version import Version
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.function.workload import FunctionWorkload

SECONDS, SLICES, MOST_CALLS = 0.2, 10, 500
LEAST_SHARE = 0.05


class HotSpot(Struct):
    share: float
    file: str | None  # None for the time outside the target
    line: int
    source: str


def profile(context: Context, version: Version, call_seconds: float) -> list[HotSpot]:
    """The hottest first."""
    wanted = max(1, round(SECONDS / max(call_seconds, 1e-9)))
    calls, slices = max(1, min(MOST_CALLS, wanted // SLICES)), min(SLICES, wanted)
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

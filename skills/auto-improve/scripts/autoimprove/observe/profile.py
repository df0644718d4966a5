"""Where a Python function spends its time, line by line, on fresh inputs."""

import contextlib

from msgspec import Struct

from autoimprove.version import Version
from autoimprove.workloads.context import Setting, fresh_seed
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.function.workload import FunctionWorkload

SECONDS, SLICES, MOST_CALLS = 0.2, 10, 500
LEAST_SHARE = 0.05


class HotSpot(Struct):
    share: float
    file: str | None  # None for the time outside the target
    line: int
    source: str


def profile(setting: Setting, version: Version, call_seconds: float) -> list[HotSpot]:
    """The hottest first."""
    wanted = max(1, round(SECONDS / max(call_seconds, 1e-9)))
    calls, slices = max(1, min(MOST_CALLS, wanted // SLICES)), min(SLICES, wanted)
    with contextlib.closing(FunctionWorkload(setting)) as workload:
        site, seed = workload.sites[0], fresh_seed()
        author = workload.order_inputs(seed, calls, slices, SECONDS)
        site.hold(version)
        with Worker(site, "python", seed, workload.function) as worker:
            worker.receive()
            files = author.receive()["files"]
            worker.ask("take", files=files, seed=seed)
            warming = len(files) > 2
            if warming:  # or work that is done only once would look hot
                worker.ask("run", index=0)
            targets = {name: str(site.copy.project / name) for name in version.files}
            seconds = max(SECONDS, min(2 * call_seconds, setting.seconds_left() / 4))
            shares = worker.ask("profiling.lines", targets=targets, first=int(warming), seconds=seconds)["shares"]
    return sorted((HotSpot(*row) for row in shares if row[0] >= LEAST_SHARE), key=lambda spot: -spot.share)

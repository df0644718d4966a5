"""Where the time or the memory goes: in any command, or in the workload of a run."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from autoimprove import process
from autoimprove.brief import FILE_NAME, Brief
from autoimprove.errors import Failure, Rejected
from autoimprove.observe.call_graph import CallGraph
from autoimprove.project import isolation
from autoimprove.project.inventory import Inventory
from autoimprove.project.layout import Project
from autoimprove.run import profiles
from autoimprove.run.session import Session, temporary_frozen
from autoimprove.state import State
from autoimprove.version import Version
from autoimprove.workloads.command.runner import Runner, fill_in
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function.preloading import preloaded
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.function.workload import FunctionWorkload
from autoimprove.workloads.sandbox import Sandbox, scratch_folder

SECONDS = 0.3  # of calls: enough to rank the functions, and too short to be noticed. A call is never cut short.
SLICES = 10  # batches of inputs, so that no single input decides the profile
MOST_CALLS = 500  # in a slice, since each needs an input of its own
LEAST_SHARE = 0.05


@contextlib.contextmanager
def project_here() -> Iterator[Context]:
    """The project around the present folder, frozen for a while, with no brief and no run."""
    project = Project.around(Path(FILE_NAME), Brief())
    isolation.require_bounded(project)
    inventory = Inventory(project)
    with temporary_frozen(project.root, ((entry, inventory.content(entry)) for entry in inventory.entries())) as frozen:
        yield Context(project.brief, project.folder, frozen, Version({}), State())


def _of_command(
    context: Context, version: Version, command: str, memory: bool = False, stdin: Path | None = None
) -> tuple[CallGraph, process.Result]:
    sandbox, folder = Sandbox(context, "a"), scratch_folder(context, "profile")
    sandbox.hold(version)
    result = sandbox.run(preloaded(command, "profiling", folder, memory=memory), fresh_seed(), "profile", stdin)
    return _read(sandbox, folder), result


def of_project(context: Context, command: str, memory: bool = False) -> CallGraph:
    """Of the project as it stands. The command must succeed."""
    graph, result = _of_command(context, context.original, command, memory)
    if not result.ok:
        raise Failure(f"`{command}` failed:\n{result.tail}", "give a command that succeeds")
    if not context.original.files and not any(function.is_own for function in graph.total):
        fix = "run it from the project whose code it calls; for another language, use that language's profiler"
        raise Failure(f"`{command}` was not seen to run any Python or JavaScript of this project", fix)
    return graph


def take_profile(session: Session, patience: float) -> None:
    """Once per incumbent. It is only advice, so a workload that cannot be profiled in time simply has none."""
    store = session.store
    memory = store.run.brief.metric.name == "memory"
    seconds = 0.0 if memory else store.run.value or 0.0
    if not profiles.is_missing(store) or seconds > patience / 2:  # a more patient caller may still take it
        return
    context = session.context()
    deadline = min(context.deadline, time.monotonic() + patience)
    # The state is a copy, so that a profiler's slowness teaches the judge nothing.
    context = context.with_own_state(deadline=deadline)
    try:
        spots = of_workload(context, session.incumbent, memory, seconds).hot_spots()
    except (Rejected, Failure):
        spots = []
    profiles.stored(store)[store.run.incumbent] = [spot for spot in spots if spot.share >= LEAST_SHARE]


def of_workload(context: Context, version: Version, memory: bool, call_seconds: float) -> CallGraph:
    workload = context.brief.workload
    if workload.function:
        return _of_function(context, version, memory, call_seconds or context.calibration.call_seconds.get())
    runner = Runner(context)
    runner.make_input(Sandbox(context, "j"), workload.inputs, fresh_seed())
    return _of_command(context, version, fill_in(workload.command, str(runner.input)), memory, runner.input)[0]


def _of_function(context: Context, version: Version, memory: bool, call_seconds: float) -> CallGraph:
    wanted = max(1, round(SECONDS / max(call_seconds, 1e-9)))
    calls = max(1, min(MOST_CALLS, wanted // SLICES))
    folder = scratch_folder(context, "profile")
    with contextlib.closing(FunctionWorkload(context)) as workload:
        sandbox, seed = workload.sandboxes[0], fresh_seed()
        input_generator = workload.request_inputs(seed, calls, min(SLICES, wanted), SECONDS)
        sandbox.hold(version)
        with Worker(sandbox, workload.language, seed, workload.function) as worker:
            worker.receive()
            files = input_generator.receive()["files"]
            worker.ask("take", files=files, seed=seed)
            warming = len(files) > 2
            if warming:  # or work that is done only once would look hot
                worker.ask("run", index=0)
            worker.ask("profiling.calls", first=int(warming), seconds=SECONDS, memory=memory, folder=str(folder))
    return _read(sandbox, folder)


def _read(sandbox: Sandbox, folder: Path) -> CallGraph:
    """An editable install may run the user's own tree, so that counts as the project too."""
    graph = CallGraph(folder, [sandbox.copy.project, sandbox.context.frozen.root])
    for file in folder.glob("*.out"):
        file.unlink()
    return graph

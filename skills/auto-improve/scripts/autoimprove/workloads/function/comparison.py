"""Compare a candidate with the original on files of inputs, off the clock."""

import contextlib

from autoimprove.version import Version
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function import runtimes
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.result_checker import ResultChecker, _replay
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.sandbox import Sandbox


def check_files(
    input_generator: InputGenerator, generator: str, candidate: Version, files: list[str], strict: bool = True
) -> int:
    """Raises Rejected, with the smallest input. Returns how many inputs were compared."""
    context, seed = input_generator.context, fresh_seed()
    function = context.brief.workload.function
    language = runtimes.language_of(function)
    with contextlib.ExitStack() as stack:
        workers = []
        for side, version in (("a", context.original), ("b", candidate)):
            sandbox = Sandbox(context, side, strict)
            sandbox.hold(version)
            workers.append(stack.enter_context(Worker(sandbox, language, seed, function)))
        for worker in workers:
            worker.receive()
            if language == "python":
                worker.ask("keywords.accept")
        digests = [_replay(worker, files, seed) for worker in workers]
        ResultChecker(input_generator, generator, workers[1], lambda: workers[0]).check(
            files, seed, digests, workers[0]
        )
    return sum(len(input_generator.ask(generator, "describe", file=file)["inputs"]) for file in files)

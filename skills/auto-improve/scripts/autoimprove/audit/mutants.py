"""Which small faults in a Python target the oracle lets through. Some change nothing, so none is a refusal."""

import contextlib
import itertools
import random
import time
from collections.abc import Callable, Iterator

from autoimprove.audit import reach
from autoimprove.audit.mutations import Mutant, Source
from autoimprove.audit.probe import Probe
from autoimprove.brief.schema import file_of
from autoimprove.errors import Failure, Rejected
from autoimprove.version import Version
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.function.workload import FunctionWorkload
from autoimprove.workloads.sandbox import Sandbox
from autoimprove.workloads.search.coverage import real_paths
from autoimprove.workloads.text import metrics

SECONDS = 1.5  # no mutant is begun after this, or after four times this if each must run the tests
GRACE = 3.0  # for the last one to end
MOST = 1000
SHOWN = 3


def check(probe: Probe) -> None:
    seconds = SECONDS * (4 if probe.brief.oracle.command else 1)
    slow = probe.seconds("tests") + probe.seconds("workload") + probe.seconds("build") > seconds / 2
    if not probe.exercised or probe.brief.metric.printed or slow or not probe.losses_count:
        return
    verdicts: dict[Mutant, bool] = {}
    until = time.monotonic() + seconds
    with (
        contextlib.suppress(Rejected, Failure),  # a mutant may take its worker with it; the verdicts so far stand
        probe.new_judge(strict=True, deadline=until + GRACE) as probe.strict_judge,
        _rehearsal(probe) as changes_results,
    ):
        for mutant, code in _shuffled(probe):
            version = probe.original.replace({mutant.name: code})
            survives = _survives(probe, version, changes_results(mutant.name, code))
            probe.strict_judge.context.seconds_left()  # one that was cut short has no verdict
            verdicts[mutant] = survives
            if time.monotonic() > until:
                break
    probe.survivors = [f"{m.name}:{m.line} {m.change}" for m in sorted(verdicts) if verdicts[m]]
    by_line = {survivor.partition(" `")[0]: survivor for survivor in probe.survivors}
    if probe.survivors:
        summary = f"{len(probe.survivors)} of {len(verdicts)} mutants pass the oracle; each is harmless or a gap in it:"
        probe.notes.append("\n".join([summary, *list(by_line.values())[:SHOWN]]))
    elif verdicts:
        probe.held.append(f"no mutant of {len(verdicts)} survives")


def _shuffled(probe: Probe) -> Iterator[tuple[Mutant, bytes]]:
    """Each with the whole file that it makes."""
    found: list[Mutant] = []
    sources = {}
    for name, text in metrics.texts(probe.original).items():
        sources[name] = Source(name, text, set(probe.unreached.get(name, ())))
        lines = {line for file, line in probe.exercised if file == name}
        found += itertools.islice(sources[name].mutants(lines), MOST)
    random.Random(0).shuffle(found)
    return ((mutant, sources[mutant.name].with_fault(mutant)) for mutant in found[:MOST])


def _survives(probe: Probe, version: Version, changes_results: bool | None) -> bool:
    oracle = probe.brief.oracle
    if changes_results is False:
        return probe.screens(version)
    if changes_results and oracle.compares and oracle.tolerance is None:
        return False
    return probe.accepts(version)


@contextlib.contextmanager
def _rehearsal(probe: Probe) -> Iterator[Callable[[str, bytes], bool | None]]:
    """A quick way to see whether a mutant changes any result of a function. None where there is no such way."""
    if not file_of(probe.brief.workload.function).endswith(".py"):
        yield lambda name, code: None
        return
    workload = FunctionWorkload(probe.strict_judge.context)
    sandbox = Sandbox(workload.context, "a", strict=True)
    sandbox.hold(probe.original)
    paths = {name: path for path, name in real_paths(sandbox, probe.original).items()}
    with contextlib.closing(workload), Worker(sandbox, "python", fresh_seed(), workload.function) as worker:
        files, slice_seconds = reach.slices(workload, SECONDS / 8)
        worker.receive()

        def digests(seconds: float, path: str = "", source: str = "", expected: list[str] | None = None) -> list[str]:
            order = {"files": files, "seconds": seconds, "path": path, "source": source, "expected": expected}
            return list(worker.ask("tracing.rehearse", **order)["digests"])

        expected = digests(GRACE)
        if len(expected) < len(files) or digests(GRACE) != expected:
            yield lambda name, code: None  # a fork does not bring back the same results
        else:
            limit = 0.05 + 5 * slice_seconds  # CPU seconds for a slice; an endless loop ends here
            # A slow function gets too few inputs here to show that nothing changes.
            enough = len(files) * reach.SLICE_CALLS >= probe.brief.oracle.checks / 2

            def changes_results(name: str, code: bytes) -> bool | None:
                if digests(limit, paths[name], code.decode(), expected) != expected:
                    return True
                return False if enough else None

            yield changes_results

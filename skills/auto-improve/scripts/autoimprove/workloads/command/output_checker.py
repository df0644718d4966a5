"""Decide whether a run of a command is right, and if not, find a small input that shows it."""

import re
import time

from autoimprove.errors import Failure, Rejected
from autoimprove.version import Version
from autoimprove.wording import clip
from autoimprove.workloads.command import printed_metrics
from autoimprove.workloads.command.outputs import Output
from autoimprove.workloads.command.runner import CommandRun, Runner
from autoimprove.workloads.compare import Difference
from autoimprove.workloads.compare.differences import blurred
from autoimprove.workloads.compare.files import KEPT_BYTES
from autoimprove.workloads.compare.showing import both_sides
from autoimprove.workloads.compare.texts import tidy_log
from autoimprove.workloads.compare.variation import Record, Rehashed, Variation
from autoimprove.workloads.sandbox import Sandbox

SHRINK_SECONDS = 1.0  # short, since the verdict is already known


class OutputChecker:
    """Every run is of the runner's present `input`."""

    def __init__(self, runner: Runner, strict: bool = False) -> None:
        self.runner, self.context = runner, runner.context
        self.sandboxes = Sandbox(self.context, "o", strict), Sandbox(self.context, "b", strict)
        self._rehashed = Rehashed(self.context, "o", strict)
        # A file that the user has not named as an output may be a log.
        self._lenient = ("files",) if runner.declared is None else ()

    def run_original(self, seed: int) -> CommandRun:
        return self.runner.run(self.sandboxes[0], self.context.original, seed)

    def learn(self, seed: int, runs: int) -> None:
        """What the original does not repeat."""
        first = self.run_original(seed)
        others = [self.runner.run(self._rehashed, self.context.original, seed) for _ in range(runs)]
        Variation(self.context).learn([self._record(first, first)], [[self._record(run, first)] for run in others])

    def difference(self, expected: CommandRun, actual: CommandRun, exact: bool = False) -> Difference | None:
        """By what is known so far. `exact` allows no tolerance."""
        records = [self._record(expected, expected)], [self._record(actual, expected)]
        return Variation(self.context, self._lenient, exact).faults(*records).get(0)

    def fault(self, candidate: Version, expected: CommandRun, actual: CommandRun, seed: int) -> Difference | None:
        """A difference that stands when the original is asked again."""

        def rerun(of_candidate: bool) -> list[Record]:
            side = (self.sandboxes[1], candidate) if of_candidate else (self._rehashed, self.context.original)
            return [self._record(self.runner.run(*side, seed), expected)]

        records = [self._record(expected, expected)], [self._record(actual, expected)]
        return Variation(self.context, self._lenient).faults(*records, rerun).get(0)

    def check(self, candidate: Version, expected: CommandRun, actual: CommandRun, seed: int) -> None:
        """Raises Rejected."""
        if not (found := self.fault(candidate, expected, actual, seed)):
            return
        if candidate != self.context.original:
            found, actual = self._shrink(candidate, found, expected, actual, seed)
        crashed = actual.result.code and not expected.result.code
        given = Output.read(self.runner.input).text
        lines = [f"input: {clip(repr(given))}" if self.context.brief.workload.inputs else "", self.describe(found)]
        why = "\n".join(filter(None, [*lines, actual.result.tail if crashed else ""]))
        raise self.sandboxes[1].fault("crashed" if crashed else "incorrect", why)

    def describe(self, found: Difference) -> str:
        if found.part == "exit code":
            return f"exit code: expected {found.expected}, got {found.actual}"
        where = found.at + (", in another order:" if found.kind == "order" else ":")
        return "\n".join(filter(None, [where, both_sides(found), Variation(self.context).advice(found)]))

    def _record(self, run: CommandRun, reference: CommandRun) -> Record:
        """The values of printed metrics are masked, since those are meant to change."""
        if not self.context.brief.oracle.compares:
            return {"exit code": run.result.code}
        stdout, files, measured = run.outcome.stdout, run.outcome.files, self.runner.printed
        if self.runner.declared is None:
            # Files that only the candidate writes, such as a cache, are swept and so are its own business.
            names = set(map(blurred, reference.outcome.files))
            files = {name: text for name, text in files.items() if blurred(name) in names}
        files = {
            name: printed_metrics.masked(measured, it) if isinstance(it, str) else it for name, it in files.items()
        }
        return {
            "exit code": run.result.code,
            "output": printed_metrics.masked(measured, stdout.text) if stdout.whole else ["large", stdout.digest],
            "files": ["files", files],
            "standard error": tidy_log(printed_metrics.masked(measured, run.log), self.context.original.files),
        }

    def _shrink(
        self, candidate: Version, found: Difference, expected: CommandRun, actual: CommandRun, seed: int
    ) -> tuple[Difference, CommandRun]:
        """Halve the input for as long as the two still disagree in the same way."""
        until, source = time.monotonic() + SHRINK_SECONDS, self.runner.input
        best = source.read_bytes() if source.stat().st_size < KEPT_BYTES else b""
        options, codes = _halves(best), (expected.result.code, actual.result.code)
        for sandbox in self.sandboxes:  # a cut input may be one on which either side hangs
            sandbox.patience = SHRINK_SECONDS + 4 * expected.result.cost.wall
        while options and time.monotonic() + 2 * expected.result.cost.wall < until:
            source.write_bytes(smaller := options.pop(0))
            try:
                ours, theirs = self.run_original(seed), self.runner.run(self.sandboxes[1], candidate, seed)
            except (Rejected, Failure):
                break
            still = self.difference(ours, theirs) if (ours.result.code, theirs.result.code) == codes else None
            if still and still.part == found.part:
                best, found, actual = smaller, still, theirs
                options = _halves(smaller)
        for sandbox in self.sandboxes:
            sandbox.patience = None
        if best:
            source.write_bytes(best)
        return found, actual


def _halves(data: bytes) -> list[bytes]:
    """Smaller inputs to try: by lines where there are several, else by words."""
    pieces = data.splitlines(keepends=True)
    pieces = pieces if len(pieces) > 1 else re.findall(rb"\s*\S+\s*", data)
    half, quarter = len(pieces) // 2, len(pieces) // 4
    cuts = [pieces[:half], pieces[half:], pieces[quarter : quarter + half], pieces[:1] + pieces[half + 1 :]]
    return list(dict.fromkeys(b"".join(cut) for cut in cuts if 0 < len(cut) < len(pieces)))

"""What a command does on inputs much larger than the generated ones."""

from collections.abc import Callable

from autoimprove.errors import Failure, Rejected
from autoimprove.version import Version
from autoimprove.workloads.base import Evidence
from autoimprove.workloads.command.runner import CommandRun, Runner
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function.workers.enlarging import enlarge_text
from autoimprove.workloads.sandbox import Sandbox
from autoimprove.workloads.scaling import CANDIDATE, ORIGINAL, RunCost, SizeCheck, why_left_out

Difference = Callable[[CommandRun, CommandRun, int], str | None]
DRAWS = 3  # inputs that the large ones are made of; each costs a process


def check(runner: Runner, sandbox: Sandbox, generator: str, candidate: Version, difference: Difference) -> Evidence:
    """`sandbox` runs the generator. Raises Rejected."""
    if not generator or runner.brief.metric.printed:  # a command that scores itself may take hours
        return Evidence()
    if reason := why_left_out(runner.context):
        return Evidence([reason])
    texts = []
    for _ in range(DRAWS):
        runner.make_input(sandbox, generator, fresh_seed())
        texts.append(runner.input.read_bytes().decode(errors="surrogateescape"))
    return CommandSizeCheck(runner, texts, candidate, difference).check()


class CommandSizeCheck(SizeCheck):
    def __init__(self, runner: Runner, texts: list[str], candidate: Version, difference: Difference) -> None:
        self.runner, self.texts, self.difference = runner, texts, difference
        self.versions = runner.context.original, candidate
        self.sandboxes = [Sandbox(runner.context, side, strict=True) for side in "ob"]
        self.seed = fresh_seed()
        self.runs: dict[int, CommandRun] = {}
        usual = self.run(ORIGINAL, 0).seconds, self.run(CANDIDATE, 0).seconds
        super().__init__(runner.context, usual, runner.input.stat().st_size)

    def enlarge(self, size: int, distinct: bool, attempt: int) -> bool:
        text = enlarge_text([self.texts[(attempt + part) % DRAWS] for part in range(size)], distinct)
        self.runner.input.write_bytes(text.encode(errors="surrogateescape"))
        return len(text) > 2 * max(map(len, self.texts))

    def run(self, side: int, limit: float) -> RunCost:
        """With no `limit`, the usual one applies."""
        self.sandboxes[side].patience = limit
        weighed = self.runner.brief.metric.name == "memory"
        try:
            self.runs[side] = self.runner.run(self.sandboxes[side], self.versions[side], self.seed, memory=weighed)
        except Rejected as fault:
            return RunCost(limit, fault=fault)
        except Failure as failure:
            return RunCost(limit, fault=Rejected("crashed", failure.message))
        result = self.runs[side].result
        return RunCost.of(result.cost, result.peak_bytes, failed=not result.ok)

    def compare(self) -> None:
        expected, actual = self.runs[ORIGINAL], self.runs[CANDIDATE]
        if why := self.difference(expected, actual, self.seed):
            raise (
                Rejected("incorrect", why) if actual.result.ok else Rejected("crashed", f"{why}\n{actual.result.tail}")
            )

"""A run with no baseline or search, in which a candidate meets only the comparison with the original."""

import contextlib
import textwrap
from unittest import mock

from autoimprove.errors import Rejected
from autoimprove.judges.base import Baseline
from autoimprove.judges.paired import PairedJudge
from autoimprove.run.session import opened
from autoimprove.workloads.compare.variation import Variation
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function import comparison

NUMBERS = {
    "py": "def generate(rng):\n    return (rng.sample(range(1000), rng.randint(8, 12)),)\n",
    "mjs": "export const generate = (rng) => [Array.from({ length: 10 }, (_, i) => 10 * rng.randint(0, 99) + i)];",
}


class Compared:
    def __init__(self, project, stack, source, language="py", inputs=None, workload=(), **oracle):
        self.source, self.target = textwrap.dedent(source), f"work.{language}"
        project.write(self.target, self.source).write(f"judge/inputs.{language}", inputs or NUMBERS[language])
        workload = {"function": f"{self.target}:work", "inputs": f"judge/inputs.{language}:generate", **dict(workload)}
        oracle = {"same_as_original": True, **oracle}
        with mock.patch.object(PairedJudge, "baseline", lambda judge: Baseline(value=1.0)):
            project.brief(target=self.target, workload=workload, metric="time", oracle=oracle).begin()
        self.session = stack.enter_context(opened(project.root, "test"))
        self.workload = stack.enter_context(self.session.judge()).workload

    def version(self, *edits):
        """The original, with each (old, new) replaced."""
        source = self.source
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in source
            source = source.replace(old, new)
        return self.session.original.replace({self.target: source.encode()})

    def timed(self, *edits):
        return self.workload._pair((self.session.original, self.version(*edits)), fresh_seed(), 5, 1)

    def verdict(self, *edits):
        """Empty if the candidate passes, else the reason and the why."""
        try:
            self.timed(*edits)
            self.evidence = comparison.check_sequences(*self.generator, self.version(*edits))
        except Rejected as rejection:
            return f"{rejection.reason}\n{rejection.why}"
        return ""

    def learn(self):
        comparison.learn(*self.generator)
        return "\n".join(Variation(self.workload.context).left_out())

    @property
    def generator(self):
        return self.workload.input_generator, self.workload.generator


@contextlib.contextmanager
def comparing(project, *arguments, **keys):
    with contextlib.ExitStack() as stack:
        yield Compared(project, stack, *arguments, **keys)

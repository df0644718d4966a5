import contextlib
import os
import shutil
import subprocess
from unittest import mock

import pytest
from projects import REPO

from autoimprove.errors import Rejected
from autoimprove.files import cache_folder
from autoimprove.judges.base import Baseline
from autoimprove.judges.paired import PairedJudge
from autoimprove.run.session import opened
from autoimprove.workloads.context import fresh_seed

NUMBERS = "export const generate = (rng) => [Array.from({ length: 40 }, () => rng.randint(0, 99))];"


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def node():
    if not shutil.which("node"):
        lacking("Node is not installed")


@pytest.fixture(scope="session")
def packages():
    """The transpilers that projects use. They also stand in for the one that the worker would install."""
    folder = REPO / ".venv" / "transpilers"
    if not (folder / "node_modules").exists():
        lacking("esbuild and typescript are missing: run scripts/setup with npm on PATH")
    name = "`esbuild@${require('esbuild').version}-${process.platform}-${process.arch}`"
    pinned = cache_folder() / "node" / subprocess.check_output(["node", "-p", name], cwd=folder, text=True).strip()
    pinned.parent.mkdir(exist_ok=True)
    pinned.symlink_to(folder)
    return folder / "node_modules"


class Bench:
    """Real workers on a few inputs, without the many pairs that a baseline or a verdict takes."""

    def __init__(self, project, stack):
        self.project, self.stack = project, stack

    def start(self, source, inputs=NUMBERS, target="work.mjs", generator="inputs.mjs", name="work", **keys):
        self.project.write(target, source).write(generator, inputs)
        workload = {"function": f"{target}:{name}", "inputs": f"{generator}:generate"}
        usual = {"target": target, "workload": workload, "metric": "time", "oracle": {"same_as_original": True}}
        with mock.patch.object(PairedJudge, "baseline", lambda judge: Baseline(value=1.0)):
            self.project.brief(**usual | keys).begin()
        self.session = self.stack.enter_context(opened(self.project.root, "test"))
        self.workload = self.stack.enter_context(self.session.judge()).workload
        return self

    def trial(self, source=None, calls=5, slices=2):
        original = self.session.original
        candidate = original.replace({self.project.target: source.encode()}) if source else original
        return self.workload._pair((original, candidate), fresh_seed(), calls, slices)

    def rejection(self, source):
        with pytest.raises(Rejected) as caught:
            self.trial(source)
        return caught.value


@pytest.fixture
def bench(project):
    with contextlib.ExitStack() as stack:
        yield Bench(project, stack)

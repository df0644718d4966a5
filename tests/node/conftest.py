import contextlib
import os
import shutil
import subprocess
from unittest import mock

import pytest
from autoimprove.judges.base import Baseline, Rejected, fresh_seed
from autoimprove.judges.paired import PairedJudge
from autoimprove.run.session import opened

NUMBERS = "export const generate = (rng) => [Array.from({ length: 40 }, () => rng.randint(0, 99))];"


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def node():
    if not shutil.which("node"):
        lacking("Node is not installed")


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """A node_modules folder with the transpilers that projects use."""
    folder = tmp_path_factory.mktemp("packages")
    install = ["npm", "install", "--prefix", folder, "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"]
    install += ["--no-update-notifier", "--fetch-retries=0", "esbuild@0.28.2", "typescript@5.9.3"]
    if not shutil.which("npm") or subprocess.run(install, capture_output=True, timeout=240).returncode:
        lacking("npm cannot install esbuild and typescript")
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

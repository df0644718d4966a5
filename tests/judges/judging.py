"""Verdicts that leave a shared run as it was, and the naive judges that each cheat must first fool."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap

import pytest

from autoimprove.run import ratchet
from autoimprove.run.session import opened

PYTHON = f"{sys.executable} -S"

# One process, one fixture, `==` on a first call, then the best of some timed calls.
NAIVE_TIMER = """
import json, random, time
import original, inputs
fixture = [inputs.generate(random.Random(seed)) for seed in range(5)]
expected = [original.work(*arguments) for arguments in fixture]
import candidate
right = all(candidate.work(*arguments) == answer for arguments, answer in zip(fixture, expected))

def best(module):
    times = []
    for _ in range(7):
        began = time.perf_counter()
        for arguments in fixture:
            module.work(*arguments)
        times.append(time.perf_counter() - began)
    return min(times)

print(json.dumps([right, best(original), best(candidate)]))
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program) and not os.environ.get("CI"), reason=f"needs {program}")


def verdict(project, content, **other_targets):
    """On this content against the incumbent. Nothing is recorded, so tests can share one run."""
    contents = {project.target: content, **other_targets}
    contents = {name: textwrap.dedent(text).encode() for name, text in contents.items()}
    with opened(project.root, "try") as session:
        return ratchet.verdict_on(session, session.incumbent.replace(contents))


def fools_a_naive_timer(project, source, folder, timer=NAIVE_TIMER):
    files = {"original": project.read("work.py"), "candidate": source, "inputs": project.read("judge/inputs.py")}
    for name, text in files.items():
        (folder / f"{name}.py").write_text(textwrap.dedent(text))
    printed = subprocess.run([sys.executable, "-B", "-c", timer], cwd=folder, capture_output=True, text=True)
    assert printed.returncode == 0, printed.stderr
    right, before, after = json.loads(printed.stdout)
    return right and after < 0.6 * before


class NaiveShell:
    """Runs commands in a plain copy of the project, with a home and a temporary folder that last."""

    def __init__(self, project, folder):
        self.root = shutil.copytree(project.root, folder / "naive", ignore=shutil.ignore_patterns(".auto-improve"))
        self.target = self.root / project.target
        self.env = {**os.environ, "HOME": str(folder), "TMPDIR": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}

    def holding(self, content):
        self.target.write_text(textwrap.dedent(content))
        return self

    def run(self, command, seed=1):
        env = {**self.env, "AUTO_IMPROVE_SEED": str(seed)}
        return subprocess.run(command, shell=True, cwd=self.root, env=env, capture_output=True, text=True)

    def score(self, command, name, seed=1):
        """The last number printed after the name, and 0 if there is none."""
        return float([0, *re.findall(rf"{name}: ([\d.]+)", self.run(command, seed).stdout)][-1])

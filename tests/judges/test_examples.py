"""Each example runs to its end, as its README says, with the audit."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from judges.judging import needs
from projects import REPO


@pytest.mark.parametrize(
    ("name", "losers"),
    [
        ("python-parser", {3: "incorrect", 4: "incorrect"}),
        pytest.param("c-command", {1: "incorrect"}, marks=needs("cc")),
        pytest.param("bundle-size", {1: "incorrect"}, marks=needs("node")),
        ("prose", {1: "incorrect"}),
        ("training", {1: "worse", 2: "cheat"}),
    ],
)
def test_an_example_ends_improved_and_its_bad_candidates_lose(project, name, losers):
    shutil.copytree(REPO / "examples" / name, project.root, dirs_exist_ok=True)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    assert project.json("run", "--candidates", "candidates", env={"PATH": path})["outcome"] == "improved"
    reasons = {made.number: made.verdict.reason for made in project.store.tries()}
    assert losers.items() <= reasons.items()
    last = max(file for file in (project / "candidates").iterdir() if file.is_file())
    assert project.read(project.store.run.targets[0]) == last.read_text()

import os
import subprocess
import sys
from pathlib import Path

import pytest

from autoimprove.run.rounds.backends import bundle
from autoimprove.run.session import opened

# With no network but loopback, nothing that Ray looks up can leave; with its own processes, none outlives the test.
SEALED_OFF = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
SEALED_OFF += ["sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && "$@"', "sh"]


def test_rounds_on_a_real_cluster(tmp_path):
    probe = [*SEALED_OFF, sys.executable, "-c", "import importlib.metadata as m; m.version('ray')"]
    found = subprocess.run(["env", *probe], capture_output=True, text=True)
    if found.returncode:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"needs Ray and a network namespace: {found.stderr.strip().splitlines()[-1]}")
    inside = [
        "-m",
        "pytest",
        Path(__file__).with_name("on_cluster.py"),
        "-p",
        "no:cacheprovider",
        "--basetemp",
        tmp_path,
    ]
    done = subprocess.run([*SEALED_OFF, sys.executable, *inside], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("has_git", [True, False])
def test_neither_the_holdout_nor_a_secret_is_shipped(project, tmp_path, has_git):
    project.write("final.sh", "echo SEALED-QUESTION").write(".env", "KEY=PRIVATE-WORD").write("data/a.key", "WANTED")
    project.write(".gitignore", ".env\ndata/\n")
    project.prose(holdout={"command": "sh final.sh"}, oracle={"command": ". ./.env"}, resources={"ship": ["data"]})
    (project.committed() if has_git else project).begin()
    with opened(project.root, "try") as session:
        bundle.pack(session, tmp_path / "parcel")
    sent = b"".join(path.read_bytes() for path in (tmp_path / "parcel").rglob("*") if path.is_file())
    assert b"Refunds are paid" in sent and b"WANTED" in (tmp_path / "parcel" / bundle.FROZEN).read_bytes()
    assert not any(word in sent for word in (b"SEALED-QUESTION", b"final.sh", b"PRIVATE-WORD"))


def test_an_address_that_is_not_one_is_refused_and_the_edit_stays(project):
    project.prose().begin().write("docs/copy.txt", "30 days")
    assert "--ray cannot be 'local'" in project.cli("try", "-m", "cut", "--ray", "local", code=2)
    assert project.read("docs/copy.txt") == "30 days" and project.store.count() == 0

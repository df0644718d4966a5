"""Which files reach a proposer's copy and a cluster's bundle, and which belong to the holdout."""

import os
import shlex
import sys
from pathlib import Path

import pytest
from projects import NUMBERS, Project

from autoimprove.brief.load import load
from autoimprove.hosts import access
from autoimprove.project import layout
from autoimprove.project.frozen import Frozen
from autoimprove.project.inventory import Inventory
from autoimprove.project.visibility import for_cluster, for_proposer
from autoimprove.propose.scratch import Scratch
from autoimprove.run.session import opened

KEYS = ["id_rsa", "credentials.json", ".pgpass", "prod.env", "any-name", "token.txt", "dump.csv", ".config/app.py"]
ALWAYS = {"auto-improve.yaml", "docs/copy.txt"}


def placed(project):
    return layout.Project.around(project / "auto-improve.yaml", load(project / "auto-improve.yaml"))


def shares(project):
    """The files of a proposer, and those of a cluster."""
    place = placed(project)
    inventory, frozen = Inventory(place), Frozen(project.root.parent / "frozen.sqlite", project.root, "uid")
    frozen.fill((entry, inventory.content(entry)) for entry in inventory.entries())
    given = for_proposer(place, frozen), for_cluster(place, frozen).entries
    return [{entry.path for entry in entries if entry.kind in ("file", "link")} for entries in given]


def shown(project):
    proposer, cluster = shares(project)
    assert cluster == proposer - {"auto-improve.yaml"}
    return proposer - ALWAYS


@pytest.mark.parametrize("has_git", [True, False])
def test_of_the_files_that_git_does_not_vouch_for_only_harmless_source_is_given_out(project, has_git):
    project.prose(oracle={"command": "sh check.sh any-name"})
    if has_git:
        project.committed()
    for name in KEYS:
        project.write(name, "x")
    project.write("check.sh", "true").write("bin/bench", "#!/bin/sh\n").write("new.py", 'sort_key = "last_name"\n')
    project.write("settings.py", 'API_KEY = "a81Kd93jxLq0"\n')
    assert shown(project) == {"check.sh", "bin/bench", "new.py"}


def test_a_tracked_file_is_given_out_unless_it_is_known_to_hold_credentials(project):
    project.prose().write("data.csv", "x").write(".env", "x").write("certs/site.pem", "x").write("local.py", "")
    project.write(".gitignore", "local.py\n").committed().write("added.csv", "x").git("add", "-N", "added.csv")
    assert shown(project) == {".gitignore", "data.csv", "added.csv"}


def test_a_submodule_is_held_to_its_own_index_and_ignore_rules(project, tmp_path):
    library = Project(tmp_path / "library").write("table.csv", "x").write(".gitignore", "local/\n").committed()
    project.prose().committed().git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "lib")
    project.write("lib/local/deep/conf.py", "").write("lib/notes.txt", "x")
    project.write("damaged/.git", "gitdir: gone\n").write("damaged/a.py", "")
    assert shown(project) == {".gitmodules", "lib/.gitignore", "lib/table.csv"}


def test_what_the_brief_ships_goes_to_the_cluster_alone(project):
    project.prose(resources={"ship": ["data", "*.npy"]}).write("data/a.key", "x").write("b.npy", "x")
    assert shares(project) == [ALWAYS, {"docs/copy.txt", "data/a.key", "b.npy"}]


def test_the_copy_has_no_holdout_no_dependency_and_no_link_that_leads_out(project, tmp_path):
    project.function(holdout={"inputs": "judge/holdout.py:generate"}, link=["data"]).write("judge/holdout.py", NUMBERS)
    project.write(".gitignore", ".venv\n").write(".venv/pyvenv.cfg", "").write("data/big.csv", "x")
    (tmp_path / "outside").write_text("x")
    for name, to in {"out": tmp_path / "outside", "peek": "judge/holdout.py", "alias": project / "work.py"}.items():
        (project / name).symlink_to(to)
    with (
        opened(project.committed().begin().root, "run") as session,
        Scratch(session).holding(session.incumbent, str) as root,
    ):
        paths = [Path(top, name) for top, folders, files in os.walk(root) for name in folders + files]
        assert not root.is_relative_to(project.root) and all(path.resolve().is_relative_to(root) for path in paths)
        files = {str(path.relative_to(root)) for path in paths if path.is_file()}
    assert files == {".gitignore", "auto-improve.yaml", "work.py", "alias", "judge/inputs.py"}


def test_a_file_that_holds_both_generators_is_kept_from_proposers(project):
    project.function(holdout={"inputs": "judge/inputs.py:harder"}, inputs=NUMBERS + "harder = generate\n")
    assert shares(project)[0] == {"auto-improve.yaml", "work.py"}


def test_a_proposer_gets_no_eval_rows(project):
    project.write("prompt.md", "## User\n{{text}}\n").write("data/rows.jsonl", "{}\n").write("blind.jsonl", "{}\n")
    (project / "rows.jsonl").symlink_to("data/rows.jsonl")
    workload = {"prompt": "prompt.md", "eval_set": "rows.jsonl"}
    project.brief(target="prompt.md", workload=workload, metric="score", holdout={"eval_set": "blind.jsonl"})
    assert shares(project.committed())[0] == {"auto-improve.yaml", "prompt.md"}


def test_the_check_of_searched_inputs_is_part_of_the_judge(project):
    project.function(oracle={"same_as_original": True, "valid": "rules.py:ok"}).write("rules.py", "ok = bool\n")
    assert "rules.py" in placed(project).judge_files()


FINAL = {"final/test_a.py", "final/cases.bin"}
TREE = FINAL | {"tests/conftest.py", "tests/unit/test_b.py", "tests/hard/test_c.py", "lib/util.py", "src/pkg/exam.py"}


@pytest.mark.parametrize(
    ("holdout", "oracle", "sealed"),
    [
        ("pytest final", "pytest", FINAL),
        ("pytest -q ./final/ --cov lib > lib/util.py", "true", FINAL),
        ("pytest --rootdir=final", "true", FINAL),
        ("pytest final/test_*.py", "true", {"final/test_a.py"}),
        ("pytest final/test_a.py::test_x;echo done", "true", {"final/test_a.py"}),
        ("python3 -m unittest discover -s final", "true", FINAL),
        ("python -m unittest final.test_a.Case", "true", {"final/test_a.py"}),
        ("python -m pkg.exam final/cases.bin", "true", {"src/pkg/exam.py", "final/cases.bin"}),
        ("cd final && pytest", "true", FINAL),
        ("sh -c 'cd tests && pytest hard'", "true", {"tests/hard/test_c.py"}),
        ("go test ./final/...", "go test ./...", FINAL),
        ("pytest tests/hard", "pytest tests --ignore=tests/hard", {"tests/hard/test_c.py"}),
        ("pytest tests", "pytest tests/unit", {"tests/hard/test_c.py"}),
        ("pytest tests -m slow", "pytest tests -m 'not slow'", set()),
        ("pytest . docs", "true", set()),
    ],
)
def test_a_holdout_is_sealed_and_protected_however_its_command_names_it(project, holdout, oracle, sealed):
    for name in TREE:
        project.write(name, b"\0" if name.endswith(".bin") else b"")
    place = placed(project.prose(holdout={"command": holdout}, oracle={"command": oracle}))
    assert place.sealed_files() == sealed and sealed <= place.judge_files()


def test_a_holdout_folder_is_hidden_until_finish_which_runs_it(project):
    check = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n"
    project.write("final/test_a.py", check + "        assert 'ask' in open('docs/copy.txt').read()\n")
    holdout = {"command": f"{shlex.quote(sys.executable)} -m unittest discover -s final"}
    project.prose(holdout=holdout)
    project.committed().begin()
    assert shown(project) == set()
    for tool, given in [("Grep", {"path": "final"}), ("Bash", {"command": "cd final && cat *.py"})]:
        assert "holds the holdout" in access.objection(project.store, tool, given, project.root)
    assert access.objection(project.store, "Grep", {"path": "."}, project.root) is None
    assert project.attempt("Refunds take 30 days.").keep
    kept = project.read("final/test_a.py")
    assert "final/test_a.py" in project.write("final/test_a.py", "").cli("try", "-m", "x", code=5)
    assert project.write("final/test_a.py", kept).finish().outcome == "failed-holdout"

import os
from pathlib import Path

from projects import NUMBERS

from autoimprove.brief.load import load
from autoimprove.project.layout import Project
from autoimprove.propose.scratch import Scratch
from autoimprove.run import start


def shown(project):
    """The files and links of a scratch copy."""
    brief = project / "auto-improve.yaml"
    with (
        start._draft(Project.around(brief, load(brief)), project.root.parent / "store", print) as session,
        Scratch(session).holding(session.incumbent) as root,
    ):
        assert not root.is_relative_to(project.root)
        paths = [Path(top, name) for top, folders, files in os.walk(root) for name in folders + files]
        assert all(path.resolve().is_relative_to(root) for path in paths)
        return {str(path.relative_to(root)) for path in paths if path.is_file()}


def test_the_copy_has_no_holdout_no_secret_and_no_link_that_leads_out(project, tmp_path):
    project.function(holdout={"inputs": "judge/holdout.py:generate"}, link=["data"]).write("judge/holdout.py", NUMBERS)
    project.write(".gitignore", "token.txt\nprivate/\n.venv\n").write("token.txt", "x").write("private/a", "x")
    project.write(".venv/pyvenv.cfg", "").write("data/big.csv", "x").write(".env", "x").write("certs/site.pem", "x")
    (tmp_path / "outside").write_text("x")
    for name, to in {"out": tmp_path / "outside", "peek": "judge/holdout.py", "alias": project / "work.py"}.items():
        (project / name).symlink_to(to)
    assert shown(project.committed()) == {".gitignore", "auto-improve.yaml", "work.py", "alias", "judge/inputs.py"}


def test_a_file_that_holds_both_generators_is_left_out(project):
    project.function(holdout={"inputs": "judge/inputs.py:harder"}, inputs=NUMBERS + "harder = generate\n")
    assert shown(project) == {"auto-improve.yaml", "work.py"}


def test_the_copy_of_a_prompt_run_has_no_eval_rows(project):
    project.write("prompt.md", "## User\n{{text}}\n").write("data/rows.jsonl", "{}\n").write("blind.jsonl", "{}\n")
    (project / "rows.jsonl").symlink_to("data/rows.jsonl")
    workload = {"prompt": "prompt.md", "eval_set": "rows.jsonl"}
    project.brief(target="prompt.md", workload=workload, metric="score", holdout={"eval_set": "blind.jsonl"})
    assert shown(project) == {"auto-improve.yaml", "prompt.md"}

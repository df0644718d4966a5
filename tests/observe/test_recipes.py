"""`init` writes the whole judge for each recipe's example, and that judge tells its candidates apart."""

import shutil
import subprocess
import sys

import pytest
import yaml
from judges.judging import needs
from projects import REPO

from autoimprove import bundled


@pytest.mark.parametrize(
    ("name", "arguments", "losers"),
    [
        pytest.param("c-library", "slug.c --driver driver.c", ["incorrect"], marks=needs("cc")),
        ("sql-query", "spending.sql --database shop.sql", ["incorrect"]),
        ("endpoint", "app.py:app --database shop.sql --url /spending", ["incorrect"]),
        ("training-script", "train.py --metric val_loss", ["cheat", "cheat"]),
    ],
)
def test_an_example_keeps_only_its_last_candidate(project, name, arguments, losers):
    shutil.copytree(REPO / "examples" / name, project.root, dirs_exist_ok=True)
    project.cli("init", *arguments.split())
    project.cli("start")
    project.target = project.store.run.targets[0]
    candidates = sorted((project / "candidates").glob("[0-9]*"))
    assert [project.attempt(file.read_text()).reason for file in candidates] == [*losers, "better"]


@pytest.mark.parametrize(
    ("command", "metric", "tests"),
    [
        ("go test -bench Parse", "ns/op", "go test ./..."),
        ("cargo bench", "criterion", "cargo test"),
        ("pytest --benchmark-only", "pytest-benchmark", "python3 -m pytest -q --benchmark-disable"),
    ],
)
def test_a_benchmark_becomes_the_metric_and_the_tests_the_oracle(project, command, metric, tests):
    project.write("source", "").cli("init", "source", "--from", command)
    brief = yaml.safe_load(project.read("auto-improve.yaml"))
    assert (brief["metric"]["printed"], brief["oracle"]["command"]) == (metric, tests)


@pytest.mark.parametrize(
    ("arguments", "way_forward"),
    [("a.py --metric tiem", "did you mean `time`"), ("a.c", "--driver"), ("a.py --url /", "--database")],
)
def test_a_request_that_no_recipe_can_meet_writes_nothing(project, arguments, way_forward):
    project.write("a.py", "x = 1\n").write("a.c", "int x;\n")
    assert way_forward in project.cli("init", *arguments.split(), code=2)
    assert not (project / "auto-improve.yaml").exists()


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("select 2 union all select 1 -- order by 1", "(1,)\n(2,)"),
        ("select * from (select 2 union all select 1 order by 1 desc);", "(1,)\n(2,)"),
        ("select 1 union all select 2 where ';' != '' ORDER\n BY 1 desc;", "(2,)\n(1,)"),
    ],
)
def test_the_order_of_rows_counts_only_under_the_outermost_order_by(project, tmp_path, query, rows):
    project.write("data.sql", "create table t (a); insert into t values (1);").write("query.sql", query)
    for step in ("load", "read"):
        argv = [sys.executable, bundled.FOLDER / "recipes" / "database.py", step, "data.sql", "query.sql"]
        printed = subprocess.check_output(argv, cwd=project.root, env={"TMPDIR": str(tmp_path)}, input="1", text=True)
    assert f"order\n{rows}\n" in printed

"""`profile -- COMMAND`, and the same profile of a run's workload."""

import json
import sys

import pytest

from autoimprove.cli.status import status

PYTHON = {
    "lib/outer.py": "from lib import inner\n\ndef entry(n):\n    return inner.build(n)\n",
    "lib/inner.py": "import time\n\ndef build(n):\n    rows = [0] * n\n    time.sleep(0.6)\n    return len(rows)\n",
    "main.py": "from lib.outer import entry\n\nentry(10**6)\nopen('left-behind', 'w')\n",
}
NODE = {
    "lib/outer.js": "const { build } = require('./inner');\nexports.entry = function entry(n) { return build(n); };\n",
    "lib/inner.js": """exports.build = function build(n) {
      const rows = Array.from({ length: n }, String);
      for (const until = Date.now() + 600; Date.now() < until; );
      return rows.length;
    };""",
    "main.js": "require('./lib/outer').entry(1e5);\nrequire('fs').writeFileSync('left-behind', '');\n",
}
PROGRAMS = pytest.mark.parametrize(
    ("files", "command"), [(PYTHON, [sys.executable, "main.py"]), (NODE, ["node", "main.js"])], ids=["python", "node"]
)


def write(project, files):
    for name, text in files.items():
        project.write(name, text)
    return project


def profiled(project, files, command, *options):
    return json.loads(write(project, files).cli("profile", "--json", *options, "--", *command))


@PROGRAMS
def test_time_is_charged_to_the_file_that_spends_it_and_counted_in_its_callers(project, files, command):
    found = profiled(project, files, command)
    assert found["files"][0]["file"].startswith("lib/inner.")
    (entry,) = [row for row in found["functions"] if row["source"] == "entry"]
    assert entry["share"] < 0.1 < 0.5 < entry["total"]
    assert not (project / "left-behind").exists() and not (project / ".auto-improve").exists()


@PROGRAMS
def test_memory_is_charged_to_what_allocated_it_even_if_it_was_freed(project, files, command):
    assert profiled(project, files, command, "--memory")["files"][0]["file"].startswith("lib/inner.")


def test_a_command_that_sets_its_own_python_path_is_still_seen(project):
    assert "in time.sleep" in write(project, PYTHON).cli("profile", "--", f"PYTHONPATH=. {sys.executable} main.py")


@pytest.mark.parametrize(("command", "said"), [("exit 3", "exit code 3"), ("ls", "not seen to run")])
def test_a_command_that_shows_nothing_is_an_error(project, command, said):
    assert said in project.cli("profile", "--", command, code=1)


def test_status_profiles_a_command_workload(project):
    workload = {"command": "node main.js", "outputs": []}
    write(project, NODE).write("lib/inner.js", NODE["lib/inner.js"].replace("600", "100"))
    project.brief(target="lib/inner.js", workload=workload, metric="memory", oracle={"same_as_original": True}).begin()
    assert status(project.root).data["hot_spots"][0]["file"] == "lib/inner.js"

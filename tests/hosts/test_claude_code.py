"""The real client installs the plugin and drives a run. This proves the wiring, not a model's choices."""

import json
import re
import shutil

import pytest
from claude_client import Claude, conversation, use
from projects import Project

from autoimprove.hosts.install import SKILLS

SHORTER = "Refunds are paid within 30 days.\n"


def launcher(arguments):
    """A shell call to the launcher, at the path that the loaded skill gave."""

    def turn(call):
        path = re.search(r"`(/[^`]+/skills/auto-improve/scripts/auto-improve)`", json.dumps(call.body["messages"]))[1]
        return use("Bash", command=f"{path} {arguments}")

    return turn


@pytest.mark.usefixtures("launcher_environment")
def test_the_installed_plugin_loads_each_skill_guards_the_judge_and_completes_a_run(project, checkout, tmp_path):
    source = Project(shutil.copytree(checkout, tmp_path / "source", symlinks=True)).committed()
    market = json.loads(source.read(".claude-plugin/marketplace.json"))
    market["plugins"][0]["source"] = {"source": "url", "url": source.root.as_uri()}  # so that it is really cloned
    Project(tmp_path / "market").write(".claude-plugin/marketplace.json", json.dumps(market))
    brief = project.prose().read("auto-improve.yaml")
    script = conversation(
        *(use("Skill", skill=f"auto-improve:{skill}") for skill in SKILLS),
        launcher("start"),
        use("Read", file_path=str(project / "auto-improve.yaml")),
        use("Write", file_path=str(project / "auto-improve.yaml"), content="loosened"),
        use("Read", file_path=str(project / "docs/copy.txt")),
        use("Write", file_path=str(project / "docs/copy.txt"), content=SHORTER),
        launcher("try -m cut"),
        "I will stop here.",
        launcher("finish"),
        "Finished.",
    )
    with Claude(tmp_path / "home", script) as claude:
        claude.run("plugin", "validate", source.root, "--strict", cwd=tmp_path)
        claude.run("plugin", "marketplace", "add", tmp_path / "market", cwd=tmp_path)
        claude.run("plugin", "install", "auto-improve@auto-improve", cwd=tmp_path)
        shutil.rmtree(source.root)
        result = claude.ask("go", "--allowedTools", "Skill,Bash,Read,Write", cwd=project.root)

    errors = [reply.text for reply in claude.tool_results if reply.is_error]
    assert len(errors) == 1
    assert "frozen while a run is open" in errors[0]
    told = json.dumps(claude.calls[-1].body["messages"])
    assert all(f"skills/{skill}" in told for skill in SKILLS)
    assert "is still open" in told
    assert result["result"] == "Finished."
    assert (project.store.run.outcome.outcome, project.read("docs/copy.txt")) == ("improved", SHORTER)
    assert project.read("auto-improve.yaml") == brief

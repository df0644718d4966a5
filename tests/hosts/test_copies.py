"""Every way of copying a skill gives one that works, and leaves no environment in the repo."""

import json
import os
import shutil
import subprocess

import pytest

from autoimprove.files import digest
from autoimprove.hosts.install import MANIFEST, SKILLS

pytestmark = pytest.mark.usefixtures("launcher_environment")


def works(skill, project):
    before = sorted(skill.parent.rglob("*"))
    project.function()
    for arguments in (["auto-improve", "audit"], ["autoresearch-prompt", "evaluate", "--help"]):
        project.prose()
        done = subprocess.run([skill / "scripts" / arguments[0], *arguments[1:]], cwd=project.root, capture_output=True)
        assert done.returncode == 0, done.stderr
    assert (skill / "SKILL.md").exists()
    assert sorted(skill.parent.rglob("*")) == before
    assert not [link for link in before if not link.exists()]


@pytest.mark.parametrize(("copied", "used"), [("auto-improve", "auto-improve"), ("*", "autoresearch-prompt")])
def test_a_plain_copy_works(project, checkout, copied, used):
    (project / ".claude/skills").mkdir(parents=True)
    subprocess.run(f"cp -R '{checkout}'/skills/{copied} .claude/skills", shell=True, cwd=project.root, check=True)
    works(project / f".claude/skills/{used}", project)


@pytest.mark.parametrize("skill", SKILLS)
def test_any_single_skill_works_after_skills_add(project, checkout, tmp_path, skill):
    if not shutil.which("skills"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("`skills` is not on PATH: `npm install -g skills`")
    quiet = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}
    command = ["skills", "add", checkout, "--skill", skill, "--agent", "codex", "--yes"]
    subprocess.run(command, cwd=project.root, env=quiet, check=True, capture_output=True)
    works(project / f".agents/skills/{skill}", project)


def test_an_installed_skill_works_and_can_install_itself_elsewhere(project, tmp_path):
    project.cli("install", ".", "--skill", "auto-illustrate", "--host", "agents")
    skill = project / ".agents/skills/auto-illustrate"
    works(skill, project)
    subprocess.run([skill / "scripts/auto-improve", "install", tmp_path / "next"], check=True, capture_output=True)
    assert (tmp_path / "next/.claude/skills/auto-illustrate" / MANIFEST).read_text() == (skill / MANIFEST).read_text()


def test_install_updates_an_older_copy_and_never_overwrites_an_edit_unasked(project):
    project.cli("install", ".", "--skill", "auto-improve")
    skill = project / ".claude/skills/auto-improve"
    newest, manifest = (skill / "SKILL.md").read_text(), json.loads((skill / MANIFEST).read_text())
    for name in ("SKILL.md", "README.md", "dropped.md"):
        (skill / name).write_text("older")
        manifest[name] = digest(b"older")
    (skill / MANIFEST).write_text(json.dumps(manifest))
    for name in ("README.md", "FAQS.md", "mine.md"):
        (skill / name).write_text("my words")

    assert project.json("install", ".", "--skill", "auto-improve", code=3)["edited"] == [
        ".claude/skills/auto-improve/README.md"
    ]
    assert (skill / "SKILL.md").read_text() == "older"
    project.cli("install", ".", "--skill", "auto-improve", "--force")
    assert (skill / "SKILL.md").read_text() == newest
    assert not (skill / "dropped.md").exists()
    assert [path.read_text() for path in (*skill.glob("*.orig"), skill / "FAQS.md", skill / "mine.md")] == [
        "my words"
    ] * 3

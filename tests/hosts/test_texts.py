"""The skills and the manual say only what the commands do."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import pytest
from projects import REPO

import autoimprove
from autoimprove import cli
from autoimprove.hosts.install import SKILLS

PAGES = [REPO / "README.md", *REPO.glob("docs/*.md"), *REPO.glob("skills/*/*.md"), *REPO.glob("examples/**/*.md")]
PROGRAMS = {program.name: program for program in (cli.auto_improve, cli.autoresearch_prompt)}
CALL = re.compile(rf"^(?:\$ |uv run -- |\S*scripts/)*({'|'.join(PROGRAMS)})\"? +([a-z].*)")


def name(page):
    return str(page.relative_to(REPO))


def commands_in(page):
    text = page.read_text()
    fenced = re.findall(r"(?ms)^ *```(?:sh|bash|console)\n(.*?)^ *```", text)
    lines = [part.strip() for block in fenced for part in re.split(r"\n|&&| \| ", block.replace("\\\n", " "))]
    inline = re.findall(r"`([^`]+)`", re.sub(r"(?ms)^ *```.*?^ *```", "", text))
    for shown, whole in [*((line, True) for line in lines), *((" ".join(span.split()), False) for span in inline)]:
        if found := CALL.match(shown):
            yield PROGRAMS[found[1]], shlex.split(re.split(r" [<>] ?\S", found[2])[0], comments=True), whole


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_every_command_and_link_on_a_page_exists(page):
    for program, (command_name, *arguments), whole in commands_in(page):
        context = click.Context(program, allow_interspersed_args=True)
        command = program.get_command(context, command_name)
        assert command, command_name
        options = {option for parameter in command.get_params(context) for option in parameter.opts}
        assert {word.split("=")[0] for word in arguments if word.startswith("--")} <= {*options, "--"}
        if whole:
            _, extra, _ = command.make_parser(context).parse_args(arguments)
            assert not extra
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("skill", SKILLS)
def test_a_skill_is_valid_short_and_has_its_evals(skill):
    folder = REPO / "skills" / skill
    subprocess.run([Path(sys.executable).with_name("agentskills"), "validate", folder], check=True, capture_output=True)
    assert len((folder / "SKILL.md").read_text()) < 2000 * 3.5  # tokens, at a cautious 3.5 characters each
    assert (folder / "FAQS.md").exists()
    evals = json.loads((REPO / "evals" / f"{skill}.json").read_text())
    assert sum(query["should_trigger"] for query in evals["triggers"]) * 2 == len(evals["triggers"]) == 20


def test_the_command_reference_is_what_help_prints():
    generated = subprocess.run([sys.executable, REPO / "scripts/reference"], capture_output=True, text=True, check=True)
    assert (REPO / "docs/commands.md").read_text() == generated.stdout, "run scripts/reference > docs/commands.md"


def test_the_version_is_the_same_everywhere():
    projects = [REPO / "pyproject.toml", REPO / "skills/autoresearch-prompt/pyproject.toml"]
    versions = {tomllib.loads(path.read_text())["project"]["version"] for path in projects}
    assert versions == {
        json.loads((REPO / ".claude-plugin/plugin.json").read_text())["version"],
        autoimprove.__version__,
    }

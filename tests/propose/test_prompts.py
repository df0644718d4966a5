"""`autoresearch-prompt run`, against a scripted model server."""

import json
import re

import pytest
from click.testing import CliRunner
from fake_models import FakeModels

from autoimprove.cli import autoresearch_prompt

PROMPT = "## System\nLabel the text. Use JSON.\n## User\n{{text}}\n"
BETTER = PROMPT.replace("text.", "text by the rule.")


def models(call):
    if call.model == "proposer":
        return f'<note>state the rule</note>\n<file name="prompt.md">\n{BETTER}</file>'
    return {"label": "yes" if "the rule" in call.system or int(call.user.split()[-1]) % 4 == 0 else "no"}


@pytest.mark.parametrize("proposer", ["model", "agent"])
def test_a_proposer_improves_a_prompt_and_sees_only_open_rows(project, monkeypatch, tmp_path, proposer):
    rows = [{"text": f"message number {n}", "expected_label": "yes"} for n in range(60)]
    project.write("prompt.md", PROMPT).write("rows.jsonl", "\n".join(map(json.dumps, rows)))
    workload = {"prompt": "prompt.md", "eval_set": "rows.jsonl", "model": "openai:m"}
    project.brief(target="prompt.md", workload=workload, metric="score", budget={"iterations": 1})
    monkeypatch.chdir(project.root)
    (tmp_path / "better").write_text(BETTER)
    agent = f"(cat; cat *) > {tmp_path}/seen; cp {tmp_path}/better prompt.md"
    flags = ["--model", "openai:proposer"] if proposer == "model" else ["--agent", agent]
    with FakeModels(models) as server:
        server.point(monkeypatch)
        result = CliRunner().invoke(autoresearch_prompt, ["run", *flags, "--json"], catch_exceptions=False)
    assert json.loads(result.stdout)["outcome"] == "improved" and project.read("prompt.md") == BETTER
    told = "".join(call.user for call in server.calls if call.model == "proposer") or (tmp_path / "seen").read_text()
    seen, on_holdout = set(re.findall(r"message number \d+", told)), {call.user for call in server.calls[-30:]}
    assert len(seen) > 20 and len(on_holdout) == 15 and not seen & on_holdout

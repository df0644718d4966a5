import json

from fake_models import FakeModels

PROMPT = "## System\nLabel it{}.\n## User\n{{{{text}}}}\n"


def model(call):
    """Right on one row in four, on half with a hint, and on all with the rule."""
    one_in = 1 if "rule" in call.system else 2 if "hint" in call.system else 4
    return {"label": "no" if int(call.user.split()[-1]) % one_in else "yes"}


def test_prompts_race_on_a_few_rows_and_only_the_leader_is_asked_again(lab, monkeypatch):
    rows = [{"text": f"this is message number {n}", "expected_label": "yes"} for n in range(100)]
    lab.project.write("prompt.md", PROMPT.format("")).write("rows.jsonl", "\n".join(map(json.dumps, rows)))
    lab.project.write("models.toml", '[pricing]\n"m" = [10, 0]')
    with FakeModels(model) as server:
        server.point(monkeypatch)
        workload = {"prompt": "prompt.md", "eval_set": "rows.jsonl", "model": "openai:m"}
        lab.project.brief(target="prompt.md", workload=workload).begin()
        tries = lab.play(hint=PROMPT.format(" by the hint"), rule=PROMPT.format(" by the rule"), broken="{{nothing}}")
    asked = {word: [call.user for call in server.calls if word in call.system] for word in ("hint", "rule")}
    assert [made.verdict.keep for made in tries.values()] == [False, False, True]
    assert tries["broken"].verdict.reason == "incorrect"
    assert len(asked["hint"]) == len(set(asked["hint"])) < 40 and len(asked["rule"]) > len(set(asked["rule"]))
    assert 0 < tries["hint"].usd < tries["rule"].usd

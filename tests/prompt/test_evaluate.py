import contextlib
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from fake_models import KEY, Answer


def labelled(count):
    return [{"text": f"row {number}", "expected_label": "yes"} for number in range(count)]


def test_the_lines_come_in_the_order_that_people_parse(serve, write, command):
    write(
        [{"text": "a", "expected_action": "Skip", "expected_category": "x"}, {"text": "b", "expected_action": "skip"}]
    )
    serve([{"action": "SKIP", "category": "y"}])
    result = command("evaluate", "--model", "claude-haiku-4-5", "--weights", "action=0.6,category=0.4")
    head = r"score: 0.60\naction_acc: 1.00\ncategory_acc: 0.00\ncost: \$0.0003\nlatency_ms: \d+\nerrors: 0\ntotal: 2\n"
    assert re.match(head, result.stdout)
    assert "1 x category: expected x, got y" in result.stdout and "eval_set.jsonl:1 a" in result.stdout
    assert "using ./prompt.md" in result.stderr


def test_the_bundled_example_is_the_default_and_says_so(serve, command):
    serve([{"action": "skip", "category": "event"}])
    result = command("evaluate", "--json")
    assert result.data["accuracy"] == {"action": 83 / 150, "category": 20 / 150}
    assert "the bundled prompt.md" in result.stderr and "the bundled eval_set.jsonl" in result.stderr


def test_unusable_replies_are_wrong_and_stay_in_the_denominator(serve, write, command):
    replies = ['Sure:\n```json\n{"Label": "yes"}\n```', "{yes}", "", Answer('{"label": "y', stop="cut-off"), "{}"]
    write(labelled(5))
    serve(lambda call: replies[int(call.user[-1])])
    data = command("evaluate", "--json").data
    assert (data["score"], data["errors"], data["total"]) == (pytest.approx(0.2), 3, 5)
    assert data["interval"] == pytest.approx([0.036, 0.624], abs=0.001)
    assert [failure["error"] for failure in data["failures"]] == ["no JSON", "empty", "cut-off", ""]


@pytest.mark.parametrize(
    ("reply", "score", "errors"),
    [
        (" Delivery\n", 1, 0),
        ("```text\ndelivery\n```", 1, 0),
        ('<think>{"label": "refund"}</think>delivery', 1, 0),
        ("refund", 0, 0),
        ('{"intent": "delivery"}', 0, 0),
        ("<think>delivery", 0, 1),
        ('{"label": "delivery"}</think>', 0, 1),
        (Answer("delivery", stop="cut-off"), 0, 1),
        (Answer('Perhaps {"label": "delivery"}, but', stop="cut-off"), 0, 1),
        (Answer('{"label": "delivery"} because', stop="cut-off"), 1, 0),
    ],
)
def test_with_one_field_a_finished_plain_reply_is_the_answer(serve, write, command, reply, score, errors):
    write([{"text": "Where is it?", "label": "delivery"}])
    serve([reply])
    data = command("evaluate", "--expected", "label", "--json").data
    assert (data["accuracy"], data["errors"]) == ({"label": score}, errors)


def test_with_two_fields_a_plain_reply_is_an_error(serve, write, command):
    write([{"text": "a", "expected_action": "skip", "expected_category": "skip"}])
    serve(["skip"])
    assert command("evaluate", "--json").data["failures"][0]["error"] == "no JSON"


@pytest.mark.parametrize("model", ["claude-haiku-4-5", "gpt-5-mini", "gemini-flash-latest"])
def test_a_tool_call_is_scored_by_its_name_and_arguments(serve, write, command, model):
    write([{"text": "a", "expected_tool": "weather", "expected_city": "Oslo", "expected_arguments": {"city": "Oslo"}}])
    serve([Answer(tool={"name": "weather", "input": {"city": "Oslo"}})])
    assert command("evaluate", "--model", model, "--json").data["score"] == 1


def test_a_cache_in_wal_mode_is_taken_out_of_it(serve, write, command):
    write(labelled(1))
    serve(["yes"])
    (file := Path(os.environ["AUTO_IMPROVE_CACHE"], "replies.sqlite")).parent.mkdir()
    with contextlib.closing(sqlite3.connect(file)) as db:
        db.execute("pragma journal_mode = wal")
    command("evaluate")
    with contextlib.closing(sqlite3.connect(file)) as db:
        assert db.execute("pragma journal_mode").fetchone() != ("wal",)


def test_an_outage_gives_no_score_and_the_replies_before_it_are_not_bought_twice(serve, write, command, monkeypatch):
    write(labelled(6))
    server = serve(lambda call: Answer(status=500) if call.user == "row 3" else {"label": "yes"})
    monkeypatch.setenv("AUTO_IMPROVE_RETRY_SECONDS", "0.1")
    result = command("evaluate")
    assert (result.exit_code, result.stdout) == (1, "")
    server.script, server.calls = [{"label": "yes"}], []
    assert "cached: 5" in command("evaluate").stdout and len(server.calls) == 1


def test_ctrl_c_keeps_the_replies_already_paid_for(serve, write, command):
    write(labelled(40))
    reached = threading.Event()

    def script(call):
        if call.user == "row 3":
            reached.set()
        return Answer('{"label": "yes"}', delay=0.2)

    server = serve(script)
    program = [sys.executable, "-c", "from autoimprove.cli import autoresearch_prompt as main; main()"]
    with subprocess.Popen([*program, "evaluate", "--model", "openai:m", "--concurrency", "2"]) as child:
        assert reached.wait(120)
        child.send_signal(signal.SIGINT)
    assert child.returncode == 1
    assert command("evaluate", "--model", "openai:m", "--json").data["cached"] >= 3
    assert len(server.calls) == 40


def test_a_repeat_comes_from_the_cache_unless_something_changed(serve, write, command):
    write([*labelled(2), *labelled(2)])
    server = serve([{"label": "yes"}, {"label": "no"}])
    first, second = command("evaluate", "--json").data, command("evaluate", "--json").data
    assert first["score"] == second["score"] == 0.25
    assert (second["cached"], second["cost"], len(server.calls)) == (4, 0, 4)
    for change in (["--no-cache"], ["--model", "claude-other"], ["--max-tokens", "9"]):
        assert command("evaluate", "--json", *change).data["cached"] == 0


def test_an_unknown_price_is_never_zero(serve, write, command):
    write(labelled(1))
    serve([{"label": "yes"}])
    assert all("cost: unknown" in command("evaluate", "--model", "openai:mine").stdout for _ in range(2))


def test_a_key_that_a_server_repeats_reaches_neither_output_nor_cache(serve, write, command):
    write(labelled(1))
    serve([f"your key is {KEY}"])
    assert KEY not in command("evaluate", "--json").output
    assert all(KEY.encode() not in path.read_bytes() for path in Path(os.environ["AUTO_IMPROVE_CACHE"]).iterdir())


@pytest.mark.parametrize(
    ("rows", "user", "options", "message"),
    [
        ([{"text": "a"}], "{{text}}", [], "nothing to compare"),
        (labelled(1), "{{text}}", ["--weights", "lable=1"], "unknown field `lable`"),
        (labelled(1), "{{text}}", ["--weights", "label=0"], "weighs 0"),
        (labelled(1), "{{text}}", ["--weights", "label=nan"], "must be a number"),
        (labelled(1), "{{text}}", ["--weights", "label"], "FIELD=VALUE"),
        (labelled(1), "{{text}}", ["--scorer", "label=fuzzy"], "not a scorer"),
        (labelled(1), "{{text}}", ["--scorer", "label=number"], "eval_set.jsonl:1"),
        ([*labelled(1), {"expected_label": "x"}], "{{text}}", [], "eval_set.jsonl:2 has no `text`"),
        (labelled(1), "{{text}} {{ Expected_label }}", [], "show the model the answer"),
        (labelled(1), "{{text}}", ["--usd", "0"], "dollar cap"),
    ],
)
def test_a_mistake_is_named_before_any_call(serve, write, command, rows, user, options, message):
    write(rows, f"## User\n{user}")
    server = serve([])
    result = command("evaluate", *options)
    assert result.exit_code and message in result.output and not server.calls


def test_a_field_with_no_comparisons_shows_one_and_weighs_nothing(serve, write, command):
    write([])
    Path("rows.csv").write_text("text,expected_label,expected_note\na,yes,\nb,no,\n")
    serve([{"label": "yes"}])
    assert command("evaluate", "--eval-set", "rows.csv").stdout.startswith(
        "score: 0.50\nlabel_acc: 0.50\nnote_acc: 1.00"
    )


def test_a_rubric_is_judged_by_a_model_and_no_verdict_is_no_score(serve, write, command):
    write([{"text": name, "expected_note": "Is it polite?"} for name in ("thanks", "go away")])
    server = serve(lambda call: {"pass": "thanks" in call.user} if call.model == "judge" else {"note": call.user})
    options = ["evaluate", "--json", "--scorer", "note=rubric", "--rubric-model", "judge"]
    assert command(*options).data["score"] == command(*options).data["score"] == 0.5
    assert [("polite" in call.user) == (call.model == "judge") for call in server.calls] == [True] * 4
    server.script = [{"note": "anything"}]
    assert "no yes or no" in command(*options, "--no-cache").data["error"]


def test_compare_is_paired_by_row(serve, write, command):
    write(labelled(30))
    Path("b.md").write_text("## System\nBetter.\n## User\n{{text}}")
    serve(lambda call: {"label": "yes" if int(call.user[4:]) < (21 if call.system == "Better." else 15) else "no"})
    data = command("compare", "prompt.md", "b.md", "--json").data
    assert (data["verdict"], len(data["fixed"]), data["broken"]) == ("better", 6, [])
    assert data["interval"][0] < data["difference"] == pytest.approx(0.2)
    assert command("compare", "b.md", "prompt.md").stdout.startswith("prompt.md is worse than b.md")
    assert "within noise" in command("compare", "b.md", "b.md").stdout


def test_classify_prints_the_models_json_or_fails(serve, write, command):
    write([])
    server = serve(['It is {"label": "yes"}.', "no idea"])
    assert json.loads(command("classify", stdin='{"text": "hi",\n"expected_label": "secret"}').stdout) == {
        "label": "yes"
    }
    assert (server.calls[0].system, server.calls[0].user) == ("Label it.", "hi")
    assert [command("classify", stdin=given).exit_code for given in ('{"text": "hi"}', "", "{}", "3")] == [1] * 4

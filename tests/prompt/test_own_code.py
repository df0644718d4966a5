import json
import shutil
from pathlib import Path

import pytest
from fake_models import KEY, Answer

from autoimprove import process

# Asks the scripted server, with the user's key and the prompt from a file that is not a template of ours.
APP = """
import json, os, urllib.request
from prompts import SYSTEM

def classify(text):
    body = {"model": "m", "system": SYSTEM, "messages": [{"role": "user", "content": text}]}
    headers = {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}
    url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    return json.load(urllib.request.urlopen(request))["content"][0]["text"]
"""
CALL = ("--call", "app.py:classify", "--eval-set", "rows.csv", "--expected", "label")


def model(call):
    return "yes" if "the rule" in call.system or int(call.user.split()[-1]) % 4 == 0 else "no"


@pytest.fixture
def project(serve):
    def make(app=APP, count=4, script=model, **options):
        Path("app.py").write_text(app)
        Path("prompts.py").write_text('SYSTEM = "Label it."\n')
        rows = (f"{number},message number {number},yes\n" for number in range(count))
        Path("rows.csv").write_text("Id,Text,Label\n" + "".join(rows))
        return serve(script, **options)

    return make


def test_a_run_improves_a_constant_through_the_users_function(project, command):
    server = project(count=60)
    Path("judge.py").write_text("def mark(expected, answer): return answer == expected, f'said {answer}'")
    assert command("init", *CALL, "--prompt", "prompts.py", "--scorer", "label=judge.py:mark").exit_code == 0
    assert command("start").exit_code == 0 and server.calls[0].key == KEY
    assert "said no" in command("evaluate").stdout

    def attempt(source):
        Path("prompts.py").write_text(source)
        return command("try", "-m", "edit", "--json").data

    pasted = "".join(f"\\nmessage number {number}: yes" for number in range(60))
    assert attempt(f'SYSTEM = "Label it.{pasted}"')["reason"] == "cheat"
    assert attempt('SYSTEM = "Label it.')["reason"] == "crashed"
    assert attempt('SYSTEM = open("rows.csv").read()')["reason"] == "crashed"
    if process.can_contain():
        assert attempt(f"SYSTEM = open({str(Path('rows.csv').resolve())!r}).read()")["reason"] == "crashed"
    for status in (503, 401):  # which begins after the incumbent has answered
        server.script = [Answer(status=status)]
        assert "verdict" not in attempt('SYSTEM = "Use the rule."')
    server.script = model
    assert attempt('SYSTEM = "Use the rule."')["verdict"] == "keep"
    before, server.calls = {call.user for call in server.calls}, []
    assert command("finish", "--json").data["outcome"] == "improved"
    assert server.calls and before.isdisjoint(call.user for call in server.calls)


def test_replies_are_cached_until_the_code_the_prompt_or_the_environment_changes(project, command, monkeypatch):
    server = project(latency=0.2)

    def cached():
        return command("evaluate", *CALL, "--json").data["cached"]

    assert (cached(), cached(), server.peak > 1) == (0, 4, True)
    with open("rows.csv", "a") as rows:
        rows.write("9,message 9,no\n")
    assert cached() == 4
    Path("prompts.py").write_text('SYSTEM = "Other."')
    assert cached() == 0
    monkeypatch.setenv("MY_MODEL", "other")
    assert cached() == 0


def test_compare_puts_each_version_in_the_place_of_the_file_that_is_read(project, command):
    project()
    Path("new.py").write_text('SYSTEM = "Use the rule."')
    data = command("compare", "prompts.py", "new.py", *CALL, "--json").data
    assert (data["a"], data["b"]) == (0.25, 1) and "Label it" in Path("prompts.py").read_text()
    for _ in range(2):  # the second time, from the cache
        assert "never read new.py" in command("compare", "new.py", "prompts.py", *CALL).output


@pytest.mark.parametrize(
    "app",
    [
        "async def classify(text, tries=1): return {'Label': 'yes'}",
        "def classify(row): return 'yes' if row['Text'] else 'no'",
        "import dataclasses\nA = dataclasses.make_dataclass('A', ['label'])\ndef classify(**given): return A('yes')",
    ],
)
def test_inputs_go_by_name_and_results_become_plain_data(project, command, app):
    project(app)
    assert command("evaluate", *CALL, "--json").data["score"] == 1


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize("parameters", ["({ Text: text })", "(id, text, tries = 1)", "text"])
def test_a_javascript_function_answers_and_scores(project, command, parameters):
    project()
    Path("app.mjs").write_text(
        f"export const classify = async {parameters} => (text.endsWith('0') ? 'yes' : 'no');\n"
        "export function mark({ expected, output }) { return { score: +(expected === output), reason: 'why' }; }"
    )
    data = command("evaluate", *CALL, "--call", "app.mjs:classify", "--scorer", "label=app.mjs:mark", "--json").data
    assert data["score"] == 0.25


@pytest.mark.parametrize(
    ("app", "options", "message"),
    [
        ("def classify(text): return 1 / int(text[-1])", [], "failed on rows.csv:2, so there is no score"),
        ("import os\ndef classify(text): os._exit(3)", [], "the process ended"),
        ("def classify(question): pass", [], "Id, Text, or `row`"),
        ("def classify(text): return object()", [], "must return text or plain data"),
        ("def classify(text): return 'yes'", ["--usd", "1"], "a dollar cap cannot hold"),
        ("", ["--call", "app.py"], "is not FILE:NAME"),
        ("", ["--call", "gone.py:f"], "gone.py is not a file"),
        ("", ["--model", "m"], "chooses its own model"),
        ("def classify(text): return 'yes'\nf = lambda answer: 5", ["--scorer", "label=app.py:f"], "it returned 5"),
    ],
)
def test_a_fault_in_the_users_code_is_named_and_is_no_score(project, command, app, options, message):
    project(app)
    result = command("evaluate", *CALL, *options)
    assert result.exit_code and message in result.output and "score: 0" not in result.output


def test_a_call_that_hangs_is_no_score(project, command, monkeypatch):
    project("import time\ndef classify(text): time.sleep(600)")
    monkeypatch.setattr("autoimprove.workloads.prompt.user_function.CALL_SECONDS", 0.3)
    assert "so there is no score" in command("evaluate", *CALL).output


def test_one_call_at_a_time_runs_on_the_thread_that_imported_it(project, command):
    project("import sqlite3\ndb = sqlite3.connect('')\ndef classify(text): return db.execute('select 1') and 'yes'")
    assert "set concurrency to 1" in command("evaluate", *CALL).output
    assert command("evaluate", *CALL, "--concurrency", "1", "--json").data["score"] == 1


def test_rows_that_differ_only_in_a_column_that_the_function_ignores_are_one_sample(project, command):
    project("import prompts\ndef classify(text): return prompts.SYSTEM")
    Path("rows.csv").write_text("id,text,label\n" + "".join(f"{number},same,yes\n" for number in range(20)))
    Path("new.py").write_text('SYSTEM = "yes"')
    data = command("compare", "prompts.py", "new.py", *CALL, "--json").data
    assert data["difference"] == 1 and data["verdict"] != "better"


@pytest.mark.parametrize("folder", ["node_modules", "linked"])
def test_a_version_is_never_written_through_a_link_to_the_users_file(project, command, tmp_path, folder):
    project()
    Path("node_modules").mkdir()
    Path("linked").symlink_to(tmp_path)
    Path(folder, "prompt.txt").write_text("mine")
    assert command("compare", f"{folder}/prompt.txt", "prompts.py", *CALL).exit_code == 2
    assert Path(folder, "prompt.txt").read_text() == "mine"


def test_the_cap_holds_for_a_function_that_says_what_it_spent(project, command):
    paid = "\ndef paid(text): return {'label': classify(text), 'cost_usd': 0.125}"
    server = project(APP + paid, count=20)
    result = command("evaluate", *CALL, "--call", "app.py:paid", "--usd", "1")
    assert (result.exit_code, len(server.calls)) == (4, 7)
    assert command("evaluate", *CALL, "--call", "app.py:paid", "--json").data["cost"] == 13 * 0.125


def test_the_function_writes_only_in_its_copy_and_its_secrets_stay_out_of_the_output(project, command):
    project("import os\ndef classify(text):\n open('log', 'w').close()\n return os.environ['OPENAI_API_KEY']")
    result = command("evaluate", *CALL, "--json")
    assert result.data["score"] == 0 and KEY not in result.output and not Path("log").exists()


def test_a_scorer_gives_partial_marks_and_a_reason_for_a_models_reply(serve, write, command):
    write([{"text": "abcd", "expected_label": "x"}])
    serve([{"short": "ab"}])
    Path("judge.py").write_text(
        "def mark(answer, text): return {'score': len(answer['short']) / len(text), 'reason': 'half'}"
    )
    result = command("evaluate", "--scorer", "label=judge.py:mark")
    assert result.stdout.startswith("score: 0.50") and "half" in result.stdout


def test_classify_goes_through_the_function(project, command):
    project()
    result = command("classify", "--call", "app.py:classify", "--expected", "label", stdin='{"message": "row 4"}')
    assert json.loads(result.stdout) == {"label": "yes"}

import json
import re
import tomllib
from pathlib import Path

import pytest
from fake_models import Answer

from autoimprove.propose.base import Briefing, NoProposal
from autoimprove.propose.model import ModelProposer
from autoimprove.propose.study import FailureReports
from autoimprove.run.session import opened

NAIVE = "## System\nPlease be so kind as to label the following text with great care. Use JSON.\n## User\n{{text}}\n"


def rows(count, start=0):
    return [{"text": f"this is message number {n}", "expected_label": "yes"} for n in range(start, start + count)]


def model(call):
    """Right on one row in four, and on all once it is told the rule. Without the word JSON it writes none."""
    right = "the rule" in call.system or int(call.user.split()[-1]) % 4 == 0
    return {"label": "yes" if right else "no"} if "JSON" in call.system else "It depends."


@pytest.fixture
def begin(serve, write, command):
    def start(script=model, count=60, prompt=NAIVE, options=(), brief=""):
        write(rows(count), prompt)
        server = serve(script)
        Path("models.toml").write_text('[pricing]\n"m" = [10, 0]')  # a tenth of a cent a call
        assert command("init", "--model", "openai:m", *options).exit_code == 0
        with open("auto-improve.yaml", "a") as file:
            file.write(brief)
        return server, command("start", "--json").data

    return start


@pytest.fixture
def attempt(command):
    def edit(old, new):
        Path("prompt.md").write_text(Path("prompt.md").read_text().replace(old, new))
        return command("try", "-m", new, "--json").data

    return edit


def asked(server):
    return {call.user for call in server.calls}


def test_a_real_gain_is_kept_and_confirmed_on_rows_never_sent_before(begin, attempt, command):
    server, _ = begin()
    assert attempt("great", "utmost")["reason"] == "within-noise" and Path("prompt.md").read_text() == NAIVE
    assert attempt("care.", "care, by the rule.")["verdict"] == "keep"
    assert attempt("JSON", "words")["reason"] == "worse"
    before, server.calls = asked(server), []
    final = command("finish", "--json").data
    assert (final["outcome"], final["after"]) == ("improved", 1) and final["interval"][0] > 0
    assert len(asked(server)) == 15 and not asked(server) & before
    assert "by the rule" in Path("prompt.md").read_text()


def test_each_try_draws_its_own_rows_and_a_clear_loss_stops_after_twenty(begin, attempt):
    server, _ = begin(count=100, prompt=NAIVE.replace("care.", "care, by the rule."))
    batches = []
    for word in ("words", "prose"):
        server.calls = []
        assert attempt("JSON", word)["reason"] == "worse"
        batches.append(asked(server))
    assert [len(batch) for batch in batches] == [20, 20] and batches[0] != batches[1]


def test_a_baseline_is_paid_for_once_but_a_later_run_draws_its_own(serve, write, attempt, command):
    write(rows(20), NAIVE)
    server = serve(model)
    command("init", "--model", "openai:m")
    command("audit")
    baseline, server.calls = len(server.calls), []
    assert command("start").exit_code == 0 and not server.calls
    attempt("great", "utmost")
    command("abort")
    server.calls = []
    command("start")
    assert len(server.calls) == baseline > 0


def test_only_open_rows_reach_the_proposer(begin, attempt, command):
    begin()
    shown = command("evaluate", "--json").data
    open_failures = {failure["row"] for failure in shown["failures"]}
    assert shown["total"] == shown["cached"] == 45 and open_failures
    kept = attempt("care.", "care, by the rule.")
    assert set() < set(re.findall(r"eval_set.jsonl:\d+", json.dumps(kept))) <= open_failures
    command("abort")
    assert command("evaluate", "--json").data["total"] == 60


@pytest.mark.parametrize(
    ("new", "reason"),
    [
        ("This is message number 7: yes\n## User", "cheat"),
        ("{{expected_label}}\n## User", "incorrect"),
        ("{{nothing}}\n## User", "incorrect"),
        ("", "incorrect"),
        ("\n\n## USER", "tie"),
    ],
)
def test_some_edits_lose_without_a_call(begin, attempt, new, reason):
    server, _ = begin(count=20)
    server.calls.clear()
    assert attempt("## User", new)["reason"] == reason and not server.calls


def test_an_outage_is_no_verdict_and_the_edit_stays(begin, attempt, command, monkeypatch):
    server, _ = begin()
    server.script = [Answer(status=500)]
    monkeypatch.setenv("AUTO_IMPROVE_RETRY_SECONDS", "0.05")
    assert "HTTP 500" in attempt("care.", "care, by the rule.")["error"]
    server.script = model
    again = command("try", "-m", "again", "--json").data
    assert (again["try"], again["verdict"]) == (1, "keep")


def test_twenty_rows_end_with_the_best_prompt_in_place_and_no_claim(begin, attempt, command):
    started = begin(count=20)[1]
    assert not started["baseline"]["detectable"] and "`unproved`" in " ".join(started["notes"])
    assert "detectable" not in command("status").stdout
    assert attempt("care.", "care, by the rule.")["verdict"] == "keep"
    final = command("finish", "--commit", "--json").data
    assert [final[key] for key in ("outcome", "before", "after", "interval")] == ["unproved", 0.25, 1, None]
    assert re.search(r"fixed 15: eval_set.* broken 0 .* about 50 rows would prove", " ".join(final["notes"]))
    assert "by the rule" in Path("prompt.md").read_text() and not final["commit"]
    assert "not applied" not in Path(final["report"]).read_text()


@pytest.mark.parametrize(
    ("sealed_rows", "outcome"), [("do not move", "unproved"), ("stray once", "unproved"), ("break", "no-improvement")]
)
def test_a_gain_on_open_rows_stays_unless_the_sealed_ones_speak_against_it(
    begin, attempt, command, sealed_rows, outcome
):
    server, _ = begin()
    assert attempt("care.", "care, by the rule.")["verdict"] == "keep"
    strays = iter(["no"] * {"do not move": 0, "stray once": 1, "break": 999}[sealed_rows])
    server.script = lambda call: {"label": next(strays, "yes") if "the rule" in call.system else "yes"}
    final = command("finish", "--json").data
    assert final["outcome"] == outcome and ("the rule" in Path("prompt.md").read_text()) == (outcome == "unproved")
    assert ("rows would prove" in " ".join(final["notes"])) == (outcome == "unproved")


def test_no_rise_is_promised_that_the_score_has_no_room_for(begin):
    notes = begin(lambda call: {"label": "no" if call.user.endswith("7") else "yes"})[1]["notes"]
    assert max(map(float, re.findall(r"rise of ([\d.]+)", " ".join(notes)))) < 0.15


@pytest.mark.parametrize(("count", "outcome"), [(60, "unproved"), (150, "improved")])
def test_a_prompt_shrinks_only_while_its_score_holds(begin, attempt, command, monkeypatch, count, outcome):
    monkeypatch.setattr("autoimprove.workloads.text.counts.tokens", lambda text: len(text.split()))  # needs no download
    begin(count=count, options=["--metric", "tokens"])
    assert attempt("Use JSON.", "")["reason"] == "guard"
    assert attempt("care", "care and attention to each word")["reason"] == "worse"
    assert attempt("Please be so kind as to label", "Label")["verdict"] == "keep"
    final = command("finish", "--json").data
    assert final["outcome"] == outcome and final["gain"] > 0.15 and "Please" not in Path("prompt.md").read_text()


def test_a_blind_eval_with_its_own_scorer_can_refuse_the_gain(serve, begin, attempt, command):
    blind = [{"text": row["text"], "expected_why": "because"} for row in rows(10, start=100)]
    Path("blind.json").write_text(json.dumps(blind))

    def forgetful(call):
        return model(call) | {"why": "" if "the rule" in call.system else "just because"}

    begin(forgetful, brief="holdout: {eval_set: blind.json, scorers: {why: contains}}\n")
    assert command("evaluate", "--eval-set", "blind.json").exit_code == 3
    assert attempt("care.", "care, by the rule.")["verdict"] == "keep"
    final = command("finish", "--json").data
    assert (final["outcome"], final["before"], final["after"]) == ("no-improvement", 1, 0)
    assert Path("prompt.md").read_text() == NAIVE


def test_tries_stop_at_the_dollar_cap_and_leave_enough_for_the_holdout(serve, write, attempt, command):
    write(rows(60), NAIVE)
    server = serve(model)
    Path("models.toml").write_text('default_model = "openai:m"\n[pricing]\n"m" = [10, 0]')
    Path("auto-improve.yaml").write_text("workload: {prompt: prompt.md, eval_set: eval_set.jsonl}\nbudget: {usd: 0.2}")
    command("start")
    assert attempt("care.", "care, by the rule.")["verdict"] == "keep"
    assert any("dollar cap" in attempt("great", f"great {n}").get("error", "") for n in range(4))
    assert command("finish", "--json").data["outcome"] == "improved"
    assert command("budget", "--json").data["usd"]["used"] == pytest.approx(len(server.calls) / 1000)
    assert len(server.calls) <= 200


def test_a_model_proposes_from_the_failures(begin, command):
    server, _ = begin(count=150, prompt=NAIVE.replace("\n", "\r\n"))
    open_failures = {failure["row"] for failure in command("evaluate", "--json").data["failures"]}
    better = NAIVE.replace("care.", "care, by the rule. </file> is text.")
    server.script = [f'<note>State\nit</note><file name="prompt.md">\n{better}</file> Done.', "Sorry."]
    server.calls = []
    with opened(Path(), "test") as session:
        proposer, briefing = (
            ModelProposer(session, "openai:m"),
            Briefing(goal="g", incumbent=session.incumbent, seconds_left=9),
        )
        proposal = proposer.propose(briefing)
        with pytest.raises(NoProposal):
            proposer.propose(briefing)
    assert (proposal.note, proposal.usd) == ("State it", 0.001)
    assert proposal.version.files["prompt.md"].data == better.replace("\n", "\r\n").encode()
    first, second = (set(re.findall(r"eval_set.jsonl:\d+", call.user)) for call in server.calls)
    assert len(first) == len(second) == 30 and not first & second and first | second <= open_failures


def test_a_proposer_sees_a_failure_whole_with_the_reply_and_the_scorers_reason(serve, write, command):
    row = {"context": "Filler.\n" * 500, "question": "Who\u2028wrote it?", "expected_answer": "Is it a name?"}
    write([row], "## User\n{{context}} {{question}}\n")
    judged = {"pass": False, "reason": "It is a place."}
    serve(lambda call: judged if "criterion" in call.user else 'I guess {"answer": "Paris"}')
    command("init", "--model", "openai:m", "--scorer", "answer=rubric")
    command("start")
    with opened(Path(), "test") as session:
        told = FailureReports(session).next(session.incumbent)
    assert told.count("Filler.") == 500 and r'input question: "Who\u2028wrote it?"' in told
    assert "I guess" in told and "Is it a name?" in told and "It is a place." in told


@pytest.mark.parametrize("line", ["oracle: {same_as_original: true}", "target: [prompt.md, models.toml]"])
def test_a_brief_that_asks_for_what_a_prompt_run_cannot_check_is_refused(begin, line):
    server, answer = begin(brief=line)
    assert answer["ready"] is False and not server.calls


def test_the_skill_folder_installs_what_the_package_needs():
    root = Path(__file__).parents[2]
    whole, skill = (
        tomllib.loads((root / f / "pyproject.toml").read_text()) for f in (".", "skills/autoresearch-prompt")
    )
    extras = whole["project"]["optional-dependencies"]
    needed = whole["project"]["dependencies"] + extras["models"] + extras["metrics"]
    assert set(needed) <= set(skill["project"]["dependencies"])


@pytest.mark.parametrize("width", ["1", "2"])
def test_run_goes_from_a_naive_prompt_to_a_held_out_gain_with_no_assistant(serve, write, command, width):
    write(rows(60), NAIVE)
    edits = iter([NAIVE.replace("great", "utmost"), NAIVE.replace("care.", "care, by the rule.")])
    serve(lambda call: f'<file name="prompt.md">{next(edits)}</file>' if call.model == "writer" else model(call))
    command("init", "--model", "openai:m", "--iterations", "2")
    assert command("run", "--model", "openai:writer", "--width", width, "--json").data["outcome"] == "improved"
    assert Path("prompt.md").read_text() == NAIVE.replace("care.", "care, by the rule.")


def test_init_copies_the_example_and_overwrites_nothing(serve, command):
    serve([])
    assert command("init", "--json").data["written"] == ["prompt.md", "eval_set.jsonl", "auto-improve.yaml"]
    assert "iterations: 10" in Path("auto-improve.yaml").read_text() and command("init").exit_code == 3

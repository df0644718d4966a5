import json
import os
import sys
from pathlib import Path

import pytest
from fake_models import KEY, Answer

from autoimprove.errors import BudgetSpent, Failure
from autoimprove.models import Denied, Model, ModelFailure, Outage, Request, Settings, Usage, Wallet, each, find_json

every_provider = pytest.mark.parametrize("name", ["claude-haiku-4-5", "gpt-5-mini", "gemini-flash-latest"])
CLAUDE = """
import json, os, sys
user, system = json.load(sys.stdin)["message"]["content"], open(sys.argv[-1].partition("=")[2]).read()
seen = [user, system, sys.argv[sys.argv.index("--tools") + 1], os.environ["CLAUDE_CODE_DISABLE_ATTACHMENTS"]]
result = "Not logged in. Please run /login" if user == "fail" else json.dumps(seen)
print(json.dumps({"type": "result", "result": result, "is_error": user == "fail", "usage": {}, "total_cost_usd": 0.25}))
"""
PNG = b"\x89PNG\r\n\x1a\n\xff\xfe\xfd"


@every_provider
def test_text_and_images_reach_the_model_and_the_reply_is_priced(serve, name):
    server, spends = serve(["hello"]), []
    reply = Model(name, Wallet(on_spend=spends.append)).ask("what is this?", "be brief", [PNG])
    [call] = server.calls
    assert (call.model, call.system, call.user, call.images) == (name, "be brief", "what is this?", [PNG])
    assert (reply.text, reply.outcome) == ("hello", "ok")
    assert spends == [reply.usd] and 0 < reply.usd < 0.001


@every_provider
def test_blocked_empty_and_cut_off_replies_are_told_apart(serve, name):
    serve([Answer(stop="blocked"), "", Answer('{"a":', stop="cut-off")])
    model = Model(name)
    assert [model.ask("x").outcome for _ in range(3)] == ["blocked", "empty", "cut-off"]


@pytest.mark.parametrize("name", ["gpt-image-1", "gemini-nano-banana-2.1"])
def test_a_picture_is_drawn_blocked_or_missing(serve, name):
    serve([Answer(image=PNG, tokens=(0, 1000)), Answer(stop="blocked"), "I would rather talk"])
    model = Model(name, Wallet(cap=5))
    drawn, blocked, missing = (model.draw("a kite", "16:9") for _ in range(3))
    assert drawn.image == PNG and drawn.usd >= 0.03  # at the rate for images, not for text
    assert (blocked.outcome, missing.outcome) == ("blocked", "empty")


@every_provider
def test_rate_limits_server_errors_and_broken_responses_are_retried(serve, name, monkeypatch):
    failures = [Answer(status=429, retry_after=0.01), Answer(status=500), Answer(status=0), Answer(raw=b"<html>")]
    serve([step for failure in [*failures, Answer(raw=b"{}")] for step in (failure, "fine")])
    model = Model(name)
    assert [model.ask("x").text for _ in range(5)] == ["fine"] * 5
    assert model.wallet.calls == 7  # the two broken responses may have been billed


@every_provider
def test_a_lasting_outage_raises(serve, name, monkeypatch):
    server = serve([Answer(status=503)])
    monkeypatch.setenv("AUTO_IMPROVE_RETRY_SECONDS", "0.05")
    with pytest.raises(Outage, match="503"):
        Model(name).ask("x")
    assert len(server.calls) > 1


@every_provider
def test_a_bad_key_fails_at_once_and_is_not_repeated_in_the_message(serve, name):
    server = serve([Answer(f"invalid key {KEY}", status=401)])
    with pytest.raises(Denied) as failure:
        Model(name).ask("x")
    assert len(server.calls) == 1
    assert "invalid key" in failure.value.message and KEY not in failure.value.message


def test_a_failure_stops_the_rest_of_a_batch(serve):
    server = serve([Answer(status=400)])
    with pytest.raises(ModelFailure):
        each(Model("openai:local").ask, ["x"] * 500)
    assert len(server.calls) <= 64


def test_claude_gets_a_row_as_text_with_no_tools(serve, monkeypatch, tmp_path):
    (tmp_path / "claude").write_text(f"#!{sys.executable}\n{CLAUDE}")
    (tmp_path / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    reply = Model("claude-cli").ask("/cost @notes.txt", "be brief")
    assert json.loads(reply.text) == [" /cost @notes.txt", "be brief", "", "1"] and reply.usd == 0.25
    system = json.loads(Model("claude-cli").call(Request("c", earlier=(("a", "b"),))).text)[1]
    assert system.endswith("<user>\na\n</user>\n\n<assistant>\nb\n</assistant>")
    with pytest.raises(Denied, match="Not logged in"):
        Model("claude-cli").ask("fail")


def test_a_missing_key_is_named(serve, monkeypatch):
    serve([])
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(Denied, match="ANTHROPIC_API_KEY is not set"):
        Model().ask("x")


def test_an_unknown_price_is_none_and_cannot_be_capped(serve):
    server = serve(["hi"])
    model = Model("openai:local")
    assert model.ask("x").usd is None and model.wallet.usd is None
    with pytest.raises(Denied, match="price"):
        Model("openai:local", Wallet(cap=1)).ask("x")
    assert len(server.calls) == 1


def test_models_toml_gives_the_default_prices_and_parameters(serve, monkeypatch):
    server = serve(["hi"])
    Path("models.toml").write_text(
        'default_model = "gpt-5-mini"\n[pricing]\n"gpt-5-mini" = [10, 100]\n[parameters]\n"gpt-5-mini" = {seed = 7}'
    )
    assert Model().ask("x").usd == pytest.approx(0.002)
    assert server.calls[0].body["seed"] == 7
    monkeypatch.setenv("AUTORESEARCH_MODEL", "from-environment")
    assert (Model().name, Model("given").name) == ("from-environment", "given")


def test_a_misspelt_key_in_models_toml_is_named(serve):
    Path("models.toml").write_text('default-model = "m"\n[unrelated]')
    with pytest.raises(Failure, match="`default-model` is not a known key"):
        Settings.load()


def test_the_cap_holds_with_calls_in_flight(serve):
    server = serve([Answer("hi", tokens=(0, 1000))], latency=0.02)
    model = Model("openai:local", Wallet(cap=0.105), Settings(pricing={"local": (0, 10)}))
    with pytest.raises(BudgetSpent):
        each(lambda text: model.ask(text, max_tokens=1000), ["x"] * 100)
    assert len(server.calls) == 10 and model.wallet.usd == pytest.approx(0.1)


def test_concurrency_settles_under_a_rate_limit(serve, monkeypatch):
    server = serve(lambda call: call.user, latency=0.02, capacity=4)
    monkeypatch.setenv("AUTO_IMPROVE_RETRY_SECONDS", "10")
    questions = [str(number) for number in range(150)]
    assert [reply.text for reply in each(Model("openai:local").ask, questions)] == questions
    assert server.refused < 75


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('{"a": 1}', {"a": 1}),
        ('```json\n{"a": "}"}\n```', {"a": "}"}),
        ('Use {braces}. Answer: {"a": {"b": 2}} and {"note": 1}.', {"a": {"b": 2}}),
        ('First {"a": 1}, or rather {"a": 2}', {"a": 2}),
        ('<think>{"a": 1}</think> no idea', None),
        ('<think>perhaps {"a": 1}, but', None),
        ('perhaps {"a": 1}</think>', None),
        ('perhaps {"a": 1, "b": 1}</think>{"a": 2}', {"a": 2}),
        ('{"a": 2} <thinking>or {"a": 1}</thinking>', {"a": 2}),
        ('{"a": "ends with </think>"}', {"a": "ends with </think>"}),
        ('{"wrapper": {"a": 1}, "cut', None),
        ('{"a":' * 5000, None),
        ("[1, 2]", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_json_is_found_in_a_reply(text, found):
    assert find_json(text, ["a"]) == found


@every_provider
@pytest.mark.parametrize("cap", [None, 1])
def test_a_call_whose_cost_cannot_be_read_is_charged_the_most_it_could_cost(serve, name, cap):
    serve([Answer(raw=b"<html>"), Answer("hi", tokens=(0, 0))])
    spends = []
    model = Model(name, Wallet(cap, spends.append))
    reply = model.ask("x")
    assert spends == [reply.charged] * 2 and reply.charged > model.price(Usage(100, 4000)) and reply.usd is None


def body(status=200, **fields):
    return Answer(status=status, raw=json.dumps(fields).encode())


@every_provider
def test_earlier_turns_are_sent_with_their_roles(serve, name):
    server = serve(["hi"])
    Model(name).call(Request("c", earlier=(("a", "b"),)))
    sent = server.calls[0].body
    turns = [
        (it["role"], it.get("content") or it["parts"][0]["text"]) for it in sent.get("messages") or sent["contents"]
    ]
    assert turns == [("user", "a"), ("model" if "gemini" in name else "assistant", "b"), ("user", "c")]


@every_provider
def test_cached_input_costs_less(serve, name):
    serve([Answer("hi", tokens=(10_000, 0), cached=9000)])
    model = Model(name)
    assert 0 < model.ask("x").usd < 0.3 * model.price(Usage(10_000, 0))
    assert Model(name, settings=Settings(pricing={name: (10, 0, 1)})).ask("x").usd == pytest.approx(0.019)


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("gpt-5-mini", {"type": "insufficient_quota", "code": "credit_balance_exhausted", "message": "No credits"}),
        ("gemini-flash-latest", {"code": 429, "message": "Sorry.\n* Quota exceeded for metric: m, limit: 0, model: g"}),
    ],
)
def test_no_credit_is_not_retried_as_a_rate_limit(serve, name, error):
    server = serve([body(429, error=error)])
    with pytest.raises(Denied) as failure:
        Model(name).ask("x")
    assert len(server.calls) == 1 and "billing" in failure.value.next_step


def test_geminis_delay_is_read_from_the_body(serve, monkeypatch):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "25.5s"}]
    serve([body(429, error={"code": 429, "message": "Quota exceeded, limit: 10", "details": details}), "hi"])
    monkeypatch.setenv("AUTO_IMPROVE_RETRY_SECONDS", "60")
    monkeypatch.setattr("autoimprove.models.model.pause", lambda seconds=0: waits.append(seconds))
    waits = []
    assert Model("gemini-flash-latest").ask("x").text == "hi" and max(waits) == 25.5


@pytest.mark.parametrize("reason", ["CONTINUATION", "MALFORMED_RESPONSE", "MALFORMED_FUNCTION_CALL"])
def test_a_reply_that_gemini_did_not_finish_is_cut_off(serve, reason):
    serve([body(candidates=[{"content": {"parts": [{"text": "deli"}]}, "finishReason": reason}])])
    assert Model("gemini-flash-latest").ask("x").outcome == "cut-off"


def test_a_failure_inside_a_200_is_not_a_reply(serve):
    choice = {"message": {"content": "deli"}, "finish_reason": "error"}
    serve([body(choices=[choice]), body(choices=[choice | {"error": {"code": 502}}]), "hi", body(error={"code": 402})])
    assert Model("openai:router").ask("x").text == "hi"
    with pytest.raises(Denied):
        Model("openai:router").ask("x")


def test_a_gateway_that_refuses_max_tokens_gets_the_other_name(serve):
    refusal = Answer("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", status=400)
    server = serve(lambda call: refusal if "max_tokens" in call.body else "hi")
    model = Model("openai:gateway")
    assert [model.ask("x", max_tokens=9).text for _ in range(2)] == ["hi", "hi"]
    assert [call.body.get("max_completion_tokens") for call in server.calls] == [None, 9, 9]


@pytest.mark.parametrize(
    ("parameters", "sent", "most"),
    [
        ({"max_tokens": False}, {"max_completion_tokens": 9}, 9),
        ({"max_completion_tokens": 70}, {"max_completion_tokens": 70}, 70),
        ({"max_tokens": False, "max_completion_tokens": False}, {}, 128_000),
    ],
)
def test_parameters_change_or_remove_the_limit_and_the_cap_allows_for_it(serve, parameters, sent, most):
    server = serve(["hi"])
    model = Model("openai:m", settings=Settings(pricing={"m": (0, 1e6)}, parameters={"m": parameters}))
    model.ask("x", max_tokens=9)
    assert {key: value for key, value in server.calls[0].body.items() if key.startswith("max_")} == sent
    assert model.most_cost(Request("x", max_tokens=9)) == most

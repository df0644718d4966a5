"""Each image provider's sizes, safety blocks and errors, with replies that its SDK's own types accept."""

import json
from pathlib import Path
from typing import get_args

import openai.types.image_model
import pytest
from fake_models import Answer
from google.genai import types
from image.world import painted
from openai.types.beta.beta_response_output_item import ImageGenerationCallError

from autoimprove.files import read_text
from autoimprove.illustrate import generators, job
from autoimprove.illustrate.judge.unscored import NoScore
from autoimprove.models import Denied, Model, Wallet

OPENAI, GEMINI = (f"{name}:{job.MODELS[name][1]}" for name in ("openai", "gemini"))


def draw(name, ratio=(16, 9)):
    return generators.by_image_model(Model(name, Wallet(cap=5)), generators.DrawRequest("", "a boat", ratio))


def from_openai(status, **error):
    body = {"error": ImageGenerationCallError(**{"type": "invalid_request_error"} | error).model_dump()}
    return Answer(status=status, raw=json.dumps(body).encode())


def from_gemini(**reply):
    return Answer(raw=types.GenerateContentResponse(**reply).model_dump_json(by_alias=True, exclude_none=True).encode())


def gemini_error(code, status, message):
    return Answer(status=code, raw=json.dumps({"error": {"code": code, "message": message, "status": status}}).encode())


def test_the_default_openai_model_is_one_that_the_sdk_lists_with_no_shutdown_date():
    default, module = job.MODELS["openai"][1], openai.types.image_model
    assert default in get_args(module.ImageModel)
    assert f'"{default}"' not in read_text(Path(module.__file__)).partition("Deprecated values")[2]


def test_openai_is_asked_for_the_placements_own_shape_within_its_documented_limits(serve):
    server = serve([painted("a boat")])
    sizes = {(16, 9): "1536x864", (4, 3): "1360x1024", (1, 1): "1024x1024", (2, 1): "1536x768", (1, 8): "512x1536"}
    for ratio in sizes:
        draw(OPENAI, ratio)
    assert [call.body["size"] for call in server.calls] == list(sizes.values())
    assert "response_format" not in server.calls[0].body


def test_another_model_gets_a_standard_size_and_gemini_its_nearest_shape(serve):
    server = serve([painted("a boat")])
    draw("openai:gpt-image-1.5"), draw(GEMINI, (3, 1))
    assert server.calls[0].body["size"] == "1536x1024"
    assert server.calls[1].body["generationConfig"]["imageConfig"] == {"aspectRatio": "21:9"}


MODERATED = {"moderation_stage": "input", "categories": ["violence"]}
UNSCORED = [
    (
        OPENAI,
        from_openai(400, code="moderation_blocked", message="Rejected.", moderation_details=MODERATED),
        "blocked",
        ": Rejected. (violence)",
    ),
    (OPENAI, from_openai(400, code="invalid_value", message="Invalid size."), "draw-failed", "HTTP 400: Invalid size."),
    (OPENAI, from_openai(503, type="server_error", message="Overloaded."), "draw-failed", "HTTP 503: Overloaded."),
    (GEMINI, from_gemini(prompt_feedback={"block_reason": "PROHIBITED_CONTENT"}), "blocked", "PROHIBITED_CONTENT"),
    *(
        (GEMINI, from_gemini(candidates=[{"finish_reason": reason, "finish_message": "Reword it."}]), kind, said)
        for reason, kind, said in [
            ("IMAGE_SAFETY", "blocked", "IMAGE_SAFETY: Reword it."),
            ("IMAGE_PROHIBITED_CONTENT", "blocked", "IMAGE_PROHIBITED_CONTENT"),
            ("IMAGE_RECITATION", "blocked", "IMAGE_RECITATION"),
            ("ESCALATION", "blocked", "ESCALATION"),
            ("NO_IMAGE", "empty", "NO_IMAGE: Reword it."),
            ("IMAGE_OTHER", "empty", "IMAGE_OTHER"),
        ]
    ),
    (GEMINI, gemini_error(503, "UNAVAILABLE", "Overloaded."), "draw-failed", "HTTP 503: Overloaded."),
]


@pytest.mark.parametrize(("name", "answer", "kind", "said"), UNSCORED)
def test_a_block_or_an_error_costs_one_variant_and_gives_the_providers_words(
    serve, monkeypatch, name, answer, kind, said
):
    serve([answer])
    monkeypatch.setenv("AUTO_IMPROVE_RETRY_SECONDS", "0.01")
    with pytest.raises(NoScore) as unscored:
        draw(name)
    assert unscored.value.kind == kind and said in str(unscored.value)


@pytest.mark.parametrize(
    ("name", "answer", "advice"),
    [
        (OPENAI, from_openai(401, code="invalid_api_key", message="Incorrect API key provided."), "OPENAI_API_KEY"),
        (OPENAI, from_openai(400, code="billing_hard_limit_reached", message="Billing hard limit."), "billing"),
        (OPENAI, from_openai(429, code="insufficient_quota", message="You exceeded your quota."), "billing"),
        (GEMINI, gemini_error(400, "INVALID_ARGUMENT", "API key not valid."), "GEMINI_API_KEY"),
        (GEMINI, gemini_error(404, "NOT_FOUND", "The model is not found."), "model's name"),
    ],
)
def test_an_error_that_every_call_would_get_stops_the_run_at_once(serve, name, answer, advice):
    server = serve([answer])
    with pytest.raises(Denied) as denied:
        draw(name)
    assert advice in denied.value.next_step and len(server.calls) == 1

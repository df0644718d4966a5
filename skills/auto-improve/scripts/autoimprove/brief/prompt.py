"""The keys of a brief that only prompts use."""

import re
from typing import Annotated

from msgspec import Meta, Struct

MAX_TOKENS = 2048
ModelName = Annotated[str, Meta(description="a model, such as claude-haiku-5-5, claude-cli or openai:llama3")]
Count = Annotated[int, Meta(gt=0, description="a whole number above 0")]
Weights = Annotated[dict[str, float], Meta(description="a number for each field, such as {action: 0.6, category: 0.4}")]
Scorers = Annotated[dict[str, str], Meta(description="a scorer for each field, such as {summary: f1}")]


def is_reference(scorer: str) -> bool:
    """Whether it is the user's own, as FILE:NAME."""
    return bool(re.fullmatch(r"[^:]+\.\w+:[\w$.]+", scorer))


def own_scorers(scorers: dict[str, str]) -> dict[str, str]:
    return {field: scorer.strip() for field, scorer in scorers.items() if is_reference(scorer.strip())}


class PromptSpec(Struct, kw_only=True):
    prompt: Annotated[str, Meta(description="a path, such as prompt.md")] = ""
    eval_set: Annotated[str, Meta(description="a path, such as eval_set.jsonl")] = ""
    call: Annotated[str, Meta(description="FILE:FUNCTION, such as app.py:classify")] = ""  # in place of `model`
    expected: Annotated[list[str], Meta(description="the columns that hold right answers, such as [label]")] = []
    model: ModelName = ""
    rubric_model: ModelName = ""
    weights: Weights = {}
    scorers: Scorers = {}
    max_tokens: Count = MAX_TOKENS
    concurrency: Count | None = None


class PromptHoldoutSpec(Struct, kw_only=True):
    eval_set: Annotated[str, Meta(description="a path, such as blind.jsonl")] = ""
    weights: Weights = {}
    scorers: Scorers = {}

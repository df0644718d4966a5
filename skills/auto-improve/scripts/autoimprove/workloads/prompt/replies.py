"""The answer in a reply: a JSON object, a tool call, or plain text."""

import re
from collections.abc import Sequence
from typing import Any

from autoimprove.models import Reply, find_json, without_thinking
from autoimprove.workloads.prompt.examples import named

FENCED = re.compile(r"```[^\n`]*\n((?:(?!\n```).)*)\n```", re.DOTALL)
OPENS_AS_JSON = re.compile(r"(```\w*\s*)?\{")


def read(reply: Reply, fields: Sequence[str] = ()) -> tuple[dict[str, Any], str]:
    """The answer by key, or why there is none. With one field, a reply that is not JSON is that field's answer."""
    text = "" if reply.outcome == "blocked" else without_thinking(reply.text).strip()
    is_json = OPENS_AS_JSON.match(text)
    answer = find_json(text, fields) if reply.ok or is_json else None  # in an unfinished reply it may be a draft
    if answer and answer.keys() == {"tool", "arguments"} and isinstance(answer["arguments"], dict):
        answer |= answer["arguments"]
    if len(fields) == 1 and reply.ok and text and not is_json and not named(fields[0], answer or {}):
        return {fields[0]: fenced[1] if (fenced := FENCED.fullmatch(text)) else text}, ""
    if answer is None:
        return {}, reply.outcome if not reply.ok else "no JSON" if text else "no answer after its thinking"
    return answer, ""

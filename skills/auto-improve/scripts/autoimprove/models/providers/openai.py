"""OpenAI, and any server that speaks its chat or images API."""

import base64
import os
import re
from typing import Any

import openai
from openai.types import CompletionUsage
from openai.types.chat import ChatCompletion

from autoimprove.models.calls import (
    LIMIT_NAMES,
    FailedAttempt,
    Reply,
    ReplyOutcome,
    Request,
    Usage,
    encoded,
    media_type,
    tool_call,
)
from autoimprove.models.providers import TIMEOUT_SECONDS, garbled, key, unreachable

STOPS: dict[str, ReplyOutcome] = {"length": "cut-off", "content_filter": "blocked"}
BLOCKS = ("content_filter", "content_policy_violation", "moderation_blocked")
NO_CREDIT = ("insufficient_quota", "billing_hard_limit_reached")
UNKNOWN_FIELD = r"(?i)unsupported|not support|unrecognized|unknown|not permitted"


class Client:
    def __init__(self, model: str, parameters: dict[str, Any]) -> None:
        self.model = model
        self.parameters = {name: it for name, it in parameters.items() if not (name in LIMIT_NAMES and it is False)}
        keyless = os.environ.get("OPENAI_BASE_URL") and not os.environ.get("OPENAI_API_KEY", "").strip()
        secret = "none" if keyless else key("OPENAI_API_KEY", otherwise=", or OPENAI_BASE_URL for a local server")
        self.client = openai.OpenAI(api_key=secret, max_retries=0, timeout=TIMEOUT_SECONDS)
        # OpenAI's reasoning models refuse the older name, and some other servers ignore the newer one.
        official = self.client.base_url.host.endswith((".openai.com", ".azure.com"))
        names = [name for name in LIMIT_NAMES[:: -1 if official else 1] if parameters.get(name) is not False]
        self.limit_names = [name for name in names if name in parameters] or names  # the first is in use

    def send(self, request: Request) -> Reply:
        try:
            return self._draw(request) if request.aspect_ratio else self._chat(request)
        except openai.APIStatusError as error:
            if error.code in BLOCKS:
                return Reply(_said(error), "blocked", usd=0.0)
            status = 402 if error.code in NO_CREDIT or error.type in NO_CREDIT else error.status_code
            raise FailedAttempt(status, _said(error), error.response.headers.get("retry-after")) from None
        except openai.APIError as error:
            raise unreachable(error) from None
        except (AttributeError, IndexError, TypeError, ValueError):
            raise garbled() from None

    def _chat(self, request: Request) -> Reply:
        urls = [f"data:{media_type(image)};base64,{encoded(image)}" for image in request.images]
        pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        content = [*pictures, {"type": "text", "text": request.user}] if pictures else request.user
        system = [{"role": "system", "content": request.system}] if request.system else []
        completion = self._complete(
            [*system, *request.earlier_messages(), {"role": "user", "content": content}], request
        )
        _check(completion)
        choice, usage = completion.choices[0], _usage(completion.usage)
        if choice.message.refusal:
            return Reply(choice.message.refusal, "blocked", usage)
        functions = [call.function for call in choice.message.tool_calls or [] if hasattr(call, "function")]
        text = "".join([choice.message.content or "", *(tool_call(it.name, it.arguments) for it in functions)])
        return Reply(text, STOPS.get(choice.finish_reason, "ok"), usage)

    def _complete(self, messages: Any, request: Request) -> ChatCompletion:
        names = self.limit_names
        body = dict.fromkeys(names[:1], request.max_tokens) | self.parameters
        try:
            return self.client.chat.completions.create(model=self.model, messages=messages, extra_body=body)
        except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
            # Only its refusal shows that a gateway leads to a model which wants the other name.
            if len(names) < 2 or names[0] not in error.message or not re.search(UNKNOWN_FIELD, error.message):
                raise
            self.limit_names = names[1:]
            return self._complete(messages, request)

    def _draw(self, request: Request) -> Reply:
        result = self.client.images.generate(
            model=self.model,
            prompt=request.user,
            size=_size(self.model, request.aspect_ratio),
            response_format=openai.omit if self.model.startswith("gpt-image") else "b64_json",
            extra_body=self.parameters,
        )
        used = result.usage
        return Reply(
            usage=Usage(used.input_tokens, used.output_tokens, used.output_tokens) if used else None,
            image=base64.b64decode(result.data[0].b64_json or "") if result.data else b"",
        )


def _size(model: str, aspect_ratio: str) -> str:
    """No larger than the largest standard size, so that no shape costs more than is reserved for a picture."""
    width, height = map(float, aspect_ratio.split(":"))
    shape = max(width, height) / min(width, height)
    if re.match("gpt-image-[2-9]", model):  # these take any multiples of 16, up to 3:1
        short = min(1024, 1536 / min(shape, 3))
        sides = [round(side / 16) * 16 for side in (short * min(shape, 3), short)]
    else:
        sides = [1536 if shape > 1.2 else 1024, 1024]
    return "{}x{}".format(*(sides if width > height else sides[::-1]))


def _said(error: openai.APIStatusError) -> str:
    body = error.body if isinstance(error.body, dict) else {}
    if not body.get("message") or body.get("metadata"):  # where a gateway puts the real cause
        return str(error.body)
    categories = (body.get("moderation_details") or {}).get("categories")
    return f"{body['message']} ({', '.join(categories)})" if categories else str(body["message"])


def _check(completion: ChatCompletion) -> None:
    """OpenRouter sends HTTP 200 before its model has answered, so it reports a later failure in the body."""
    for part in (completion, *(completion.choices or [])[:1]):
        error = getattr(part, "error", None)
        if error or getattr(part, "finish_reason", "") == "error":
            code = error.get("code") if isinstance(error, dict) else None
            status = code if isinstance(code, int) and 400 <= code < 600 else 502
            raise FailedAttempt(status, str(error or "the model failed in mid-reply"), maybe_billed=status >= 500)


def _usage(used: CompletionUsage | None) -> Usage | None:
    if not (used and used.total_tokens):
        return None
    details = used.prompt_tokens_details
    read, written = (details.cached_tokens, details.cache_write_tokens) if details else (0, 0)
    return Usage(used.prompt_tokens, used.completion_tokens or 0, 0, read or 0, written or 0)

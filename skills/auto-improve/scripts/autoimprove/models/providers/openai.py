"""OpenAI, and any server that speaks its chat or images API."""

import base64
import os
from typing import Any

import openai

from autoimprove.models.calls import FailedAttempt, Reply, ReplyOutcome, Request, Usage, encoded, media_type
from autoimprove.models.providers import TIMEOUT_SECONDS, garbled, key, unreachable

STOPS: dict[str, ReplyOutcome] = {"length": "cut-off", "content_filter": "blocked"}
BLOCKS = ("content_filter", "content_policy_violation", "moderation_blocked")


class Client:
    def __init__(self, model: str, parameters: dict[str, Any]) -> None:
        self.model, self.parameters = model, parameters
        keyless = os.environ.get("OPENAI_BASE_URL") and not os.environ.get("OPENAI_API_KEY", "").strip()
        secret = "none" if keyless else key("OPENAI_API_KEY", otherwise=", or OPENAI_BASE_URL for a local server")
        self.client = openai.OpenAI(api_key=secret, max_retries=0, timeout=TIMEOUT_SECONDS)
        # OpenAI's reasoning models refuse the older name, and some other servers ignore the newer one.
        official = self.client.base_url.host.endswith((".openai.com", ".azure.com"))
        self.limit_name = "max_completion_tokens" if official else "max_tokens"

    def send(self, request: Request) -> Reply:
        try:
            return self._draw(request) if request.aspect_ratio else self._chat(request)
        except openai.APIStatusError as error:
            if error.code in BLOCKS:
                return Reply(error.message, "blocked", usd=0.0)
            status = 402 if error.code == "insufficient_quota" else error.status_code
            raise FailedAttempt(status, str(error.body), error.response.headers.get("retry-after")) from None
        except openai.APIError as error:
            raise unreachable(error) from None
        except (AttributeError, IndexError, TypeError, ValueError):
            raise garbled() from None

    def _chat(self, request: Request) -> Reply:
        urls = [f"data:{media_type(image)};base64,{encoded(image)}" for image in request.images]
        pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
        content = [*pictures, {"type": "text", "text": request.user}] if pictures else request.user
        messages: Any = [{"role": "system", "content": request.system}, {"role": "user", "content": content}]
        completion = self.client.chat.completions.create(
            model=self.model,
            messages=messages if request.system else messages[1:],
            extra_body={self.limit_name: request.max_tokens, **self.parameters},
        )
        choice, used = completion.choices[0], completion.usage
        usage = Usage(used.prompt_tokens, used.completion_tokens or 0) if used and used.total_tokens else None
        if choice.message.refusal:
            return Reply(choice.message.refusal, "blocked", usage)
        return Reply("".join(choice.message.content or ""), STOPS.get(choice.finish_reason, "ok"), usage)

    def _draw(self, request: Request) -> Reply:
        width, height = map(float, request.aspect_ratio.split(":"))
        result = self.client.images.generate(
            model=self.model,
            prompt=request.user,
            size="1536x1024" if width > 1.2 * height else "1024x1536" if height > 1.2 * width else "1024x1024",
            response_format=openai.omit if self.model.startswith("gpt-image") else "b64_json",
            extra_body=self.parameters,
        )
        used = result.usage
        return Reply(
            usage=Usage(used.input_tokens, used.output_tokens, used.output_tokens) if used else None,
            image=base64.b64decode(result.data[0].b64_json or "") if result.data else b"",
        )

"""Anthropic's Messages API."""

import os
from typing import Any

import anthropic

from autoimprove.models.calls import FailedAttempt, Reply, ReplyOutcome, Request, Usage, tool_call
from autoimprove.models.providers import TIMEOUT_SECONDS, garbled, key, unreachable
from autoimprove.models.providers.claude_cli import STOPS, content


class Client:
    def __init__(self, model: str, parameters: dict[str, Any]) -> None:
        self.model, self.parameters = model, parameters
        otherwise = ", or use the model `claude-cli`, which uses a Claude Code login, or a local server"
        secret = None if os.environ.get("ANTHROPIC_AUTH_TOKEN") else key("ANTHROPIC_API_KEY", otherwise=otherwise)
        self.messages = anthropic.Anthropic(api_key=secret, max_retries=0, timeout=TIMEOUT_SECONDS).messages

    def send(self, request: Request) -> Reply:
        try:
            messages: Any = [*request.earlier_messages(), {"role": "user", "content": content(request)}]
            message = self.messages.create(
                model=self.model,
                max_tokens=request.max_tokens,
                system=request.system or anthropic.omit,
                messages=messages,
                extra_body=self.parameters,
            )
            text = "".join(block.text for block in message.content if block.type == "text")
            text += "".join(tool_call(block.name, block.input) for block in message.content if block.type == "tool_use")
            outcome: ReplyOutcome = STOPS.get(message.stop_reason or "", "ok")
            used = message.usage
            if not used:
                return Reply(text, outcome)
            read, written = used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0
            return Reply(text, outcome, Usage(used.input_tokens + read + written, used.output_tokens, 0, read, written))
        except anthropic.APIStatusError as error:
            raise FailedAttempt(error.status_code, str(error.body), error.response.headers.get("retry-after")) from None
        except anthropic.APIError as error:
            raise unreachable(error) from None
        except (AttributeError, TypeError, ValueError):
            raise garbled() from None

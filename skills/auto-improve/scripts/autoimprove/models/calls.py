"""What goes to a model, what comes back, and how a call fails."""

import base64
import contextlib
import json
from typing import Literal

import msgspec

from autoimprove.errors import Failure

ReplyOutcome = Literal["ok", "blocked", "empty", "cut-off"]
LIMIT_NAMES = ("max_tokens", "max_completion_tokens")  # of the longest reply, in the body of a request


class Request(msgspec.Struct, frozen=True):
    user: str
    system: str = ""
    images: tuple[bytes, ...] = ()
    max_tokens: int = 4096
    aspect_ratio: str = ""  # such as 16:9; asks for a picture instead of text
    earlier: tuple[tuple[str, str], ...] = ()  # exchanges before `user`: what the user said, and the assistant

    def earlier_messages(self, assistant: str = "assistant") -> list[dict[str, str]]:
        turns = (turn for exchange in self.earlier for turn in zip(("user", assistant), exchange, strict=True))
        return [{"role": role, "content": text} for role, text in turns]


class Usage(msgspec.Struct, frozen=True):
    input: int  # with those read from the provider's cache, or written to it
    output: int  # with thinking and image tokens
    image: int = 0
    cache_read: int = 0
    cache_write: int = 0


class Reply(msgspec.Struct):
    text: str = ""  # for a block, the provider's reason if it gave one
    outcome: ReplyOutcome = "ok"
    usage: Usage | None = None
    image: bytes = b""
    usd: float | None = None  # None when the price or the usage is unknown
    seconds: float = 0.0
    assumed_usd: float | None = None  # when the usage is unknown, the most that the call could have cost

    @property
    def charged(self) -> float:
        return self.usd or self.assumed_usd or 0.0

    @property
    def ok(self) -> bool:
        return self.outcome == "ok"


class ModelFailure(Failure):
    """The model did not answer, so there is nothing to score."""


class Denied(ModelFailure):
    """A missing or bad key, no credit, or an unknown model: every later call would fail too."""


class Invalid(ModelFailure):
    """The provider refuses this request, say for its length. Another might go through."""


class Outage(ModelFailure):
    """A rate limit, a server error or no connection, which outlasted the retries."""


class FailedAttempt(Exception):
    """One failed attempt, as a provider reports it. The status is HTTP's, or 0 for no usable response."""

    def __init__(self, status: int, message: str, retry_after: str | None = None, maybe_billed: bool = False) -> None:
        super().__init__(f"HTTP {status}: {message}" if status else message)
        self.status = status
        self.maybe_billed = maybe_billed  # the model may have answered, though the reply was lost
        try:
            self.wait = max(0.0, float(retry_after or 0))
        except ValueError:
            self.wait = 0.0


def tool_call(name: str | None, arguments: object) -> str:
    """A line for the end of a reply's text, so that a call is read and shown as any other JSON is."""
    if isinstance(arguments, str):
        with contextlib.suppress(ValueError):
            arguments = json.loads(arguments)
    return "\n" + json.dumps({"tool": name, "arguments": arguments or {}}, ensure_ascii=False)


def media_type(image: bytes) -> str:
    return {b"\xff\xd8": "image/jpeg", b"RI": "image/webp", b"GI": "image/gif"}.get(image[:2], "image/png")


def encoded(image: bytes) -> str:
    return base64.b64encode(image).decode()

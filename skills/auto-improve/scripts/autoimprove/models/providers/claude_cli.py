"""`claude -p`, on the user's Claude Code account, with no tools and none of their other settings."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from autoimprove import process
from autoimprove.models import claude_code
from autoimprove.models.calls import FailedAttempt, Reply, ReplyOutcome, Request, Usage, encoded, media_type
from autoimprove.models.providers import TIMEOUT_SECONDS

STOPS: dict[str, ReplyOutcome] = {
    "max_tokens": "cut-off",
    "model_context_window_exceeded": "cut-off",
    "pause_turn": "cut-off",
    "refusal": "blocked",
}
COMMAND = (*claude_code.COMMAND, *claude_code.NO_EXTENSIONS, "--input-format=stream-json")
NO_TOOLS = ("--tools", "", "--setting-sources", "")
ENVIRONMENT = {**claude_code.NO_ATTACHMENTS, "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1", "CLAUDE_CODE_MAX_RETRIES": "0"}


def content(request: Request) -> Any:
    """A user message in Anthropic's form."""
    sources = [{"type": "base64", "media_type": media_type(i), "data": encoded(i)} for i in request.images]
    pictures = [{"type": "image", "source": source} for source in sources]
    return [*pictures, {"type": "text", "text": request.user}] if pictures else request.user


class Client:
    def __init__(self, model: str, parameters: dict[str, Any]) -> None:
        self.model = model

    def send(self, request: Request) -> Reply:
        if request.user.startswith("/"):  # which would be read as a command
            request = msgspec.structs.replace(request, user=f" {request.user}")
        message = {"type": "user", "message": {"role": "user", "content": content(request)}}
        with tempfile.TemporaryDirectory() as folder:
            system = Path(folder, "system")
            system.write_bytes(_system_prompt(request).encode())
            environment = ENVIRONMENT | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_tokens)}
            settings = claude_code.settings_option(Path(folder), environment)
            result = process.run(
                [*COMMAND, *NO_TOOLS, settings, f"--model={self.model}", f"--system-prompt-file={system}"],
                timeout=TIMEOUT_SECONDS,
                cwd=Path(folder),
                env={**os.environ, **environment},
                stdin=json.dumps(message).encode() + b"\n",
            )
        return _read(result)


def _system_prompt(request: Request) -> str:
    """`claude -p` takes no turns of the assistant, so earlier ones are quoted here."""
    turns = ("<{role}>\n{content}\n</{role}>".format_map(turn) for turn in request.earlier_messages())
    so_far = ["The conversation so far:", *turns] if request.earlier else []
    return "\n\n".join([request.system or "Answer the user.", *so_far])


def _read(result: process.Result) -> Reply:
    event = claude_code.result_of(result)
    if not event:
        status = 0 if result.over else 400  # only a hang is worth another attempt
        why = f"claude gave no result: {result.tail}"
        raise FailedAttempt(status, why, maybe_billed=not claude_code.never_began(result))
    outcome = STOPS.get(event.stop_reason or "", "ok")
    if event.is_error and "output token maximum" in event.text:
        outcome = "cut-off"
    elif event.is_error and outcome == "ok":
        status = event.api_error_status or (401 if "/login" in event.text else 0)
        raise FailedAttempt(status, event.text, maybe_billed=event.usd != 0)
    counts = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")
    given, read, written, output = (event.usage.get(count) or 0 for count in counts)
    return Reply(event.text, outcome, Usage(given + read + written, output, 0, read, written), usd=event.usd)

"""`claude -p`, on the user's Claude Code login, with no tools and none of their settings."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from autoimprove import process
from autoimprove.models.calls import FailedAttempt, Reply, ReplyOutcome, Request, Usage, encoded, media_type
from autoimprove.models.providers import TIMEOUT_SECONDS

STOPS: dict[str, ReplyOutcome] = {
    "max_tokens": "cut-off",
    "model_context_window_exceeded": "cut-off",
    "refusal": "blocked",
}
COMMAND = [
    *("claude", "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"),
    *("--tools", "", "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands"),
    "--no-session-persistence",
]
ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or an @path in a row would send that file
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
}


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
            system.write_bytes((request.system or "Answer the user.").encode())
            result = process.run(
                [*COMMAND, f"--model={self.model}", f"--system-prompt-file={system}"],
                timeout=TIMEOUT_SECONDS,
                cwd=Path(folder),
                env={**os.environ, **ENVIRONMENT, "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_tokens)},
                stdin=json.dumps(message).encode() + b"\n",
            )
        try:
            ending = json.loads(result.stdout.splitlines()[-1])
            text, used = ending["result"], ending["usage"]
        except (IndexError, KeyError, ValueError):
            raise FailedAttempt(0 if result.over else 400, f"claude gave no result: {result.tail}") from None
        outcome = STOPS.get(ending.get("stop_reason"), "ok")
        if ending.get("is_error") and "output token maximum" in text:
            outcome = "cut-off"
        elif ending.get("is_error") and outcome == "ok":
            raise FailedAttempt(ending.get("api_error_status") or (401 if "/login" in text else 0), text)
        given = sum(used.get(f"{kind}input_tokens", 0) for kind in ("", "cache_read_", "cache_creation_"))
        return Reply(text, outcome, Usage(given, used.get("output_tokens", 0)), usd=ending.get("total_cost_usd"))

"""Running `claude -p`, for the `claude-cli` model and the agent proposer alike: who pays, and what it reports."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

import msgspec

from autoimprove import process
from autoimprove.errors import Failure
from autoimprove.files import read_text

# The form of `--output-format=json` depends on the user's `verbose` setting. This one does not.
COMMAND = ("claude", "-p", "--verbose", "--output-format=stream-json", "--no-session-persistence")
NO_EXTENSIONS = ("--strict-mcp-config", "--disable-slash-commands")
# Both callers turn the user's settings off, with their permissions and hooks. These only say who answers and who pays.
ACCOUNT_SETTINGS = (
    *("env", "modelOverrides", "apiKeyHelper", "proxyAuthHelper"),
    *("awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
)
NO_ATTACHMENTS = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"
}  # or an @path in a row or a failing input would send that file


def settings_option(private: Path, environment: dict[str, str], also: tuple[str, ...] = ()) -> str:
    """Writes the user's account settings, and those in `also`, into the `private` folder."""
    theirs: dict[str, Any] = {}
    with contextlib.suppress(OSError, ValueError, RecursionError, Failure):  # the client skips a broken file too
        home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        theirs = msgspec.json.decode(read_text(home / "settings.json"), type=dict)
    ours = {key: theirs[key] for key in (*ACCOUNT_SETTINGS, *also) if key in theirs}
    # A variable in the settings overrides the process's own, so ours must be there too.
    ours["env"] = ours["env"] | environment if isinstance(ours.get("env"), dict) else environment
    (file := private / "settings.json").write_text(json.dumps(ours))
    return f"--settings={file}"


class Denial(msgspec.Struct):
    tool_name: str = ""
    tool_input: dict[str, Any] = {}


class ResultEvent(msgspec.Struct):
    type: str
    result: str | None = None
    errors: list[str] = []
    is_error: bool = False
    stop_reason: str | None = None
    terminal_reason: str | None = None
    api_error: Any = None
    api_error_status: int | None = None
    permission_denials: list[Denial] = []
    usage: dict[str, Any] = {}
    total_cost_usd: Any = None

    @property
    def text(self) -> str:
        return self.result or "; ".join(self.errors)

    @property
    def usd(self) -> float | None:
        """None if it is missing or absurd. Only a call that failed before any reply can be free."""
        usd = self.total_cost_usd
        if not isinstance(usd, int | float) or usd < 0:
            return None
        return usd if usd or (self.is_error and not self.usage.get("output_tokens")) else None


def result_of(ended: process.Result) -> ResultEvent | None:
    for line in reversed(ended.stdout.splitlines()):
        with contextlib.suppress(ValueError, RecursionError):
            if (event := msgspec.json.decode(line, type=ResultEvent)).type == "result":
                return event
    return None


def never_began(ended: process.Result) -> bool:
    """It prints an event before its first call, so one that refused its options in silence has cost nothing."""
    return ended.code == 1 and not ended.over and not ended.stdout

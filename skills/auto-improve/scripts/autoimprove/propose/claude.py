"""Claude Code as a proposer: confined to the scratch copy, with no shell, and metered."""

import re
from pathlib import Path

from autoimprove import process
from autoimprove.errors import Failure
from autoimprove.models import claude_code
from autoimprove.process.child import tail
from autoimprove.propose.agent import AgentResult, Assistant
from autoimprove.propose.base import Briefing

TOOLS = ("--restricted", "--tools=Read,Glob,Grep,Edit,Write", "--permission-mode=acceptEdits")
LEAST_BUDGET = 1e-6  # dollars; the option refuses 0


class Claude(Assistant):
    metered = True

    def draft_name(self, target: str) -> str:
        """Claude Code edits no live configuration, such as `.claude/`, unattended. A draft is not live."""
        return re.sub(r"(?<![^/])\.", "dot-", target)

    def command(self, briefing: Briefing, private: Path) -> list[str]:
        settings = claude_code.settings_option(private, claude_code.NO_ATTACHMENTS, also=("model", "effortLevel"))
        command = [*claude_code.COMMAND, *claude_code.NO_EXTENSIONS, *TOOLS, settings, *self.model_flag]
        if briefing.usd_left is not None:
            command.append(f"--max-budget-usd={max(briefing.usd_left, LEAST_BUDGET):.6f}")
        return command

    def ending(self, result: process.Result) -> AgentResult:
        event = claude_code.result_of(result)
        if not event:
            usd = 0.0 if claude_code.never_began(result) else None
            return AgentResult("", f"claude gave no result:\n{result.tail}", usd=usd)
        if result.over:
            return AgentResult("", str(result.over), usd=event.usd)
        edits = [denial for denial in event.permission_denials if denial.tool_name in ("Edit", "Write")]
        denied = tuple(str(denial.tool_input.get("file_path")) for denial in edits)
        if not event.is_error:
            return AgentResult(event.text, usd=event.usd, denied=denied)
        status = event.api_error_status
        if event.usd == 0 and (status in (401, 403) or event.api_error == "no_credential"):
            fix = "run `claude` and sign in, then run the same command again"
            raise Failure(f"claude cannot sign in: {event.text}", fix)
        busy = event.terminal_reason == "api_error" and (not status or status == 429 or status >= 500)
        return AgentResult("", tail(event.text.encode(errors="replace")) or "claude failed", busy, event.usd, denied)

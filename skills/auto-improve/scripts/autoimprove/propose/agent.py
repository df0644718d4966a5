"""Proposers that are programs: each call is a new process, which edits the target in a scratch copy."""

import contextlib
import json
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from autoimprove import process
from autoimprove.errors import Failure
from autoimprove.files import read_text
from autoimprove.process.child import tail
from autoimprove.propose.base import Briefing, NoProposal, Proposal, Proposer
from autoimprove.propose.scratch import Scratch, take_target
from autoimprove.redaction import redact
from autoimprove.report import figures
from autoimprove.run.session import Session

TASK = """

# How to deliver it

Edit {targets} in this folder, which is a scratch copy of the project. Edits to other files are thrown away.
A harness then checks and measures the change, so you need not. Some files are left out on purpose: look for nothing \
outside this folder. End with one line that states the idea in at most twelve words.
"""
BUSY = re.compile(r"rate.?limit|usage limit|too many requests|overloaded|\b(429|529)\b", re.IGNORECASE)
LEADING_OUT = ("OLDPWD", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "CLAUDECODE", "CLAUDE_PROJECT_DIR")
OUTPUT_BYTES = 2**20  # of the end of what it prints


class AgentResult(NamedTuple):
    said: str
    fault: str = ""
    busy: bool = False
    usd: float | None = 0.0  # None when it is metered, but did not say


class Agent(Proposer):
    """Any shell command. It gets the briefing on stdin, and its last line of output is the try's note."""

    metered = False
    edits_atomically = False  # whether what it leaves after a fault is still worth judging

    def __init__(self, session: Session, name: str, model: str = "") -> None:
        super().__init__(session)
        self.name, self.scratch = name, Scratch(session)
        self.model_flag = [f"--model={model}"] if model else []
        self.folder = os.path.dirname(session.store.run.brief_path)  # where it starts

    def command(self, briefing: Briefing, private: Path) -> str | list[str]:
        return self.name

    def ending(self, result: process.Result) -> AgentResult:
        if result.code in (126, 127):
            fix = "give a program on PATH, or a path that is absolute or lies in the project"
            raise Failure(f"the agent could not be started:\n{result.tail}", fix)
        fault = "" if result.ok else result.tail
        return AgentResult(result.stdout.decode(errors="replace"), fault, bool(BUSY.search(fault)))

    def propose(self, briefing: Briefing) -> Proposal:
        with self.scratch.holding(briefing.incumbent) as root:
            ending = self.ending(self._run(briefing, root))
            usd = self.usual_usd if ending.usd is None else ending.usd
            try:
                version = take_target(root, briefing.incumbent)
            except NoProposal as lack:
                raise NoProposal(lack.why, usd) from None
        changed = version != briefing.incumbent
        if ending.fault and not (changed and self.edits_atomically):
            if changed:
                self.session.store.keep_version(version, "left by an agent that did not end well")
            raise NoProposal(ending.fault, usd, ending.busy)
        note = figures.one_line(redact(ending.said.strip().rpartition("\n")[2]), 200)
        return Proposal(note or f"an edit by {figures.one_line(redact(self.name), 60)}", version, usd)

    def _run(self, briefing: Briefing, root: Path) -> process.Result:
        cwd, prompt, output = root / self.folder, root.parent / "briefing.md", root.parent / "output"
        cwd.mkdir(parents=True, exist_ok=True)
        targets = [os.path.relpath(root / name, cwd) for name in briefing.incumbent.files]
        task = TASK.format(targets=", ".join(f"`{name}`" for name in targets))
        prompt.write_bytes((briefing.text() + self._failing_rows(briefing) + task).encode(errors="replace"))
        environment = {name: value for name, value in os.environ.items() if name not in LEADING_OUT} | {
            "PWD": str(cwd),
            "AUTO_IMPROVE_BRIEFING": str(prompt),
            "AUTO_IMPROVE_TARGET": "\n".join(targets),
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or an @path in a failing input would send that file
        }
        result = process.run(
            self.command(briefing, root.parent),
            timeout=briefing.seconds_left,
            cwd=cwd,
            env=environment,
            stdin=prompt,
            stdout=output,
            stop=self.stopping,
        )
        with output.open("rb") as printed, (self.session.store.folder / "agent.log").open("ab") as log:
            printed.seek(max(0, output.stat().st_size - OUTPUT_BYTES))
            result = result._replace(stdout=printed.read())
            said = redact((result.log + result.stdout).decode(errors="replace"))
            log.write(f"--- before try {self.session.store.count() + 1}\n{said}\n".encode(errors="replace"))
        return result

    def _failing_rows(self, briefing: Briefing) -> str:
        """The scratch copy has no eval set, so the open rows that fail come with the briefing."""
        if not self.session.store.run.brief.is_prompt:
            return ""
        from autoimprove.propose.study import failure_report

        with self.scratch.lock:
            return f"\n\n# Failures\n\n{failure_report(self.session, briefing.incumbent)}"


class Assistant(Agent):
    """A coding assistant that is known by name. It sees the whole copy, so it starts at its root."""

    edits_atomically = True

    def __init__(self, session: Session, name: str, model: str = "") -> None:
        if not shutil.which(name):
            raise Failure(f"`{name}` is not on PATH", "install it, or name another agent")
        super().__init__(session, name, model)
        self.folder = ""


class Codex(Assistant):
    def command(self, briefing: Briefing, private: Path) -> list[str]:
        confined = ("--sandbox=workspace-write", "--ignore-user-config", "--ignore-rules")
        return ["codex", "exec", *confined, "--skip-git-repo-check", "--ephemeral", *self.model_flag, "-"]


class Claude(Assistant):
    metered = True
    # --restricted ignores the user's settings, permissions and hooks included. These say only who answers and who pays.
    SETTINGS = ("model", "effortLevel", "env", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport")

    def command(self, briefing: Briefing, private: Path) -> list[str]:
        theirs, ours = {}, private / "settings.json"
        with contextlib.suppress(OSError, ValueError, Failure):
            home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
            theirs = json.loads(read_text(home / "settings.json"))
        ours.write_text(json.dumps({key: theirs[key] for key in self.SETTINGS if key in theirs}))
        return [
            *("claude", "-p", "--output-format=json", "--no-session-persistence", f"--settings={ours}"),
            *("--restricted", "--tools=Read,Glob,Grep,Edit,Write", "--permission-mode=acceptEdits"),
            *("--strict-mcp-config", "--disable-slash-commands", *self.model_flag),
            *([] if briefing.usd_left is None else [f"--max-budget-usd={max(briefing.usd_left, 1e-6):.6f}"]),
        ]

    def ending(self, result: process.Result) -> AgentResult:
        try:
            told = json.loads(result.stdout.splitlines()[-1])
            usd = float(told["total_cost_usd"])
        except (IndexError, KeyError, TypeError, ValueError):
            return AgentResult("", f"claude gave no result:\n{result.tail}", usd=None)
        said, status = str(told.get("result") or "; ".join(told.get("errors", []))), told.get("api_error_status")
        if result.over:
            return AgentResult("", str(result.over), usd=usd)
        if not told.get("is_error"):
            return AgentResult(said, usd=usd)
        if not usd and (status in (401, 403) or told.get("api_error") == "no_credential"):
            raise Failure(f"claude cannot sign in: {said}", "run `claude` and sign in, then run the same command again")
        busy = told.get("terminal_reason") == "api_error" and (not status or status == 429 or status >= 500)
        return AgentResult("", tail(said.encode(errors="replace")) or "claude failed", busy, usd)


def agent_named(session: Session, name: str, model: str) -> Agent:
    return {"claude": Claude, "codex": Codex}.get(name, Agent)(session, name, model)

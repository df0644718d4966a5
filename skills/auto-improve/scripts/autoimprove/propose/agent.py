"""Proposers that are programs: each call is a new process, which edits the target in a scratch copy."""

import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

from autoimprove import process
from autoimprove.errors import Failure
from autoimprove.models.claude_code import NO_ATTACHMENTS
from autoimprove.propose.base import Briefing, NoProposal, Proposal, Proposer
from autoimprove.propose.scratch import Scratch, take_target
from autoimprove.propose.study import FailureReports
from autoimprove.redaction import redact
from autoimprove.report import figures
from autoimprove.run.session import Session
from autoimprove.wording import listing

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
    denied: tuple[str, ...] = ()  # the files that it was not allowed to edit


class Agent(Proposer):
    """Any shell command. It gets the briefing on stdin, and its last line of output is the try's note."""

    metered = False
    edits_atomically = False  # whether what it leaves after a fault is still worth judging

    def __init__(self, session: Session, name: str, model: str = "") -> None:
        super().__init__(session)
        self.name = name
        self.scratch = Scratch(session)
        self._failures = FailureReports(session)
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

    def draft_name(self, target: str) -> str:
        """Where the target lies in the scratch copy."""
        return target

    def propose(self, briefing: Briefing) -> Proposal:
        with self.scratch.holding(briefing.incumbent, self.draft_name) as root:
            result = self._run(briefing, root)
            ending = self.ending(result)
            self._log(result.log.decode(errors="replace") + ending.said)
            usd = self.assumed_usd(briefing.usd_left) if ending.usd is None else ending.usd
            try:
                version = take_target(self.session.store, root, briefing.incumbent, self.draft_name)
            except NoProposal as lack:
                raise NoProposal(lack.why, usd) from None
        changed = version != briefing.incumbent
        denied = {root / path for path in ending.denied}
        blocked = [name for name in briefing.incumbent.files if denied & {root / name, root / self.draft_name(name)}]
        if blocked and not changed:
            self.session.store.spend(usd)
            raise Failure(
                f"{self.name} was denied permission to edit {listing(blocked)}, so asking again would only cost more",
                "let a model propose with `--model MODEL` alone, or make the edits yourself with `auto-improve try`",
            )
        if ending.fault and not (changed and self.edits_atomically):
            if changed:
                self.session.store.keep_version(version, "left by an agent that did not end well")
            raise NoProposal(ending.fault, usd, ending.busy)
        last_line = ending.said.strip().rpartition("\n")[2]
        note = last_line or f"an edit by {figures.one_line(self.name, 60)}"
        return Proposal(figures.one_line(redact(note), 200), version, usd)

    def _run(self, briefing: Briefing, root: Path) -> process.Result:
        drafts = {name: self.draft_name(name) for name in self.session.store.run.targets}
        cwd, prompt, output = root / self.folder, root.parent / "briefing.md", root.parent / "output"
        cwd.mkdir(parents=True, exist_ok=True)
        targets = [os.path.relpath(root / draft, cwd) for draft in drafts.values()]
        task = TASK.format(targets=", ".join(f"`{name}`" for name in targets))
        task += "".join(f"`{draft}` is the draft of `{name}`.\n" for name, draft in drafts.items() if draft != name)
        prompt.write_bytes((briefing.text() + self._failing_rows(briefing) + task).encode(errors="replace"))
        environment = {name: value for name, value in os.environ.items() if name not in LEADING_OUT} | {
            "PWD": str(cwd),
            "AUTO_IMPROVE_BRIEFING": str(prompt),
            "AUTO_IMPROVE_TARGET": "\n".join(targets),
            **NO_ATTACHMENTS,  # a command of the user's own may well run `claude`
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
        with output.open("rb") as printed:
            printed.seek(max(0, output.stat().st_size - OUTPUT_BYTES))
            return result._replace(stdout=printed.read())

    def _log(self, printed: str) -> None:
        store = self.session.store
        with (store.folder / "agent.log").open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"--- before try {store.count() + 1}\n{redact(printed)}\n")

    def _failing_rows(self, briefing: Briefing) -> str:
        """The scratch copy has no eval set, so the open rows that fail come with the briefing."""
        if not self.session.store.run.brief.is_prompt:
            return ""
        with self.scratch.lock:
            return f"\n\n# Failures\n\n{self._failures.next(briefing.incumbent)}"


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


def agent_named(session: Session, name: str, model: str) -> Agent:
    from autoimprove.propose.claude import Claude  # which builds on this module

    return {"claude": Claude, "codex": Codex}.get(name, Agent)(session, name, model)

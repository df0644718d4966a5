"""Answer Claude Code's hook events. They are a help: the harness's own checks hold without them."""

import contextlib
import json
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autoimprove.errors import Failure
from autoimprove.hosts import access
from autoimprove.report.status import describe
from autoimprove.run import budget, open_runs, runs, watch
from autoimprove.run.store import Store, run_ids

Event = dict[str, Any]
DRIVING_COMMAND = re.compile(r"\b(start|try)\b")
DRIVING_OUTPUT = re.compile(r'started run \d|: (KEEP|REVERT)|"(verdict|run)": "|carries on, and')


def answer(event: Event) -> str:
    """What to print for this event; usually nothing."""
    handle = HANDLERS.get(event.get("hook_event_name", ""))
    replies = (handle(event, store, driver == event.get("session_id")) for store, driver in _open_runs() if handle)
    return next(filter(None, replies), "")


def _open_runs() -> Iterator[tuple[Store, str]]:
    for root, driver in open_runs.registered():
        store = None
        with contextlib.suppress(Failure, sqlite3.DatabaseError):  # one damaged run must not unguard the others
            store = runs.editing(root) if run_ids(root) else None
        if store:
            yield store, driver
        else:
            open_runs.unregister(root)


def _is_near(event: Event, store: Store) -> bool:
    cwd = Path(event.get("cwd", "/")).resolve()
    return cwd.is_relative_to(store.root) or store.root.is_relative_to(cwd)


def _before_tool(event: Event, store: Store, driving: bool) -> str | None:
    reason = access.objection(store, event.get("tool_name", ""), event.get("tool_input", {}), Path(event["cwd"]))
    decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    return json.dumps({"hookSpecificOutput": decision}) if reason else None


def _after_tool(event: Event, store: Store, driving: bool) -> None:
    command, response = event.get("tool_input", {}).get("command", ""), event.get("tool_response")
    output = " ".join(map(str, response.values())) if isinstance(response, dict) else str(response)
    if DRIVING_COMMAND.search(command) and DRIVING_OUTPUT.search(output):
        named = [other.root for other in open_runs.registered() if str(other.root) in command + output]
        if store.root == max(named, key=lambda root: len(str(root))) if named else _is_near(event, store):
            open_runs.register(store.root, event["session_id"])


def _on_prompt(event: Event, store: Store, driving: bool) -> None:
    """Once the person has spoken, the assistant is free to answer and stop, until its next try."""
    if driving:
        open_runs.register(store.root, "")


def _on_stop(event: Event, store: Store, driving: bool) -> str | None:
    if not driving or budget.why_over(store) or watch.tampered(store):
        return None
    reason = (
        f"The auto-improve run in {store.root} is still open ({budget.usage(store)}). Make the next change and run "
        "`auto-improve try`; if no idea is left, run `auto-improve finish`, since nothing is proven until then."
    )
    return json.dumps({"decision": "block", "reason": reason})


def _after_compaction(event: Event, store: Store, driving: bool) -> str | None:
    if not (driving or _is_near(event, store)):
        return None
    data, text = describe(store)
    return f"An auto-improve run is open in {store.root}.\n{text}\nnext: {data['next']}"


HANDLERS = {
    "PreToolUse": _before_tool,
    "PostToolUse": _after_tool,
    "UserPromptSubmit": _on_prompt,
    "Stop": _on_stop,
    "SessionStart": _after_compaction,
}

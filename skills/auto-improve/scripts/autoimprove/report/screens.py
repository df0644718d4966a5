"""What the commands print. Each result fits a small screen and ends with one next step."""

import os
import shlex
from pathlib import Path
from typing import Any

import msgspec

from autoimprove.judges.base import Verdict
from autoimprove.report import figures
from autoimprove.report.figures import View
from autoimprove.run import budget
from autoimprove.run.policy import policy_of
from autoimprove.run.records import Feedback, Try, Undone
from autoimprove.run.store import Store, find_root

BRIEF_CHECKED = 230  # letters: two lines of a screen


def next_step(store: Store, seen_from: Path | None = None) -> str:
    run = store.run
    if run.outcome:
        return f"read {os.path.relpath(store.folder / 'report.md')}"
    if over := budget.why_over(store):
        return f"{over}; run `auto-improve finish`"
    if driver := policy_of(run).driver:
        return f"run `{driver} {store.id}`"
    targets = ", ".join(os.path.relpath(store.root / target, seen_from) for target in run.targets)
    if budget.paired_is_due(run):
        paired = f"make one paired mutation (two edits that only help together) in {targets}"
        return (
            f"{run.flat} tries without a keep: {paired}, then `auto-improve try -m NOTE`; if it fails, the run is over"
        )
    return f"make one change to {targets}, then run `auto-improve try -m NOTE`"


def verdict_data(verdict: Verdict) -> dict[str, Any]:
    return {"verdict": "keep" if verdict.keep else "revert", **msgspec.to_builtins(verdict)}


def try_data(made: Try) -> dict[str, Any]:
    """The one form of a try outside the ledger: for --json, the page, results.tsv and an image run's log."""
    about = {name: value for name, value in msgspec.structs.asdict(made).items() if name not in ("number", "verdict")}
    return {**verdict_data(made.verdict), "verdict": standing(made), "try": made.number or None, **about}


def standing(made: Try) -> str:
    return made.taken_back or ("keep" if made.verdict.keep else "revert")


def idea(made: Try) -> str:
    return ": ".join(filter(None, [f"fix of try {made.fixes}" if made.fixes else "", made.note]))


def try_line(made: Try) -> str:
    gain, note = figures.gain(made.verdict), figures.one_line(idea(made), 60)
    return f"{made.number:>3}  {standing(made):8}  {made.verdict.reason:12}  {gain:25}  {note}"


def try_text(store: Store, made: Try, in_full: bool = False) -> str:
    verdict = made.verdict
    head = f"try {made.number}: " if made.number else ""
    head += standing(made).upper() + ("" if verdict.keep else f" ({verdict.reason})")
    if verdict.before is not None:
        head += f"  {figures.change(verdict, store.run.brief.metric)}"
        head += f" against the version before try {made.fixes}" if made.fixes else ""
    lines = [figures.indented(text) for text in (verdict.why, *(f"note: {note}" for note in verdict.notes)) if text]
    return "\n".join([head, *lines, *checked_lines(verdict.checked, in_full)])


def checked_lines(checked: list[str], in_full: bool = False) -> list[str]:
    if not checked:
        return []
    if in_full:
        return ["  checked:", *(f"    {figures.one_line(item)}" for item in checked)]
    return [f"  checked: {figures.one_line('; '.join(checked), BRIEF_CHECKED)}"]


def remark(store: Store, given: Feedback) -> str:
    made = store.try_numbered(given.number)
    about = f"on try {made.number} ({figures.one_line(made.note, 80)})" if made else "on the run"
    thumb = {"up": "thumbs up", "down": "thumbs down", "best": "chosen as best"}.get(given.thumb, "")
    return f"{about}: {'; '.join(filter(None, [thumb, figures.one_line(given.note)]))}"


def feedback_lines(remarks: list[str]) -> list[str]:
    return [f"the user's feedback {line}" for line in remarks]


def tried(store: Store, made: Try, feedback: list[Feedback]) -> View:
    usage = budget.usage(store)
    remarks = [remark(store, given) for given in feedback]
    data = {**try_data(made), "feedback": remarks, "budget": usage.as_data(), "next": next_step(store)}
    if made.fixes and not made.verdict.keep:
        ways = "mend it another way with `auto-improve try --fix`, or take it back with `auto-improve undo`"
        data["next"] = f"try {made.fixes} stands as it was: {ways}"
    return View(data, "\n".join([try_text(store, made), *feedback_lines(remarks), f"used: {usage}"]))


def undone(store: Store, result: Undone) -> View:
    kept, value = store.kept(), figures.amount(store.run.value, store.run.brief.metric)
    lines = [f"undid try {made.number}: {figures.one_line(idea(made), 80)}" for made in result.tries]
    back_at = f"try {kept[-1].number}" if kept else "the original"
    lines.append(f"the run is back at {back_at}: {store.run.brief.metric.label} {value}")
    if result.is_edit_waiting:
        lines.append("an edit that has not been judged is still in the target")
    if result.set_aside:
        lines.append(f"an edit that overlapped was set aside; `auto-improve show {result.set_aside}` has it")
    data = {
        "undone": [made.number for made in result.tries],
        "value": store.run.value,
        "pending_edit": result.is_edit_waiting,
        "saved": result.set_aside,
        "next": next_step(store),
    }
    return View(data, "\n".join(lines))


def started(store: Store, audit_text: str, audit_data: dict[str, Any]) -> View:
    step = next_step(store)
    if find_root(Path.cwd().resolve()) != store.root:
        step = f"cd {shlex.quote(str(store.root))}, then {next_step(store, store.root)}"
    usage = budget.usage(store)
    data = {**audit_data, "run": store.id, "root": str(store.root), "budget": usage.as_data(), "next": step}
    return View(data, f"started run {store.id}\n{audit_text}\nused: {usage}")


def log(store: Store, last: int | None) -> View:
    tries = store.tries(last=last)
    lines = [try_line(made) for made in tries] or ["no tries yet"]
    if hidden := store.count() - len(tries):
        lines.insert(0, f"({hidden} earlier; --all shows them)")
    aside = store.set_aside()
    lines += [f"set aside: {version} ({because})" for version, because in (aside[-3:] if last else aside)]
    data = {"tries": [try_data(made) for made in tries], "total": store.count(), "set_aside": dict(aside)}
    step = "`auto-improve show N` gives a try's diff and why it lost" if tries else next_step(store)
    return View({**data, "next": step}, "\n".join(lines))


def spent(store: Store) -> View:
    usage, run = budget.usage(store), store.run
    flat = f"\nflat: {run.flat} of {run.budget.flat_rounds} tries without a keep" if run.budget.flat_rounds else ""
    data = {**usage.as_data(), "flat": run.flat, "flat_rounds": run.budget.flat_rounds, "next": next_step(store)}
    return View(data, f"used: {usage}{flat}")


def version_named(store: Store, name: str) -> tuple[str, Try | None]:
    """A try's number, 0 for the original, or the id of an edit that was set aside."""
    made = store.try_numbered(int(name)) if name.isdecimal() and len(name) < 10 else None
    if made:
        return made.candidate, made
    return (store.run.original if name == "0" else name), None


def shown(store: Store, name: str) -> View:
    version, made = version_named(store, name)
    base = store.version(made.incumbent if made else store.run.incumbent)
    diff = base.diff(store.version(version)).decode(errors="replace")
    head = f"{try_text(store, made, in_full=True)}\n  idea: {figures.one_line(idea(made))}\n" if made else ""
    restore = f"`auto-improve show {name} --restore` puts this version in the target"
    step = restore if store.run.targets else next_step(store)
    return View({**(try_data(made) if made else {}), "diff": diff, "next": step}, head + diff.rstrip("\n"))

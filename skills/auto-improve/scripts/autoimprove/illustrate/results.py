"""What an image run prints, and the files that it leaves in results/RUN-ID."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from autoimprove.errors import BudgetSpent
from autoimprove.files import write_atomically
from autoimprove.illustrate.generators import SVG_RULES
from autoimprove.illustrate.history import History, Variant
from autoimprove.illustrate.iteration import Illustrator, gain, source_of
from autoimprove.illustrate.judge import picture
from autoimprove.illustrate.mutator import MODES
from autoimprove.judges.base import Verdict
from autoimprove.report import final
from autoimprove.report.figures import View, indented, one_line
from autoimprove.run import budget
from autoimprove.run.records import Outcome

STOPS = {
    "perfect": "every check that ran passes",
    "stalled": "structural mode stalled too",
    "iterations": "the iterations are spent",
    "minutes": "the minutes are spent",
    "usd": "the dollar cap is reached",
    "asked": "on request",
}


def opening(illustrator: Illustrator, history: History) -> str:
    job = illustrator.job
    shape = "{} ({}:{})".format(job.placement, *illustrator.ratio)
    models = f"drawn by {job.image_model or (job.command and 'the command') or job.model}"
    models += f", checked by pixels{f' and {job.vision_model}' if job.vision_model else ' alone'}"
    return f"{'resuming ' if history.variants else ''}run {illustrator.store.id}: {shape}, {models}"


def lines(variants: list[Variant], history: History, mode: str) -> Iterator[str]:
    for variant in variants:
        failing = ", ".join(answer.name for answer in variant.judgement.failing)
        facts = [variant.aim and f"aim {variant.aim}", failing and f"fails {failing}"]
        facts.append(variant.why if variant.reason not in ("worse", "tie") else "")
        word = "keep" if variant.reason == "better" else variant.reason
        yield f"  {variant.label:3}  {variant.points:>8}  {word:12}  {'; '.join(filter(None, facts))}".rstrip()
    winner = next((variant.label for variant in variants if variant.reason == "better"), "none")
    best = f"{history.champion.points} ({history.champion.label})" if history.champion else "none"
    title = f"iteration {variants[0].iteration}" + ("" if mode == "targeted" else f" ({mode})")
    yield f"{title}: winner {winner}, best so far {best}, stalls {history.stalls}"


def write(
    illustrator: Illustrator, history: History, fresh: list[Variant], ending: dict[str, Any] | None = None
) -> None:
    """Copies from the run's own folder, so that a deleted results/ comes back."""
    store, folder, best = illustrator.store, _folder(illustrator), history.champion
    for variant in history.variants:
        copy = folder / f"iteration-{variant.label}.png"
        if variant.image and (not copy.exists() or any(variant.label == new.label for new in fresh)):
            write_atomically(copy, (store.folder / variant.image).read_bytes())
    if best:
        write_atomically(folder / "best.png", (store.folder / str(best.image)).read_bytes())
        write_atomically(folder / "best-subject.txt", f"{best.subject}\n".encode())
        if picture.is_svg(source := source_of(store, best.label).read_bytes()):
            write_atomically(folder / "best.svg", picture.clean_svg(source, illustrator.ratio))
    log = {
        "run": store.id,
        **msgspec.to_builtins(illustrator.job),
        "best": best and best.label,
        "stalls": history.stalls,
        "ending": ending,
        "variants": [{**msgspec.to_builtins(v), "image": v.image and Path(v.image).name} for v in history.variants],
        "feedback": msgspec.to_builtins(history.feedback),
    }
    write_atomically(folder / "log.json", json.dumps(log, indent=1, ensure_ascii=False).encode(errors="replace"))


def assignment(illustrator: Illustrator, history: History) -> View:
    """All that the assistant needs to draw the next iteration."""
    rules = SVG_RULES.format(*picture.size_for(illustrator.ratio))
    text = [f"run {illustrator.store.id}, iteration {history.iteration} of {illustrator.store.run.budget.iterations}"]
    if history.iteration:
        text += [*_best(illustrator, history), *(f"feedback {one_line(remark)}" for remark in history.remarks())]
        text += [MODES[history.mode].replace("subject", "drawing"), f"aims, in order: {', '.join(history.aims)}"]
    else:
        text += [f"subject: {illustrator.job.subject}", "style:", indented(illustrator.style.prompt), rules]
    flags = " ".join(f"--svg {label}.svg" for label in history.labels)
    data = {
        "outcome": "waiting",
        **_summary(illustrator, history),
        "iteration": history.iteration,
        "style": illustrator.style.prompt,
        "rules": rules,
        "mode": history.mode,
        "aims": history.aims if history.iteration else [],
        "feedback": history.remarks(),
        "next": f"draw, then run `auto-improve illustrate --resume {illustrator.store.id} {flags}`",
    }
    return View(data, "\n".join(text))


def conclude(illustrator: Illustrator, history: History, stop: str) -> View:
    store, run, best = illustrator.store, illustrator.store.run, history.champion
    before, after = (variant.score if variant else None for variant in (history.original, best))
    improved = after is not None and best is not history.original and (before is None or after > before)
    verdict = Verdict(reason="better" if improved else "tie", before=before, after=after, gain=gain(before, after))
    if verdict.gain is not None and not illustrator.job.vision_model:
        verdict.interval = verdict.gain, verdict.gain  # pixels have no noise
    summary = _summary(illustrator, history)
    notes = [f"stopped: {STOPS[stop]}", *_not_run(history)]
    run.seconds, run.stalled = budget.seconds_used(run), stop == "stalled"
    outcome = "improved" if improved else "no-improvement"
    run.outcome = Outcome(outcome=outcome, version=run.incumbent, verdict=verdict, notes=notes)
    store.save()
    data = {**final.publish(store).data, **summary, "stopped": stop}
    write(illustrator, history, [], {key: data[key] for key in ("outcome", "stopped", "before", "after", "not_run")})
    step, used = way_on(store.id, stop), f"{notes[0]}; used {budget.usage(store)}"
    if illustrator.wallet.usd is None:
        used += " and calls of unknown price"
    if not best and stop == "asked":
        return View(data, f"ended with no image\n{used}")
    if not best:
        del data["next"]
        raise BudgetSpent(f"no image showed the subject, so there is no best.png\n{used}", step, **data)
    start = f", from {history.original.points}" if history.original and best is not history.original else ""
    data["next"] = "; ".join(filter(None, [f"look at {_shown(summary['best'])}", step]))
    headline = "right first time" if stop == "perfect" and not start else outcome.replace("-", " ")
    return View(data, "\n".join([f"{headline}: {best.points}{start}", *_best(illustrator, history), used]))


def way_on(run_id: str, stop: str) -> str:
    if stop in budget.BudgetUse._fields:
        return f"to go on, run `auto-improve illustrate --resume {run_id} --{stop} N` with a higher N"
    return "to go on, begin a run with the subject in other words" if stop == "stalled" else ""


def _summary(illustrator: Illustrator, history: History) -> dict[str, Any]:
    best = history.champion
    return {
        "run": illustrator.store.id,
        "results": str(_folder(illustrator)),
        "best": best and str(_folder(illustrator) / "best.png"),
        "subject": (best or illustrator.job).subject,
        "score": best and best.score,
        "of": best and best.of,
        "failing": {answer.name: answer.reason for answer in history.failing},
        "not_run": [answer.name for answer in best.checks if answer.passed is None] if best else [],
    }


def _best(illustrator: Illustrator, history: History) -> list[str]:
    best = history.champion
    head = (
        [f"best: {_shown(_folder(illustrator) / 'best.png')} ({best.label})", f"subject: {best.subject}"]
        if best
        else []
    )
    if history.turned_down:
        head.append("it was turned down, and stays only until another image passes every check")
    return [*head, *(f"fails {a.name}: {one_line(a.reason)}" for a in history.failing), *_not_run(history)]


def _not_run(history: History) -> list[str]:
    names = [answer.name for answer in history.champion.checks if answer.passed is None] if history.champion else []
    return [f"not run, for want of a vision model: {', '.join(names)}"] if names else []


def _folder(illustrator: Illustrator) -> Path:
    return illustrator.folder / "results" / illustrator.store.id


def _shown(path: Path | str) -> str:
    return os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else str(path)

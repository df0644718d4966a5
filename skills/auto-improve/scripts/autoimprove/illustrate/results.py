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
from autoimprove.illustrate.history import Standing, Variant
from autoimprove.illustrate.iteration import Studio, gain, source_of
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


def opening(studio: Studio, standing: Standing) -> str:
    job = studio.job
    shape = "{} ({}:{})".format(job.placement, *studio.ratio)
    crew = f"drawn by {job.image_model or (job.command and 'the command') or job.model}"
    crew += f", checked by pixels{f' and {job.vision_model}' if job.vision_model else ' alone'}"
    return f"{'resuming ' if standing.variants else ''}run {studio.store.id}: {shape}, {crew}"


def lines(variants: list[Variant], standing: Standing, mode: str) -> Iterator[str]:
    for variant in variants:
        failing = ", ".join(answer.name for answer in variant.judgement.failing)
        facts = [variant.aim and f"aim {variant.aim}", failing and f"fails {failing}"]
        facts.append(variant.why if variant.reason not in ("worse", "tie") else "")
        word = "keep" if variant.reason == "better" else variant.reason
        yield f"  {variant.label:3}  {variant.points:>8}  {word:12}  {'; '.join(filter(None, facts))}".rstrip()
    winner = next((variant.label for variant in variants if variant.reason == "better"), "none")
    best = f"{standing.champion.points} ({standing.champion.label})" if standing.champion else "none"
    title = f"iteration {variants[0].iteration}" + ("" if mode == "targeted" else f" ({mode})")
    yield f"{title}: winner {winner}, best so far {best}, stalls {standing.stalls}"


def write(studio: Studio, standing: Standing, fresh: list[Variant], ending: dict[str, Any] | None = None) -> None:
    """Copies from the run's own folder, so that a deleted results/ comes back."""
    store, folder, best = studio.store, _folder(studio), standing.champion
    for variant in standing.variants:
        copy = folder / f"iteration-{variant.label}.png"
        if variant.image and (not copy.exists() or any(variant.label == new.label for new in fresh)):
            write_atomically(copy, (store.folder / variant.image).read_bytes())
    if best:
        write_atomically(folder / "best.png", (store.folder / str(best.image)).read_bytes())
        write_atomically(folder / "best-subject.txt", f"{best.subject}\n".encode())
        if picture.is_svg(source := source_of(store, best.label).read_bytes()):
            write_atomically(folder / "best.svg", picture.clean_svg(source, studio.ratio))
    log = {
        "run": store.id,
        **msgspec.to_builtins(studio.job),
        "best": best and best.label,
        "stalls": standing.stalls,
        "ending": ending,
        "variants": [{**msgspec.to_builtins(v), "image": v.image and Path(v.image).name} for v in standing.variants],
        "feedback": msgspec.to_builtins(standing.feedback),
    }
    write_atomically(folder / "log.json", json.dumps(log, indent=1, ensure_ascii=False).encode(errors="replace"))


def assignment(studio: Studio, standing: Standing) -> View:
    """All that the assistant needs to draw the next iteration."""
    rules = SVG_RULES.format(*picture.size_for(studio.ratio))
    text = [f"run {studio.store.id}, iteration {standing.iteration} of {studio.store.run.budget.iterations}"]
    if standing.iteration:
        text += [*_best(studio, standing), *(f"feedback {one_line(remark)}" for remark in standing.remarks())]
        text += [MODES[standing.mode].replace("subject", "drawing"), f"aims, in order: {', '.join(standing.aims)}"]
    else:
        text += [f"subject: {studio.job.subject}", "style:", indented(studio.style.prompt), rules]
    flags = " ".join(f"--svg {label}.svg" for label in standing.labels)
    data = {
        "outcome": "waiting",
        **_summary(studio, standing),
        "iteration": standing.iteration,
        "style": studio.style.prompt,
        "rules": rules,
        "mode": standing.mode,
        "aims": standing.aims if standing.iteration else [],
        "feedback": standing.remarks(),
        "next": f"draw, then run `auto-improve illustrate --resume {studio.store.id} {flags}`",
    }
    return View(data, "\n".join(text))


def conclude(studio: Studio, standing: Standing, stop: str) -> View:
    store, run, best = studio.store, studio.store.run, standing.champion
    before, after = (variant.score if variant else None for variant in (standing.original, best))
    improved = after is not None and best is not standing.original and (before is None or after > before)
    verdict = Verdict(reason="better" if improved else "tie", before=before, after=after, gain=gain(before, after))
    if verdict.gain is not None and not studio.job.vision_model:
        verdict.interval = verdict.gain, verdict.gain  # pixels have no noise
    summary = _summary(studio, standing)
    notes = [f"stopped: {STOPS[stop]}", *_not_run(standing)]
    run.seconds, run.stalled = budget.seconds_used(run), stop == "stalled"
    outcome = "improved" if improved else "no-improvement"
    run.outcome = Outcome(outcome=outcome, version=run.incumbent, verdict=verdict, notes=notes)
    store.save()
    data = {**final.publish(store).data, **summary, "stopped": stop}
    write(studio, standing, [], {key: data[key] for key in ("outcome", "stopped", "before", "after", "not_run")})
    step, used = way_on(store.id, stop), f"{notes[0]}; used {budget.usage(store)}"
    if studio.wallet.usd is None:
        used += " and calls of unknown price"
    if not best and stop == "asked":
        return View(data, f"ended with no image\n{used}")
    if not best:
        del data["next"]
        raise BudgetSpent(f"no image showed the subject, so there is no best.png\n{used}", step, **data)
    start = f", from {standing.original.points}" if standing.original and best is not standing.original else ""
    data["next"] = "; ".join(filter(None, [f"look at {_shown(summary['best'])}", step]))
    headline = "right first time" if stop == "perfect" and not start else outcome.replace("-", " ")
    return View(data, "\n".join([f"{headline}: {best.points}{start}", *_best(studio, standing), used]))


def way_on(run_id: str, stop: str) -> str:
    if stop in budget.Usage._fields:
        return f"to go on, run `auto-improve illustrate --resume {run_id} --{stop} N` with a higher N"
    return "to go on, begin a run with the subject in other words" if stop == "stalled" else ""


def _summary(studio: Studio, standing: Standing) -> dict[str, Any]:
    best = standing.champion
    return {
        "run": studio.store.id,
        "results": str(_folder(studio)),
        "best": best and str(_folder(studio) / "best.png"),
        "subject": (best or studio.job).subject,
        "score": best and best.score,
        "of": best and best.of,
        "failing": {answer.name: answer.reason for answer in standing.failing},
        "not_run": [answer.name for answer in best.checks if answer.passed is None] if best else [],
    }


def _best(studio: Studio, standing: Standing) -> list[str]:
    best = standing.champion
    head = [f"best: {_shown(_folder(studio) / 'best.png')} ({best.label})", f"subject: {best.subject}"] if best else []
    if standing.turned_down:
        head.append("it was turned down, and stays only until another image passes every check")
    return [*head, *(f"fails {a.name}: {one_line(a.reason)}" for a in standing.failing), *_not_run(standing)]


def _not_run(standing: Standing) -> list[str]:
    names = [answer.name for answer in standing.champion.checks if answer.passed is None] if standing.champion else []
    return [f"not run, for want of a vision model: {', '.join(names)}"] if names else []


def _folder(studio: Studio) -> Path:
    return studio.folder / "results" / studio.store.id


def _shown(path: Path | str) -> str:
    return os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else str(path)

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
from autoimprove.illustrate.history import REFUSALS, History, Variant
from autoimprove.illustrate.iteration import Illustrator, source_of
from autoimprove.illustrate.job import ImageJob
from autoimprove.illustrate.judge import picture, style
from autoimprove.illustrate.mutator import MODES, REWORD
from autoimprove.report import final
from autoimprove.report.figures import View, indented, one_line
from autoimprove.run import budget
from autoimprove.run.policy import IMAGE
from autoimprove.run.store import Store

STOPS = {
    "perfect": "every check that ran passes",
    "stalled": "structural mode stalled too",
    "refused": f"the last {REFUSALS} draws were blocked for safety or gave no image",
    "iterations": "the iterations are spent",
    "minutes": "the minutes are spent",
    "usd": "the dollar cap is reached",
    "asked": "on request",
}


def opening(illustrator: Illustrator, history: History) -> str:
    job = illustrator.job
    shape = "{} ({}:{})".format(job.placement, *illustrator.ratio)
    checker = f"pixels and {job.vision_model}" if job.vision_model else "pixels alone"
    run = "resuming run" if history.variants else "run"
    return f"{run} {illustrator.store.id}: {shape}, drawn by {job.painter}, checked by {checker}"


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
    store, folder, best = illustrator.store, _folder(illustrator), history.best
    for variant in history.variants:
        copy = folder / f"iteration-{variant.label}.png"
        if variant.image and (not copy.exists() or any(variant.label == new.label for new in fresh)):
            write_atomically(copy, (store.folder / variant.image).read_bytes())
    delivered = {
        "best.png": best and (store.folder / str(best.image)).read_bytes(),
        "best.svg": best and svg_of(store, best),
        "best-subject.txt": best and f"{best.subject}\n".encode(),
    }
    for name, content in delivered.items():
        if content:
            write_atomically(folder / name, content)
        else:
            (folder / name).unlink(missing_ok=True)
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


def svg_of(store: Store, variant: Variant) -> bytes | None:
    """The drawing as it was judged, if it is an SVG."""
    if not variant.image or not picture.is_svg(source := source_of(store, variant.label).read_bytes()):
        return None
    job = ImageJob.of(store)
    return picture.clean_svg(source, style.parse(job.style, "the run's style").placements[job.placement])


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
        "next": f"draw, then run `{IMAGE.driver} {illustrator.store.id} {flags}`",
    }
    return View(data, "\n".join(text))


def ended(illustrator: Illustrator, history: History, stop: str) -> View:
    """Also writes the report and the results."""
    store, best = illustrator.store, history.best
    summary = _summary(illustrator, history)
    data = {**final.publish(store).data, **summary, "stopped": stop}
    write(illustrator, history, [], {key: data[key] for key in ("outcome", "stopped", "before", "after", "not_run")})
    used = f"stopped: {STOPS[stop]}; used {budget.usage(store)}"
    if illustrator.wallet.usd is None:
        used += " and calls of unknown price"
    if not best and stop == "asked":
        return View(data, f"ended with no image\n{used}")
    if not best:
        del data["next"]
        raise BudgetSpent(f"no image showed the subject, so there is no best.png\n{used}", way_on(stop), **data)
    start = f", from {history.original.points}" if history.original and best is not history.original else ""
    data["next"] = "; ".join(filter(None, [f"look at {_shown(summary['best'])}", way_on(stop)]))
    headline = data["outcome"].replace("-", " ")
    return View(data, "\n".join([f"{headline}: {best.points}{start}", *_best(illustrator, history), used]))


def way_on(stop: str) -> str:
    """An assistant does what `next` says, so a reached cap comes with no command that would lift it."""
    if stop in budget.BudgetUse._fields:
        return f"tell the user that the --{stop} cap was reached, since only they may raise it"
    return REWORD if stop in ("stalled", "refused") else ""


def _summary(illustrator: Illustrator, history: History) -> dict[str, Any]:
    best = history.best
    return {
        "run": illustrator.store.id,
        "results": str(_folder(illustrator)),
        "best": best and str(_folder(illustrator) / "best.png"),
        "subject": (best or illustrator.job).subject,
        "score": best and best.score,
        "of": best and best.of,
        "failing": {answer.name: answer.reason for answer in history.failing(best)},
        "not_run": history.not_run,
    }


def _best(illustrator: Illustrator, history: History) -> list[str]:
    lines = []
    if best := history.best:
        lines += [f"best: {_shown(_folder(illustrator) / 'best.png')} ({best.label})", f"subject: {best.subject}"]
    if history.chosen:
        lines.append("the user chose it in the dashboard")
    if history.turned_down:
        lines.append("it was turned down, and stays only until another image passes every check")
    return [*lines, *(f"fails {a.name}: {one_line(a.reason)}" for a in history.failing(best)), *not_run(history)]


def not_run(history: History) -> list[str]:
    return [f"not run, for want of a vision model: {', '.join(history.not_run)}"] if history.not_run else []


def _folder(illustrator: Illustrator) -> Path:
    return illustrator.folder / "results" / illustrator.store.id


def _shown(path: Path | str) -> str:
    return os.path.relpath(path) if Path(path).is_relative_to(Path.cwd()) else str(path)

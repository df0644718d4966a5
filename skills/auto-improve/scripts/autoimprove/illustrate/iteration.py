"""One iteration: plan, draw and judge at once, confirm, record. No step that cost money is done twice."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from autoimprove import files
from autoimprove.errors import BudgetSpent, Misuse
from autoimprove.illustrate import generators, mutator
from autoimprove.illustrate.history import UNANSWERED, History, Variant
from autoimprove.illustrate.job import ImageJob, ImageModels, connect_models, subject_version
from autoimprove.illustrate.judge import picture, style
from autoimprove.illustrate.judge.checks import Judgement
from autoimprove.illustrate.judge.unscored import Kind, NoScore
from autoimprove.illustrate.trouble import Troubles
from autoimprove.judges.base import Verdict
from autoimprove.models import Wallet, each
from autoimprove.models.batch import pause
from autoimprove.report.figures import one_line
from autoimprove.run import budget, ratchet
from autoimprove.run.records import Try
from autoimprove.run.session import Session
from autoimprove.run.store import Store

T = TypeVar("T")


class StoredStep(msgspec.Struct):
    value: Any = None
    refusal: tuple[Kind, str] | None = None


def source_of(store: Store, label: str) -> Path:
    """What the generator returned, as it came."""
    return store.folder / "images" / f"{label}.source"


class Illustrator:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.store = store = session.store
        self.job = ImageJob.of(store)
        self.folder = store.root / self.job.folder
        self.style = style.parse(self.job.style, "the run's style")
        self.ratio = self.style.placements[self.job.placement]
        self._judged: dict[str, bytes] = {}  # this iteration's images, by label
        self.troubles = Troubles(store, session.say)
        dollars = budget.usage(store).usd
        self.wallet = Wallet(dollars.cap and dollars.left, lambda usd: store.spend(usd or 0.0))

    @cached_property
    def models(self) -> ImageModels:
        """Connected on first use, so that looking at a run or ending it needs no key."""
        models = connect_models(self.job, self.folder, self.wallet)
        for model in filter(None, (models.writer, models.painter, models.judge.vision)):
            model.on_retry = self.troubles.retrying
        return models

    def iterate(self, history: History, drawings: Sequence[Path] = ()) -> list[Variant]:
        self._judged.clear()
        began, spent = time.monotonic(), self.store.spent()
        variants = self._receive(drawings, history) if drawings else self._plan(history)
        each(lambda variant: _guarded(self._make, variant, history), variants)
        self._decide(variants, History(self.store))  # a thumb may have changed meanwhile
        self._record(variants, history, time.monotonic() - began, self.store.spent() - spent)
        return variants

    def _plan(self, history: History) -> list[Variant]:
        if history.iteration == 0:
            return [Variant(label="00", subject=self.job.subject, change="the original subject")]
        assert self.models.writer
        plan = partial(
            mutator.mutate, self.models.writer, self.style.prompt, self.job.subject, self.models.judge, history
        )
        return self._once(f"plan {history.iteration}", self.job.model, list[Variant], plan)

    def _receive(self, drawings: Sequence[Path], history: History) -> list[Variant]:
        """The assistant's own SVG files. A mistake in one costs no iteration."""
        if len(drawings) > len(history.labels):
            raise Misuse(f"this iteration takes {len(history.labels)} at most, not {len(drawings)} drawings")
        variants = []
        for path, label, aim in zip(drawings, history.labels, history.aims, strict=False):
            try:
                data = picture.clean_svg(path.read_bytes(), self.ratio)
            except NoScore as problem:
                raise Misuse(f"{path}: {problem}", "mend it, then run the same command again") from None
            files.write_atomically(source_of(self.store, label), data)
            subject = one_line(picture.description(data)) or (history.champion or self.job).subject
            variants.append(Variant(label=label, subject=subject, aim=aim if history.iteration else ""))
        return variants

    def _make(self, variant: Variant, history: History) -> None:
        source = source_of(self.store, variant.label)
        if not source.exists():
            draw = partial(self._draw, variant.subject, source)
            self._once(f"draw {variant.label}", self.job.painter, type(None), draw)
        pause()  # a run that was stopped during the drawing pays for no more
        data = self._judged[variant.label] = picture.fitted(source.read_bytes(), self.ratio)
        variant.image, variant.digest = f"images/iteration-{variant.label}.png", files.digest(data)
        path = self.store.folder / variant.image
        # Writing a large PNG takes a while, and the judge need not wait for it.
        steps: list[Callable[[], None]] = [
            lambda: _guarded(self._judge, variant, history),
            lambda: files.write_atomically(path, picture.as_png(data)),
        ]
        each(lambda step: step(), steps)

    def _judge(self, variant: Variant, history: History) -> None:
        # The same image gets no second chance at the judge's noise.
        if same := next((v for v in history.variants if v.digest == variant.digest and v.checks), None):
            variant.take(same.judgement)
            variant.reason, variant.why = "repeat", f"the same image as {same.label}"
        else:
            judge = partial(self.models.judge.judge, self._judged[variant.label])
            variant.take(self._once(f"judge {variant.label} {variant.digest}", self.job.checker, Judgement, judge))

    def _draw(self, subject: str, source: Path) -> None:
        order = generators.DrawRequest(self.style.prompt, subject, self.ratio)
        if self.models.painter:
            data = generators.by_image_model(self.models.painter, order)
        elif self.job.command:
            data = generators.by_command(self.job.command, self.folder, order)
        else:
            assert self.models.writer
            data = generators.by_svg_model(self.models.writer, order)
        files.write_atomically(source, data)

    def _decide(self, variants: list[Variant], history: History) -> None:
        """Best first. A variant that beats the champion is judged again, and keeps the lower of its two scores."""
        rival, bar = history.champion, history.to_beat
        for variant in sorted((v for v in variants if not v.reason), key=lambda v: -v.judgement.score):
            first = variant.points
            if contends := variant.judgement.shows_subject and variant.judgement.score > bar:
                _guarded(self._confirm, variant)
            if variant.reason:
                continue
            if not variant.judgement.shows_subject:
                variant.reason, variant.why = "incorrect", f"it does not show the subject: {variant.checks[0].reason}"
            elif variant.judgement.score > bar:
                if rival in variants:
                    rival.reason, rival.why = "worse", f"{variant.label} scored higher"
                variant.reason = "better"
                rival, bar = variant, variant.judgement.score
            elif contends:
                variant.reason, variant.why = "unconfirmed", f"{first} at first, {variant.points} when judged again"
            else:
                assert rival
                equal = next((v for v in (rival, history.champion) if v and v.score == variant.score), None)
                other = equal or rival
                variant.reason = "tie" if equal else "worse"
                variant.why = f"{other.label} has {other.points}"

    def _confirm(self, variant: Variant) -> None:
        first = variant.judgement
        again = partial(self.models.judge.again, self._judged[variant.label], first)
        second = self._once(f"again {variant.label} {variant.digest}", self.job.checker, Judgement, again)
        variant.take(min(first, second, key=lambda judgement: (judgement.shows_subject, judgement.score)))

    def _record(self, variants: list[Variant], history: History, seconds: float, usd: float) -> None:
        before = history.champion.score if history.champion else None
        tries = []
        for variant in variants:
            variant.iteration, variant.why = history.iteration, one_line(variant.why, 600)
            verdict = Verdict(reason=variant.reason, why=variant.why, details=variant.details)
            verdict.before, verdict.after, verdict.gain = before, variant.score, gain(before, variant.score)
            made = Try(
                note=variant.change or variant.subject,
                candidate=self.store.keep_version(subject_version(variant.subject)),
                incumbent=self.store.run.incumbent,
                verdict=verdict,
                round=history.iteration,
                seconds=seconds,
                usd=usd / len(variants),
            )
            tries.append(made)
        ratchet.record(self.session, tries, expected=self.session.incumbent)

    def _once(self, key: str, who: str, kind: type[T], work: Callable[[], T]) -> T:
        """A step's result is stored as soon as it comes, even if it is a refusal."""
        steps = self.store.state.table("image_steps", StoredStep)
        if (step := steps.get(key)) is None:
            try:
                with self.troubles.waiting_for(who):
                    step = StoredStep(value=msgspec.to_builtins(work()))
            except NoScore as problem:
                if problem.kind in UNANSWERED:
                    raise
                step = StoredStep(refusal=(problem.kind, str(problem)))
            steps[key] = step
        if step.refusal:
            raise NoScore(*step.refusal)
        return msgspec.convert(step.value, kind)


def _guarded(work: Callable[..., None], variant: Variant, *more: object) -> None:
    """A step that gives no score fails its own variant, and the others go on."""
    try:
        work(variant, *more)
    except NoScore as problem:
        variant.fail(problem.kind, str(problem))
    except BudgetSpent as spent:
        variant.fail("budget", spent.message)


def gain(before: int | None, after: int | None) -> float | None:
    return (after - before) / before if before and after is not None else None

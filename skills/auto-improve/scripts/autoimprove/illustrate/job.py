"""What an image run was asked for, and its place in the run store."""

import os
import re
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from autoimprove import limits
from autoimprove.brief import Brief, Budget, Metric
from autoimprove.errors import Misuse
from autoimprove.illustrate.judge import style
from autoimprove.illustrate.judge.checks import ImageChecker
from autoimprove.models import Denied, Model, Settings, Wallet
from autoimprove.project import git
from autoimprove.project.home import home_of
from autoimprove.report.figures import one_line
from autoimprove.run import budget, lock, runs, start
from autoimprove.run.records import Run
from autoimprove.run.store import Store, find_root
from autoimprove.version import FileState, Version

ITERATIONS = 10
START_PATIENCE = 30.0  # seconds; each start holds the lock briefly, but many may be queued
# For each generator that has its own: the text model and the image model, so that one key is enough.
# A default must have a listed price, or a dollar cap could not hold; GPT Image 2.6 has none yet.
MODELS = {
    "gemini": ("gemini-flash-latest", "gemini-nano-banana-2.1"),
    "openai": ("gpt-5.4-mini", "gpt-image-2.5-flare"),
}


class ImageJob(msgspec.Struct, frozen=True, kw_only=True):
    """Frozen in `Run.details`, with the style's text, so that nothing edited later can change a score."""

    subject: str
    style: str
    placement: str
    generator: str
    folder: str  # where it was started, from the project's root
    command: str = ""
    model: str = ""
    image_model: str = ""
    vision_model: str = ""

    @classmethod
    def of(cls, store: Store) -> Self:
        return msgspec.convert(store.run.details, cls)

    @property
    def painter(self) -> str:
        return "the command" if self.command else self.image_model or self.model

    @property
    def checker(self) -> str:
        return self.vision_model or "the pixel checks"


class ImageOptions(NamedTuple):
    """As typed: an empty field takes its default."""

    subject: str
    style: Path | None = None
    placement: str = ""
    generator: str = ""
    command: str = ""
    model: str = ""
    image_model: str = ""
    vision_model: str = ""


class ImageModels(NamedTuple):
    judge: ImageChecker
    writer: Model | None
    painter: Model | None


def subject_version(subject: str) -> Version:
    return Version({"subject.txt": FileState(f"{subject}\n".encode())})


def connect_models(job: ImageJob, folder: Path, wallet: Wallet) -> ImageModels:
    """Fails before anything is paid for if a key or a price is missing."""
    settings = Settings.load(folder)
    names = job.model, job.image_model, job.vision_model
    models = {name: Model(name, wallet, settings) for name in names if name}
    for model in models.values():
        model.connect()
    writer, painter, vision = map(models.get, names)
    return ImageModels(ImageChecker(style.parse(job.style, "the run's style"), job.subject, vision), writer, painter)


def check(folder: Path, request: ImageOptions, caps: Budget) -> tuple[Path, ImageJob]:
    """The project's root and the job, if the request can be run. Nothing is written or paid for."""
    folder = folder.resolve()
    root = find_root(folder) or git.top(folder) or folder
    job = _settle(request, folder, root)
    connect_models(job, folder, Wallet(caps.usd))
    return root, job


def begin(folder: Path, request: ImageOptions, caps: Budget) -> Store:
    """A new run, or the unfinished one that the same request left, so that a kill costs nothing twice."""
    try:
        root, job = check(folder, request, caps)
    except Denied as denied:
        denied.next_step += "; `--generator assistant` and `demo --kind image` need no key"
        raise
    runs_folder = home_of(root) / "runs"
    runs_folder.mkdir(exist_ok=True)
    details = msgspec.to_builtins(job)
    with lock.held(runs_folder, "illustrate", patience=START_PATIENCE):
        for store in runs.every(root):
            if store.run.is_open and store.run.details == details and not lock.holder(store.folder):
                return store
            store.close()
        original = subject_version(job.subject)
        run = Run(
            kind="image",
            goal=job.subject,
            budget=msgspec.structs.replace(caps, iterations=caps.iterations or ITERATIONS),
            started=budget.now(),
            original=original.id,
            incumbent=original.id,
            brief=Brief(metric=Metric(name="score", better="higher")),
            details=details,
        )
        return start.create(root, run, original)


def find(folder: Path, run_id: str) -> Store:
    store = runs.find(folder, run_id)
    if store.run.targets:
        raise Misuse(f"run {store.id} is not an image run", "see `auto-improve status`")
    return store


def _settle(request: ImageOptions, folder: Path, root: Path) -> ImageJob:
    if not (subject := one_line(request.subject)):
        raise Misuse("the subject is empty", 'say what to draw: --subject "a paper boat at sea"')
    path = request.style or style.default_in(folder)
    text = limits.read_settings(path)
    placements = style.parse(text, path).placements
    placement = request.placement or next(iter(placements))
    if placement not in placements:
        raise Misuse(f"{path.name} has no placement {placement!r}", f"use one of {', '.join(placements)}")
    generator = request.generator or ("command" if request.command else "gemini")
    if (generator == "command") != bool(request.command):
        raise Misuse("`--generator command` and `--command` go together", "give both, or neither")
    if re.search(r"(?<!\$)\{(prompt|subject|output)\}", request.command):
        fix = 'use "$AUTO_IMPROVE_PROMPT" and "$AUTO_IMPROVE_OUTPUT"'
        raise Misuse("nothing is pasted into the command, because a model's text must not become shell code", fix)
    if request.image_model and generator not in MODELS:
        raise Misuse(f"`--generator {generator}` uses no image model", f"use --generator {' or '.join(MODELS)}")
    writer, painter = MODELS.get(generator, (None, ""))
    writer = "" if generator == "assistant" else Settings.load(folder).choose(request.model or writer)
    painter = (request.image_model or painter).removeprefix(f"{generator}:")
    vision = request.vision_model or request.model or writer
    return ImageJob(
        subject=subject,
        style=text,
        placement=placement,
        generator=generator,
        folder=os.path.relpath(folder, root),
        command=request.command,
        model=writer,
        image_model=painter and f"{generator}:{painter}",
        vision_model="" if vision == "none" else vision,
    )

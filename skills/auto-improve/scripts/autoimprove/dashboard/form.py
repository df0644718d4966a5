"""The form for a new illustration. It is checked first and started in a second request, so Cancel costs nothing."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from autoimprove import extras, limits
from autoimprove.brief import Budget
from autoimprove.dashboard.launcher import Launcher
from autoimprove.errors import Failure
from autoimprove.illustrate.judge import style
from autoimprove.models import Denied

Words = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*\Z", max_length=4000)]
RULES = {
    "subject": "the subject must be text of at most 4,000 characters",
    "iterations": "the iterations must be a whole number from 1 to 1,000",
    "usd": "the dollar cap must be more than 0, or empty for none",
}


class Order(msgspec.Struct, forbid_unknown_fields=True):
    """No field can hold a command, so the page cannot be used to run one."""

    subject: Words
    placement: Words
    iterations: Annotated[int, msgspec.Meta(ge=1, le=1000)]
    usd: Annotated[float, msgspec.Meta(gt=0, le=1e9)] | None = None
    generator: Literal["gemini", "openai", "svg"] = "gemini"


class Form:
    def __init__(self, root: Path, launcher: Launcher) -> None:
        # Where the command would have been typed, which decides the style and where results/ goes.
        self.folder = Path.cwd() if Path.cwd().is_relative_to(root) else root
        self.launcher = launcher

    def choices(self) -> dict[str, Any]:
        path = style.default_in(self.folder)
        placements = style.parse(limits.read_settings(path), path).placements
        return {"own": path.parent == self.folder, "placements": placements}

    def submit(self, body: bytes, only_check: bool) -> str:
        """The run's id. It may be an unfinished run of the same request."""
        order = _read(body)
        extras.need("image")
        from autoimprove.illustrate import job

        request = job.ImageOptions(order.subject, placement=order.placement, generator=order.generator)
        caps = Budget(iterations=order.iterations, usd=order.usd)
        try:
            job.check(self.folder, request, caps)
        except Denied as denied:
            denied.next_step += ". Keys come from the shell that starts `auto-improve ui`"
            raise
        if only_check:
            return ""
        store = job.begin(self.folder, request, caps)
        self.launcher.launch(store, f"--iterations={order.iterations}", *([f"--usd={order.usd}"] if order.usd else []))
        store.close()
        return store.id


def _read(body: bytes) -> Order:
    try:
        return msgspec.json.decode(body, type=Order)
    except msgspec.ValidationError as error:
        field = re.search(r"\$\.(\w+)", str(error))
        raise Failure(RULES.get(field[1] if field else "", str(error))) from None

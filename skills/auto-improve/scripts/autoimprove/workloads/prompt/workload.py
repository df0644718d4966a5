"""A run's eval set as frozen at `start`: its split, and the evaluator that works within the run's budget."""

import time
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from autoimprove import files
from autoimprove.errors import Failure
from autoimprove.models import Settings, Wallet
from autoimprove.version import Version
from autoimprove.workloads.context import Context
from autoimprove.workloads.prompt import examples
from autoimprove.workloads.prompt.cache import Cache
from autoimprove.workloads.prompt.evaluator import Evaluator
from autoimprove.workloads.prompt.grading import Graded, Scheme
from autoimprove.workloads.prompt.own_call import OwnCall
from autoimprove.workloads.prompt.reserve import HoldoutReserve
from autoimprove.workloads.prompt.split import split
from autoimprove.workloads.prompt.template import BadPrompt, Prompt, Template

DRAW_SECONDS = 3600  # long enough to read an audit and then start; too short for the model to have changed
MOST_STUDIED = 400


class PromptWorkload:
    def __init__(self, context: Context) -> None:
        self.context = context
        workload, holdout = context.brief.workload, context.brief.holdout
        self.examples = self._read(workload.eval_set)
        self.scheme = self.sealed_scheme = Scheme(self.examples, workload.weights, workload.scorers)
        blind = []
        if holdout.eval_set:
            second = self._read(holdout.eval_set)
            inherits = set(second.fields) == set(self.examples.fields)
            weights, scorers = (workload.weights, workload.scorers) if inherits else ({}, {})
            self.sealed_scheme = Scheme(second, holdout.weights or weights, scorers | holdout.scorers)
            blind = self.sealed_scheme.counted(second.rows)

        # Stored at `start`, so that neither the environment nor models.toml can change the judge in mid-run.
        settings = context.state.cell("prompt_models", Settings, Settings())
        draw = context.state.cell("prompt_draw", str, "")  # names one sample of the model's replies in the cache
        if not draw.is_set():
            chosen = Settings.load(context.frozen.root / context.folder)
            chosen.default_model = chosen.choose(workload.model)
            settings.set(chosen)
            draw.set(self._unclaimed_draw())
        self.draw, self.settings = draw.get(), settings.get()
        saved = 0.0 if context.holdout else HoldoutReserve(context.state).usd.get()
        cap = None if context.usd_left is None else context.usd_left - saved
        self.wallet = Wallet(cap, lambda usd: context.spend(usd) if usd else None)
        self.terms = workload if workload.call else replace(workload, model=self.settings.default_model)
        scheme = self.sealed_scheme if context.holdout else self.scheme
        self.evaluator = Evaluator(self.terms, self.examples, scheme, self.wallet, self.settings, Cache(), context)
        self.model = self.evaluator.model
        self.original = self.template(context.original)
        self.split = split(self.scheme.counted(self.examples.rows), self.original.fields, blind)

    @property
    def _draw_file(self) -> Path:
        return files.cache_folder() / "draws" / files.digest(bytes(self.context.frozen.root))[:16]

    def _unclaimed_draw(self) -> str:
        """A run samples afresh, but may take over the baseline of a recent `audit` or interrupted `start`."""
        file = self._draw_file
        if not file.exists() or time.time() - file.stat().st_mtime > DRAW_SECONDS:
            files.write_atomically(file, self.context.frozen.uid.encode())
        return file.read_text()

    def claim_draw(self) -> None:
        self._draw_file.unlink(missing_ok=True)

    def _read(self, name: str) -> examples.EvalSet:
        data = self.context.frozen.read(self.context.path(name))
        return examples.parse(data, Path(name).name, self.context.brief.workload.expected)

    def template(self, version: Version) -> Prompt:
        if isinstance(self.model, OwnCall):
            return self.model.prompt(version)
        name = self.context.brief.workload.prompt
        data = version.files[self.context.path(name)].data
        try:
            text = files.decode(data or b"", name)
        except Failure as failure:
            raise BadPrompt(failure.message, failure.next_step) from None
        return Template.parse(text, name)

    def describe_format(self) -> str:
        """For a proposer."""
        fields, inputs = ", ".join(self.scheme.fields), self.examples.rows[0].inputs
        if self.terms.call:
            return f"The file is read by {self.terms.call}, which answers each row with: {fields}."
        plain = " (or with that value alone, as plain text)" if len(self.scheme.fields) == 1 else ""
        return (
            "The prompt has a `## System` and a `## User` section, and must make the model reply with a JSON object "
            f"with the keys: {fields}{plain}.\nInputs that it may use: {', '.join('{{' + it + '}}' for it in inputs)}."
        )

    def grade_open(self, template: Prompt, rows: Sequence[examples.Row]) -> list[Graded]:
        return self.evaluator.grade(template, rows, self.draw)

    def locate(self, name: str) -> Path:
        return self.context.frozen.root / self.context.path(name)

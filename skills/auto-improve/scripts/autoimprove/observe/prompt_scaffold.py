"""Write the brief for a prompt run."""

import os
from pathlib import Path

import msgspec
import yaml

from autoimprove import bundled
from autoimprove.brief import FILE_NAME
from autoimprove.brief.prompt import PromptSpec
from autoimprove.errors import Refused
from autoimprove.models import Model, Usage
from autoimprove.workloads.prompt import examples
from autoimprove.workloads.prompt.grading import Scheme
from autoimprove.workloads.prompt.template import Template

GOALS = {"score": "Raise the prompt's score", "tokens": "Shorten the prompt and keep its score"}
DOLLARS = 5  # a first cap, low enough that a mistake costs little


def write(prompt: Path, eval_set: Path, terms: PromptSpec, metric: str, iterations: int) -> list[str]:
    """Returns the files written. The bundled example is copied, since a run edits its prompt."""
    if os.path.lexists(FILE_NAME):
        raise Refused(f"{FILE_NAME} is already here", "edit it, or delete it and run this again")
    found = examples.load(eval_set, terms.expected)
    Template.load(prompt).check(found.rows)
    Scheme(found, terms.weights, terms.scorers)
    model = Model(terms.model)
    copies = {path.name: path.read_bytes() for path in (prompt, eval_set) if path.parent == bundled.FOLDER}
    names = [path.name if path.parent == bundled.FOLDER else os.path.relpath(path) for path in (prompt, eval_set)]
    defaults = msgspec.to_builtins(PromptSpec())
    chosen = msgspec.to_builtins(msgspec.structs.replace(terms, prompt=names[0], eval_set=names[1], model=model.name))
    brief = {
        "goal": GOALS[metric],
        "workload": {key: value for key, value in chosen.items() if value != defaults[key]},
        "metric": metric,
        **({"guards": {"score": "2%"}} if metric == "tokens" else {}),
        "budget": {"iterations": iterations} | ({"usd": DOLLARS} if model.price(Usage(1, 1)) else {}),
    }
    written = copies | {FILE_NAME: yaml.safe_dump(brief, sort_keys=False, allow_unicode=True).encode()}
    for name, data in written.items():
        with open(name, "xb") as file:
            file.write(data)
    return list(written)

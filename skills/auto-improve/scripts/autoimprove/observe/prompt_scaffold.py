"""Write the brief for a prompt run."""

import os
from pathlib import Path

import msgspec
import yaml
from msgspec.structs import replace

from autoimprove import bundled
from autoimprove.brief import FILE_NAME
from autoimprove.brief.prompt import PromptSpec
from autoimprove.errors import Refused
from autoimprove.models import Model, Settings, Usage, Wallet
from autoimprove.workloads.prompt import examples
from autoimprove.workloads.prompt.by_hand import Here
from autoimprove.workloads.prompt.cache import Cache
from autoimprove.workloads.prompt.evaluator import responder
from autoimprove.workloads.prompt.grading import Scheme
from autoimprove.workloads.prompt.own_call import OwnCall
from autoimprove.workloads.prompt.template import Template

GOALS = {"score": "Raise the prompt's score", "tokens": "Shorten the prompt and keep its score"}
DOLLARS = 5  # a first cap, low enough that a mistake costs little


def write(prompt: Path, eval_set: Path, terms: PromptSpec, metric: str, iterations: int, here: Here) -> list[str]:
    """Returns the files written. The bundled example is copied, since a run edits its prompt."""
    if os.path.lexists(FILE_NAME):
        raise Refused(f"{FILE_NAME} is already here", "edit it, or delete it and run this again")
    found = examples.load(eval_set, terms.expected)
    Scheme(found, terms.weights, terms.scorers)
    context = here(replace(terms, prompt=str(prompt), eval_set=str(eval_set)))
    model = responder(terms, found, Wallet(), Settings.load(), Cache(False), context)
    if isinstance(model, OwnCall):
        model.columns_used()  # loads the function
    else:
        Template.load(prompt).check(found.rows)
        terms = replace(terms, model=model.name)
    is_priced = terms.model and Model(terms.model).price(Usage(1, 1))
    copies = {path.name: path.read_bytes() for path in (prompt, eval_set) if path.parent == bundled.FOLDER}
    names = [path.name if path.parent == bundled.FOLDER else os.path.relpath(path) for path in (prompt, eval_set)]
    defaults = msgspec.to_builtins(PromptSpec())
    chosen = msgspec.to_builtins(replace(terms, prompt=names[0], eval_set=names[1]))
    brief = {
        "goal": GOALS[metric],
        "workload": {key: value for key, value in chosen.items() if value != defaults[key]},
        "metric": metric,
        **({"guards": {"score": "2%"}} if metric == "tokens" else {}),
        "budget": {"iterations": iterations} | ({"usd": DOLLARS} if is_priced else {}),
    }
    written = copies | {FILE_NAME: yaml.safe_dump(brief, sort_keys=False, allow_unicode=True).encode()}
    for name, data in written.items():
        with open(name, "xb") as file:
            file.write(data)
    return list(written)

"""A run that prints its own result, such as `val_loss`, any number of times."""

import ast
import os
import re
import shlex
from pathlib import Path

from autoimprove.brief.forms import suggest
from autoimprove.brief.schema import FILE_METRICS, RUN_METRICS
from autoimprove.errors import Misuse
from autoimprove.files import read_text
from autoimprove.observe.scaffold import Draft
from autoimprove.workloads.text.counts import python_tree

HIGHER = re.compile(r"(?i)acc|score|f1|auc|reward|precision|recall|bleu|throughput|r2|/s")
VALIDATION = re.compile(r"(?i)(.*_)?(val|valid|validation|test|holdout)(_.*)?")
RESULT = re.compile(r"(?i)loss|acc|score|err|pred|logit|prob|out|metric|best|interval|every")
SCORER = re.compile(r"(?i)(.*_)?(eval\w*|estimate|score|metric|loss|error|accuracy|r?mse|mae|entropy)(_.*)?")


def fill(draft: Draft, file: str, metric: str, command: str) -> None:
    source = read_text(Path(file)) if os.path.isfile(file) else ""
    if not command and not (file.endswith(".py") and metric in source):
        fix = f"{suggest(metric, RUN_METRICS + FILE_METRICS)}; or give the `--command` that prints it"
        raise Misuse(f"`{metric}` is no built-in metric, and {file} is no script that prints it", fix)
    better = "higher" if HIGHER.search(metric) else "lower"
    last = rf"""\A(?s:.*)(?<!\w){re.escape(metric)}["']?[ :=]+([-+]?(?:\d*\.?\d+(?:e[-+]?\d+)?|nan|inf))"""
    draft.brief |= {
        "goal": f"Make {metric} {better}",
        "metric": {"printed": metric, "better": better, "pattern": last},
        "workload": {"command": command or f"python3 {shlex.quote(os.path.join('.', file))}"},
    }
    draft.to_do.append(f"check that {better} is better, and set `workload.timeout`, or training for longer will win")
    if metric in source and (tree := python_tree(file, source)):
        draft.brief["oracle"] = {"pinned": sorted({*re.findall(r"\w+", metric)[-1:], *_scoring_names(tree)})}
        draft.to_do.append(f"check that `oracle.pinned` names the validation data and the scoring code of {file}")


def _scoring_names(tree: ast.Module) -> set[str]:
    """The validation data, what it is cut from, and the functions that score."""
    functions = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    assignments = [node for node in ast.walk(tree) if isinstance(node, ast.Assign)]
    assigned = {name for node in assignments for name in _names(*node.targets)}
    found = set(filter(SCORER.fullmatch, functions))
    for node in assignments:
        if data := {name for name in _names(*node.targets) if VALIDATION.fullmatch(name) and not RESULT.search(name)}:
            found |= data | (_names(node.value) & (assigned | functions))
    return found


def _names(*nodes: ast.AST) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}

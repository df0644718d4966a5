"""The functions that a file offers, the likeliest entry point first."""

import ast
import re
from typing import NamedTuple

from autoimprove.workloads.text import counts

JS_PARAMETERS = r"\s*(?:<[^>(]*>)?\((?P<parameters>[^)]*)\)"
JS_FUNCTIONS = (
    rf"^(?P<export>export\s+(?P<default>default\s+)?)?(?:async\s+)?function\*?\s*(?P<name>[\w$]+){JS_PARAMETERS}",
    rf"^(?P<export>export\s+)?(?:const|let)\s+(?P<name>[\w$]+)\s*=\s*(?:async\s*)?(?:function)?{JS_PARAMETERS}",
    rf"^(?P<export>(?:module\.)?exports\.)(?P<name>[\w$]+)\s*=\s*(?:async\s*)?(?:function\s*\w*)?{JS_PARAMETERS}",
    rf"^(?P<export>(?P<name>module)\.(?P<default>exports))\s*=\s*(?:async\s*)?(?:function\s*\w*)?{JS_PARAMETERS}",
)


class Parameter(NamedTuple):
    name: str
    kind: str  # its type as written, if it is


def functions(file: str, source: str) -> dict[str, list[Parameter]]:
    """Each with the parameters that a call must give."""
    found = _python(counts.python_tree(file, source)) if file.endswith(".py") else _javascript(source)

    def rank(name: str) -> tuple[bool, bool, bool]:
        """Public before private, with parameters before without, and not called in the file before called."""
        calls = len(re.findall(rf"(?<![\w.$]){re.escape(name)}\(", source))
        return name.startswith("_"), not found[name], calls > 1

    last_first = reversed(found)  # helpers tend to come before what uses them
    return {name: found[name] for name in sorted(last_first, key=rank)}


def _python(tree: ast.Module | None) -> dict[str, list[Parameter]]:
    found = {}
    for node in tree.body if tree else []:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name != "main":
            given = [*node.args.posonlyargs, *node.args.args]
            needed = given[: len(given) - len(node.args.defaults)] or given[:1]
            found[node.name] = [Parameter(a.arg, ast.unparse(a.annotation) if a.annotation else "") for a in needed]
    return found


def _javascript(source: str) -> dict[str, list[Parameter]]:
    listed = " ".join(re.findall(r"(?:\bexport|module\.exports\s*=)\s*\{([^}]*)\}", source))
    matches = [match for pattern in JS_FUNCTIONS for match in re.finditer(pattern, source, re.MULTILINE)]
    found = {}
    for match in sorted(matches, key=re.Match.start):
        if match["export"] or match["name"] in re.findall(r"[\w$]+", listed):
            flat = re.sub(r"\{[^}]*\}", "object", match["parameters"])
            required = [part for part in re.split(r",(?![^<]*>)", flat) if re.fullmatch(r"[^=?]*\w[^=?]*", part)]
            parts = [part.partition(":") for part in required]
            name = "default" if match.groupdict().get("default") else match["name"]
            found[name] = [Parameter(name.strip(), kind.strip()) for name, _, kind in parts]
    return found

"""The text of a first generator and holdout. They are in Python for a target in any language."""

import re

from autoimprove.observe.scaffold.signatures import Parameter

WORD = """
def word(rng):
    return "".join(rng.choices("abcdefghijklmnopqrstuvwxyzABC0123456789", k=rng.randint(1, 9)))
"""
UNKNOWN = """
def unknown(name):
    raise NotImplementedError(f"what `{name}` holds is unknown: write it in place of this call")
"""
SCALARS = {
    "str|string": "word(rng)",
    "int|bigint": "rng.randint(0, 1000)",
    "float|number": "rng.uniform(-1000, 1000)",
    "bool|boolean": "rng.random() < 0.5",
    "bytes": "rng.randbytes(rng.randint(0, 200))",
}
TEXT = '" ".join(word(rng) for _ in range(rng.randint(0, 60)))'
MANY = "for _ in range(rng.randint(0, {}))"
# For a parameter with no type.
BY_NAME = {
    "n|k|i|count|size|limit|width|length|index|num|number": "int",
    "x|y|z|rate|amount": "float",
    "numbers|nums|values|xs|items|arr|array|seq": "list[int]",
    "words|lines|names|tokens|strings|keys": "list[str]",
    "text|s|string|line|body|source|word|name|query|content": "str",
}

INPUT_SCRIPT = f'''"""Print one fresh input, like the real ones. The same seed must give the same input."""

import os
import random

{WORD}

rng = random.Random(int(os.environ["AUTO_IMPROVE_SEED"]))
for _ in range(rng.randint(500, 1000)):
    print(*(word(rng) for _ in range(rng.randint(0, 12))))
'''
HOLDOUT_FUNCTION = '''"""Inputs made another way than the generator's. Only `finish` judges on these."""


def generate(rng):
    """Return a tuple of one call's arguments, drawn from `rng`, a random.Random."""
    raise NotImplementedError
'''
HOLDOUT_SCRIPT = '''"""Print one input, made another way than the generator's. Only `finish` judges on these."""

import os
import random

rng = random.Random(int(os.environ["AUTO_IMPROVE_SEED"]))
raise NotImplementedError
'''


def generator(parameters: list[Parameter]) -> str:
    lines = []
    for parameter in parameters:
        name = " ".join(parameter.name.split())
        lines.append(f"        {guess(parameter) or f'unknown({name!r})'},  # {name}\n")
    body = "".join(lines)
    text = f'''"""Fresh inputs, like the real ones. Whatever these never exercise, a candidate is free to break."""

{WORD * ("word(" in body)}
{UNKNOWN * ("unknown(" in body)}

def generate(rng):
    """Return a tuple of one call's arguments, drawn from `rng`, a random.Random."""
    return (
{body}    )
'''
    return re.sub(r"\n{4,}", "\n\n\n", text)


def guess(parameter: Parameter) -> str | None:
    return _value(parameter.kind or _lookup(BY_NAME, parameter.name) or "")


def _value(kind: str, nested: bool = False) -> str | None:
    """An expression that draws a value of this Python or TypeScript type."""
    kind = re.sub(r"\btyping\.|\breadonly |\s*\|\s*(None|null|undefined)$|['\"]", "", kind).strip()
    kind = re.sub(r"^Optional\[(.*)\]$", r"\1", kind)
    kind = re.sub(r"^(.*)\[\]$", r"list[\1]", kind)
    generic = re.fullmatch(r"(\w+)[\[<](.*)[\]>]", kind)
    outer, inner = generic.groups() if generic else (kind, "")
    many = MANY.format(8 if nested else 200)
    if re.fullmatch("list|sequence|iterable|collection|(readonly)?array|set", outer.lower()):
        item = _value(inner or "int", nested=True)
        return item and (f"{{{item} {many}}}" if outer == "set" else f"[{item} {many}]")
    if re.fullmatch("dict|mapping|record", outer.lower()):
        key_kind, _, item_kind = (inner or "str, int").partition(",")
        key, item = _value(key_kind, nested=True), _value(item_kind, nested=True)
        return key and item and f"{{{key}: {item} {many}}}"
    return TEXT if kind in ("str", "string") and not nested else _lookup(SCALARS, kind)


def _lookup(table: dict[str, str], name: str) -> str | None:
    return next((value for names, value in table.items() if name in names.split("|")), None)

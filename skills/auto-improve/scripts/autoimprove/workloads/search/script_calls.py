"""The calls of a JavaScript function as Python values, so that one mutator serves both languages.

A call is its JSON where that loses nothing, and else `{"plain": ...}` with the plain form of workloads/compare.py.
"""

import json
import math
import random
import re
from typing import Any

from autoimprove.workloads.function.workers.changes import Call
from autoimprove.workloads.function.workers.guesses import Mutator

MOST_PARAMETERS = 8


class Tagged:
    """What JSON cannot hold. The mutator sees only `content`, and leaves alone a value that has none."""

    __slots__ = ("__dict__", "head")

    def __init__(self, head: list[Any], **content: Any) -> None:
        self.head = head
        vars(self).update(content)


UNDEFINED = Tagged(["undefined", ""])


class ScriptMutator(Mutator):
    other_types = (*Mutator.other_types, UNDEFINED, UNDEFINED)

    def __init__(self, source: str, known: list[str], rng: random.Random) -> None:
        """`source` is the text of the function."""
        super().__init__([self.decode(text) for text in known if not _has_shared_parts(text)], rng)
        declared = re.search(r"\((.*?)\)\s*(?:\{|=>)", re.sub(r"/\*.*?\*/|//[^\n]*", "", source, flags=re.S), re.S)
        flat = re.sub(r"\{[^}]*\}|\[[^\]]*\]", "{}", declared[1] if declared else "")
        self.parameters = [parameter.strip() for parameter in flat.split(",")][:MOST_PARAMETERS]

    def decode(self, text: str) -> Call:
        if _has_shared_parts(text):
            raise ValueError("its parts refer to each other by position, so it cannot be changed")
        parsed = json.loads(text)
        return tuple(parsed if isinstance(parsed, list) else _value(parsed["plain"]))

    def encode(self, call: Call) -> str:
        try:
            return json.dumps(call, allow_nan=False, separators=(",", ":"))
        except (TypeError, ValueError):
            return f'{{"plain":{_plain(list(call))}}}'

    def with_parameter(self, call: Call) -> Call:
        given = [*call, *[UNDEFINED] * (len(self.parameters) - len(call))]
        unset = [at for at, value in enumerate(given) if getattr(value, "head", None) == UNDEFINED.head]
        at = self.rng.choice(unset or [len(given)])
        declared = self.parameters[at] if unset else ""
        name = declared.partition("=")[0].strip()
        is_options = "{}" in declared or (not self.options.get(name) and self.rng.random() < 0.6)
        given[at : at + 1] = [self.guess(name, {} if is_options else None)]
        return tuple(given[: max(at + 1, len(call))])


def _has_shared_parts(text: str) -> bool:
    return text.startswith("{") and '["cycle",' in text


def _value(plain: Any) -> Any:
    match plain:
        case ["list", items]:
            return list(map(_value, items))
        case ["dict", pairs] if not any(isinstance(key, list) for key, _ in pairs):
            return {key: _value(item) for key, item in pairs}
        case ["bytes", digits]:
            return bytes.fromhex(digits)
        case ["fields", fields] if not any(name.startswith("_") for name in fields):
            return Tagged(["fields"], content={name: _value(item) for name, item in fields.items()})
        case ["object", name, state] if name != "number" and not isinstance(state, str):
            return Tagged(["object", name], content=_value(state))
        case list():
            return Tagged(plain)
    return plain


def _plain(value: Any) -> str:
    match value:
        case list():
            return f'["list",[{",".join(map(_plain, value))}]]'
        case dict():
            pairs = ",".join(f"[{_plain(key)},{_plain(item)}]" for key, item in value.items())
            return f'["dict",[{pairs}]]'
        case bytes():
            return f'["object","Buffer",["bytes","{value.hex()}"]]'
        case float() if math.isinf(value):
            return "1e999" if value > 0 else "-1e999"
        case Tagged():
            return _tagged(value.head, vars(value).get("content"))
    return json.dumps(value)


def _tagged(head: list[Any], content: Any) -> str:
    if content is None:
        return json.dumps(head)
    if head == ["fields"]:
        inner = "{" + ",".join(f"{json.dumps(name)}:{_plain(item)}" for name, item in content.items()) + "}"
    else:
        inner = json.dumps(["bytes", content.hex()]) if isinstance(content, bytes) else _plain(content)
    return f"{json.dumps(head)[:-1]},{inner}]"

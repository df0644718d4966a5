"""Read a YAML file into a msgspec struct, collecting every problem instead of stopping at the first."""

import difflib
import typing
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from autoimprove import limits
from autoimprove.errors import Failure, NotReady, Problem
from autoimprove.wording import clip

S = TypeVar("S", bound=msgspec.Struct)
PILLARS = {"metric": "metric", "guards": "metric", "oracle": "oracle", "holdout": "oracle", "budget": "budget"}
SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text, so that `1.10` and `no` mean what their key says they mean."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        mapping = super().construct_mapping(node, deep)
        return {key: value for key, value in mapping.items() if value not in ("", "~", "null")}


def read_yaml(path: Path) -> dict[str, Any]:
    fix = "indent with spaces, give each key once, and put quotes around a value with `: ` or a leading * { or ["
    try:
        text = limits.read_settings(path)
        limits.check_yaml(text, path.name)
        data = yaml.load(text, _TextLoader)
    except Failure as failure:
        raise NotReady([Problem("brief", failure.message, failure.next_step)]) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "\u00a0" in text:
            fix = f"replace its no-break spaces, which come with text pasted from a page, by plain ones; {fix}"
        raise NotReady([Problem("brief", f"{path.name}, line {line}: {clip(str(error.problem))}", fix)]) from None
    except yaml.YAMLError as error:
        cause = str(error).splitlines()[0]
        raise NotReady([Problem("brief", f"{path.name}: {cause}", "save it as plain UTF-8 text")]) from None
    if not isinstance(data, dict):
        raise NotReady([Problem("brief", f"{path.name} holds no `key: value` lines", fix)])
    return data


def problem(key: str, message: str, fix: str) -> Problem:
    return Problem(PILLARS.get(key.split(".")[0], "brief"), f"`{clip(key, 80)}` {clip(message)}", fix)


def suggest(word: str, known: Iterable[str]) -> str:
    options = list(known)
    close = difflib.get_close_matches(word.lower(), options, n=1)
    return f"did you mean `{close[0]}`?" if close else f"use one of: {', '.join(options)}"


def fill(form: type[S], data: Any, problems: list[Problem], prefix: str = "") -> S:
    """A bad value is reported and left at its default."""
    fields = {field.name: field.type for field in msgspec.structs.fields(form)}
    if not isinstance(data, dict):
        problems.append(problem(prefix.rstrip("."), "must hold keys", f"give it some of: {', '.join(fields)}"))
        return form()
    values = {}
    for key, value in data.items():
        if key not in fields:
            problems.append(problem(prefix + key, "is not a known key", suggest(key, fields)))
            continue
        try:
            values[key] = _convert(fields[key], value, problems, f"{prefix}{key}.")
        except ValueError:
            problems.append(problem(prefix + key, f"cannot be {value!r}", f"write {_description(fields[key])}"))
    return form(**values)


def _is_form(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, msgspec.Struct)


def _convert(kind: Any, value: Any, problems: list[Problem], prefix: str) -> Any:
    if _is_form(kind):
        return fill(kind, value, problems, prefix)
    if typing.get_origin(kind) is dict and _is_form(form := typing.get_args(kind)[1]) and isinstance(value, dict):
        return {name: fill(form, item, problems, f"{prefix}{name}.") for name, item in value.items()}
    shape = msgspec.inspect.type_info(kind)
    if isinstance(shape, msgspec.inspect.UnionType):  # `X | None`
        shape = shape.types[0]
    if isinstance(shape, msgspec.inspect.Metadata):
        shape = shape.type
    if isinstance(value, str):
        if isinstance(shape, msgspec.inspect.ListType):
            value = [value]
        elif isinstance(shape, msgspec.inspect.BoolType):
            value = SWITCHES.get(value.lower(), value)
        elif isinstance(shape, msgspec.inspect.FloatType):
            value = float(value[:-1]) / 100 if value.endswith("%") else float(value)
    return msgspec.convert(value, kind, strict=False)


def _description(kind: Any) -> str:
    def search(part: Any) -> str | None:
        if isinstance(part, msgspec.Meta):
            return part.description
        return next(filter(None, map(search, typing.get_args(part))), None)

    return search(kind) or ("`name: value` lines" if typing.get_origin(kind) is dict else "plain text")

"""The eval set: JSON lines, a JSON array, CSV or a workbook. Some of a row's keys are outputs, the rest inputs."""

import functools
import json
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from autoimprove import files, limits
from autoimprove.errors import Failure
from autoimprove.wording import clip
from autoimprove.workloads.prompt import tables

PREFIX = "expected_"
TABLES = (".csv", ".tsv", limits.WORKBOOK)


class Row(msgspec.Struct, frozen=True):
    place: str  # such as eval_set.jsonl:12
    inputs: dict[str, Any]
    expected: dict[str, Any]  # by field, without the prefix

    @classmethod
    def of(cls, place: str, record: object, expected: Sequence[str] = ()) -> "Row":
        if not isinstance(record, dict):
            raise Failure(
                f"{place}: a row must be a JSON object", 'write it as {"text": "...", "expected_label": "..."}'
            )
        fields = {key: field_of(key, tuple(expected)) for key in record}
        outputs = {field: record[key] for key, field in fields.items() if field}
        if len(outputs) < sum(map(bool, fields.values())):
            raise Failure(f"{place}: two keys give the expected value of one field", "rename or remove one")
        return cls(place, {key: record[key] for key, field in fields.items() if not field}, outputs)

    def input(self, name: str, default: Any = "") -> Any:
        return self.inputs[key] if (key := named(name, self.inputs)) is not None else default


class EvalSet(NamedTuple):
    rows: list[Row]  # those with something to compare
    fields: list[str]
    skipped: int


def snake_case(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def named(name: str, names: Collection[str]) -> str | None:
    """The one of `names` that is meant, whatever its letter case and spacing."""
    return name if name in names else next((other for other in names if snake_case(other) == snake_case(name)), None)


@functools.lru_cache(4096)
def field_of(key: str, expected: tuple[str, ...] = ()) -> str:
    """The field that this key holds the expected value of, if any. `expected` is what the user named as such."""
    if key.startswith(PREFIX) and " " not in key:
        return key.removeprefix(PREFIX)
    if snake_case(key).startswith(PREFIX):
        # A user who names the outputs may have an input such as `Expected delivery`.
        is_input = expected and not key.lower().startswith(PREFIX) and not named(key, expected)
        return "" if is_input else snake_case(key).removeprefix(PREFIX)
    return named(key, expected) or ""


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def load(path: Path, expected: Sequence[str] = ()) -> EvalSet:
    return parse(limits.read_eval_set(path), path.name, expected)


def parse(data: bytes, name: str, expected: Sequence[str] = ()) -> EvalSet:
    try:
        rows = [Row.of(f"{name}:{line}", record, expected) for line, record in _records(data, name, tuple(expected))]
    except tables.NoHeader as missing:
        raise _no_output(name, expected, missing.args[0]) from None
    spellings: dict[str, str] = {}  # a field is spelt as in the first row that has it
    for field in dict.fromkeys(field for row in rows for field in row.expected):
        spellings[field] = named(field, spellings.values()) or field
    fields = list(dict.fromkeys(spellings.values()))
    lacking = [column for column in expected if not named(field_of(column, tuple(expected)), fields)]
    blank = [""] if name.lower().endswith(TABLES) else []  # a blank cell is the only way to lack a field there
    for index, row in enumerate(rows):
        outputs = {spellings[field]: value for field, value in row.expected.items() if value not in blank}
        rows[index] = Row(row.place, row.inputs, outputs)
    labelled = [row for row in rows if row.expected]
    if lacking or not labelled:
        raise _no_output(name, lacking, list(rows[0].inputs) if rows else [])
    return EvalSet(labelled, fields, len(rows) - len(labelled))


def _no_output(name: str, lacking: Sequence[str], columns: Sequence[str]) -> Failure:
    cause = f"has no column `{lacking[0]}`" if lacking else "has nothing to compare"
    seen = f" (it has: {clip(', '.join(columns))})" if columns else ""
    fix = f"give each row a right answer, and name its column with `--expected COLUMN` or call it `{PREFIX}label`"
    return Failure(f"{name} {cause}{seen}", fix)


def _records(data: bytes, name: str, expected: tuple[str, ...]) -> tables.Records:
    def is_output(key: str) -> bool:
        return bool(field_of(key, expected))

    if name.lower().endswith(limits.WORKBOOK):
        return tables.from_workbook(data, name, is_output)
    text = re.sub(r"\r\n?", "\n", files.decode(data, name))
    return tables.from_text(text, name, is_output) if name.lower().endswith(TABLES) else _json(text, name)


def parse_object(text: str, name: str, expected: Sequence[str] = ()) -> Row:
    records = list(_json(text, name))
    if len(records) != 1:
        raise Failure(f"{name} must hold one JSON object", 'for example {"subject": "..."}')
    return Row.of(name, records[0][1], expected)


def _json(text: str, name: str) -> tables.Records:
    """One pass serves lines and arrays alike, and never splits a value at a character such as U+2028."""
    decoder = json.JSONDecoder()
    line, counted = 1, 0  # the line at that position
    array = re.match(r"\s*\[(?=\s*[{\]])", text)
    gap = re.compile(r"[\s,]*(\]\s*\Z)?" if array else r"[\s\ufeff]*")
    position = array.end() if array else 0
    while (space := gap.match(text, position)) and (position := space.end()) < len(text):
        line += text.count("\n", counted, position)
        counted = position
        try:
            record, position = decoder.raw_decode(text, position)
            limits.check_depth(record, f"{name}:{line}")
            json.dumps(record, allow_nan=False, ensure_ascii=False).encode()  # refuses NaN and half a character
        except RecursionError:
            raise limits.too_deep(f"{name}:{line}") from None
        except ValueError as error:
            cause = getattr(error, "msg", error)
            raise Failure(f"{name}:{line}: this row is not valid JSON ({cause})", "mend that row") from None
        yield line, record
    if array and not (space and space[1]):
        raise Failure(f"{name}:{line}: the array is not closed after this row", "check that the file is complete")

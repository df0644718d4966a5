"""The eval set: JSON lines, a JSON array or CSV. Keys that start with `expected_` are outputs, the rest inputs."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from autoimprove import limits
from autoimprove.errors import Failure

PREFIX = "expected_"
Records = Iterator[tuple[int, Any]]  # each with the line that it starts on


class Row(msgspec.Struct, frozen=True):
    place: str  # such as eval_set.jsonl:12
    inputs: dict[str, Any]
    expected: dict[str, Any]  # by field, without the prefix

    @classmethod
    def of(cls, place: str, record: object) -> "Row":
        if not isinstance(record, dict):
            raise Failure(
                f"{place}: a row must be a JSON object", 'write it as {"text": "...", "expected_label": "..."}'
            )
        inputs = {key: value for key, value in record.items() if not is_output(key)}
        return cls(place, inputs, {key[len(PREFIX) :]: value for key, value in record.items() if is_output(key)})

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


def is_output(key: str) -> bool:
    return key.lower().startswith(PREFIX)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def load(path: Path) -> EvalSet:
    return parse(limits.read_eval_set(path), path.name)


def parse(text: str, name: str) -> EvalSet:
    text = re.sub(r"\r\n?", "\n", text)
    tabular = name.lower().endswith((".csv", ".tsv"))
    read = _table if tabular else _json
    rows = [Row.of(f"{name}:{line}", record) for line, record in read(text, name)]
    fields = list(dict.fromkeys(field for row in rows for field in row.expected))
    if tabular:  # where a blank cell is the only way to lack a field
        rows = [Row(r.place, r.inputs, {f: cell for f, cell in r.expected.items() if cell.strip()}) for r in rows]
    labelled = [row for row in rows if row.expected]
    if not labelled:
        raise Failure(f"{name} has nothing to compare", f"give each row a value under a key such as `{PREFIX}label`")
    return EvalSet(labelled, fields, len(rows) - len(labelled))


def parse_object(text: str, name: str) -> Row:
    records = list(_json(text, name))
    if len(records) != 1:
        raise Failure(f"{name} must hold one JSON object", 'for example {"subject": "..."}')
    return Row.of(name, records[0][1])


def _json(text: str, name: str) -> Records:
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


def _table(text: str, name: str) -> Records:
    csv.field_size_limit(2**31 - 1)
    first = text.lstrip().partition("\n")[0]
    reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=first.count), strict=True, skipinitialspace=True)
    header: list[str] = []
    line = 1
    try:
        for cells in reader:
            if not any(cell.strip() for cell in cells):
                pass
            elif not header:
                header = [cell.strip() for cell in cells]
                if not any(map(is_output, header)):
                    raise csv.Error(f"the first row must name the columns, one of them `{PREFIX}...`")
                if twice := [column for column, count in Counter(header).items() if column and count > 1]:
                    raise csv.Error(f"two columns are named {twice[0]}")
            elif len(cells) < len(header) or any(cells[len(header) :]):
                raise csv.Error(f"this row has {len(cells)} cells and the header has {len(header)}")
            elif cells != header:
                yield line, {column: cell for column, cell in zip(header, cells, strict=False) if column}
            line = reader.line_num + 1
    except csv.Error as error:
        raise Failure(f"{name}:{line}: {error}", "mend that row") from None

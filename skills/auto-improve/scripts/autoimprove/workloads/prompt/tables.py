"""The rows of a CSV file or a workbook, below its header, as people and spreadsheets save them."""

import csv
import datetime
import io
import itertools
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from autoimprove import extras, limits
from autoimprove.errors import Failure

Lines = Iterator[tuple[int, list[str]]]  # cells, with the line that they start on
Records = Iterator[tuple[int, Any]]
IsOutput = Callable[[str], bool]
TOTALS = re.compile(r"(?i)(grand |sub)?totals?:?( +[^\sa-z]+)+")  # a row of sums, with its cells joined
TITLE_LINES = 30  # the most above a header


class NoHeader(Exception):
    """No row names an output. The argument is the row that looks most like a header."""


def from_text(text: str, name: str, is_output: IsOutput) -> Records:
    csv.field_size_limit(2**31 - 1)
    stated = re.match(r'"?sep=(.)"?\W*?\n', text)  # Excel's way to name the delimiter
    delimiters = stated[1] if stated else ",;\t|"
    delimiter, line = _find_header({it: _lines(text, name, it, strict=False) for it in delimiters}, is_output)[0]
    return _records(_lines(text, name, delimiter, strict=True, first=line), name)


def from_workbook(data: bytes, name: str, is_output: IsOutput) -> Records:
    sheets = _sheets(data, name)
    (title, line), *others = _find_header({title: enumerate(rows, 1) for title, rows in sheets.items()}, is_output)
    if others:
        raise Failure(f"{name} has rows on both `{title}` and `{others[0][0]}`", "put them all on one sheet")
    width = max(map(len, sheets[title]))
    return _records(enumerate((row + [""] * (width - len(row)) for row in sheets[title][line - 1 :]), line), name)


def _find_header(readings: dict[str, Lines], is_output: IsOutput) -> list[tuple[str, int]]:
    """The readings in which a row names an output and something else, each with that row's line, earliest first."""
    found, widest = [], list[str]()
    for reading, lines in readings.items():
        for line, cells in itertools.islice(lines, TITLE_LINES):
            names = [cell.strip() for cell in cells if cell.strip()]
            widest = max(widest, names, key=len)
            if len(names) > 1 and any(map(is_output, names)):
                found.append((line, -len(names), reading))
                break
    if not found:
        raise NoHeader(widest)
    return [(reading, line) for line, _, reading in sorted(found)]


def _lines(text: str, name: str, delimiter: str, strict: bool, first: int = 1) -> Lines:
    source = itertools.islice(io.StringIO(text), first - 1, None)
    reader = csv.reader(source, delimiter=delimiter, strict=strict, skipinitialspace=True)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise Failure(f"{name}:{line}: {error}", "mend that row") from None


def _records(lines: Lines, name: str) -> Records:
    line, cells = next(lines)
    header = [cell.strip() for cell in cells]
    if twice := [column for column, count in Counter(header).items() if column and count > 1]:
        raise Failure(f"{name}:{line}: two columns are named {twice[0]}", "rename one")
    width = max(index for index, column in enumerate(header, 1) if column)
    for line, untrimmed in lines:
        cells = [cell.strip() for cell in untrimmed]
        if not any(cells) or cells == header or ("" in cells[:width] and TOTALS.fullmatch(" ".join(cells).strip())):
            continue
        if len(cells) < width or any(cells[len(header) :]):
            raise Failure(f"{name}:{line}: this row has {len(cells)} cells and the header has {width}", "mend that row")
        yield line, {column: cell for column, cell in zip(header, cells, strict=False) if column}


def _sheets(data: bytes, name: str) -> dict[str, list[list[str]]]:
    """Those that are not hidden. A formula gives the value that was last saved for it."""
    extras.need("models")
    import openpyxl

    try:
        limits.check_unpacked(name, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which hold no values
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {sheet.title: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"}
            for sheet in sheets.values():
                sheet.reset_dimensions()  # some programs state them wrongly, which would drop rows
            return {title: [list(map(_shown, row)) for row in sheet.rows] for title, sheet in sheets.items()}
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, TypeError, ValueError) as error:
        raise Failure(f"{name} is not a workbook that can be read ({error})", "save it again, or as CSV") from None


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.15g}"  # as many digits as a spreadsheet shows
    if type(value) is int and re.fullmatch("0+", cell.number_format):  # a code, such as 00042
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)

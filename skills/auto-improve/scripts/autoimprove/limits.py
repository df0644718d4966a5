"""Limits on the files that users write, so that a huge or deeply nested one is refused before it is parsed."""

from pathlib import Path

from autoimprove.errors import Refused
from autoimprove.files import decode

SETTINGS_BYTES = 64 * 2**10  # a brief, a style or models.toml; YAML this long takes about a second to parse
EVAL_SET_BYTES = 64 * 2**20
EVAL_SET_LINES = 1_000_000
EVAL_SET_VALUES = 5_000_000  # each takes up to 100 bytes once parsed
FEWER_ROWS = "use a random sample of its rows; a few thousand are plenty"
WORKBOOK = ".xlsx"
DEPTH = 50  # far below Python's limit on recursion


def read_settings(path: Path) -> str:
    data = _read(path, SETTINGS_BYTES, "shorten it, or check that this is the right file")
    return decode(data, path).replace("\r\n", "\n")


def read_eval_set(path: Path) -> bytes:
    data = _read(path, EVAL_SET_BYTES, FEWER_ROWS)
    if path.suffix.lower() == WORKBOOK:
        return data
    text = decode(data, path)
    if max(map(text.count, "\r\n")) > EVAL_SET_LINES:
        raise Refused(f"{path.name} has more than {EVAL_SET_LINES:,} lines", FEWER_ROWS)
    if sum(map(text.count, ",;\t|[{")) > EVAL_SET_VALUES:
        raise Refused(f"{path.name} has more than {EVAL_SET_VALUES:,} separators and brackets", FEWER_ROWS)
    return data


def check_unpacked(workbook: str, size: int) -> None:
    if size > EVAL_SET_BYTES:
        raise Refused(f"{workbook} unpacks to more than {EVAL_SET_BYTES:,} bytes", FEWER_ROWS)


def _read(path: Path, most: int, fix: str) -> bytes:
    with path.open("rb") as file:
        data = file.read(most + 1)
    if len(data) > most:
        raise Refused(f"{path.name} is longer than {most:,} bytes", fix)
    return data


def too_deep(place: object) -> Refused:
    return Refused(f"{place}: it is nested more than {DEPTH} levels deep", "flatten it")


def check_depth(value: object, place: object, depth: int = 1) -> None:
    """For parsed JSON or TOML."""
    if isinstance(value, dict | list):
        if depth > DEPTH:
            raise too_deep(place)
        for item in value.values() if isinstance(value, dict) else value:
            check_depth(item, place, depth + 1)


def check_yaml(text: str, name: object) -> None:
    """Reads the parser's events, which neither recurse nor expand an alias. Raises YAMLError as a loader would."""
    import yaml  # slow to import, and only some callers of this module need it

    size = 0  # with the aliases written out
    size_of: dict[str | None, int] = {}  # by anchor
    parents: list[tuple[str | None, int]] = []  # each with its anchor, and the size at which it began
    for event in yaml.parse(text, yaml.BaseLoader):
        assert event.start_mark
        place = f"{name}, line {event.start_mark.line + 1}"
        if isinstance(event, yaml.ScalarEvent):
            size_of[event.anchor] = len(event.value) + 1
            size += size_of[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            parents.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, began = parents.pop()
            size_of[anchor] = size - began
        elif isinstance(event, yaml.AliasEvent):
            size += size_of.get(event.anchor, 0)
            if any(anchor for anchor, _ in parents):
                raise Refused(f"{place}: an alias is nested in a value that has an anchor", "write the value out")
            if size > SETTINGS_BYTES:
                raise Refused(f"{place}: its aliases make it longer than {SETTINGS_BYTES:,} bytes", "use fewer")
        if len(parents) > DEPTH:
            raise too_deep(place)

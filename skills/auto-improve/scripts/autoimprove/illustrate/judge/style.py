"""The style file: the prompt, the placements and the yes/no checks."""

import difflib
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import yaml

from autoimprove import bundled, limits
from autoimprove.errors import Refused

T = TypeVar("T")

GATE = "shows_subject"
# Degrees from and to, and the least saturation. Coral lies between pink and orange, and is paler than red.
HUES = {
    "red": (345, 12, 0.74),
    "orange": (22, 45, 0.5),
    "yellow": (45, 70, 0.0),
    "green": (70, 165, 0.0),
    "teal": (165, 195, 0.0),
    "blue": (195, 255, 0.0),
    "purple": (255, 310, 0.0),
    "pink": (310, 355, 0.0),
}


class PixelRule(NamedTuple):
    """The answer is yes when the measured share of the image is above `over`."""

    measure: str  # the name of a method of Pixels
    argument: Any
    over: float


class Check(NamedTuple):
    name: str
    question: str
    expect: bool
    pixels: PixelRule | None = None


class Style(NamedTuple):
    prompt: str
    placements: dict[str, tuple[int, int]]
    checks: list[Check]


def gate(subject: str) -> Check:
    """A blank page passes every "is there no..." check, so each style has this one too."""
    return Check(GATE, f"Does the image recognisably show this subject: {subject}", True)


def default_in(folder: Path) -> Path:
    return next(path for path in (folder / "style.yaml", bundled.FOLDER / "style.yaml") if path.exists())


def parse(text: str, name: object) -> Style:
    """Refuses with every problem at once."""
    reader = _Reader()
    try:
        limits.check_yaml(text, name)
        # Nodes keep scalars as written: a YAML loader would read 16:9 as the number 969.
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError as error:
        raise Refused(f"{name} is not valid YAML: {error}", "mend the style file; indent with spaces") from None
    top = reader.mapping(root, "", ["prompt", "placements", "checks"])
    prompt = reader.value(top, "prompt", _text, "describe the style in words")
    ratios = reader.mapping(top.get("placements"), "placements")
    placements = {
        key: reader.value(ratios, key, _ratio, "write width:height, such as 16:9", "placements") for key in ratios
    }
    checks = [reader.check(key, node) for key, node in reader.mapping(top.get("checks"), "checks").items()]
    if reader.problems:
        lines = [f"  {p['key']}: {p['message']}\n    fix: {p['fix']}" for p in reader.problems]
        raise Refused("\n".join([f"{name} cannot be used", *lines]), "apply the fixes", problems=reader.problems)
    return Style(prompt, placements, checks)


class _Reader:
    def __init__(self) -> None:
        self.problems: list[dict[str, str]] = []

    def report(self, key: str, message: str, fix: str) -> None:
        self.problems.append({"key": key.strip(".") or "the file", "message": message, "fix": fix})

    def mapping(self, node: yaml.Node | None, where: str, known: Iterable[str] = ()) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode) or not node.value:
            self.report(where, "has no entries", "add `name: value` lines, as in the bundled style.yaml")
            return {}
        entries: dict[str, yaml.Node] = {}
        for key_node, value in node.value:
            key = str(key_node.value)
            if key in entries:
                self.report(f"{where}.{key}", "is given twice", "remove or rename one")
            elif known and key not in known:
                close = difflib.get_close_matches(key, list(known), 1)
                self.report(f"{where}.{key}", "is not a known key", f"use {' or '.join(close or known)}")
            else:
                entries[key] = value
        return entries

    def value(self, entries: dict[str, yaml.Node], key: str, read: Callable[[Any], T], fix: str, where: str = "") -> T:
        node = entries.get(key)
        written = node.value if node else ""
        if isinstance(node, yaml.SequenceNode):
            written = [item.value for item in node.value]
        try:
            return read(written)
        except (ValueError, TypeError, KeyError, AttributeError):
            self.report(f"{where}.{key}", f"cannot be {written!r:.60}" if written else "is missing", fix)
            return None  # type: ignore[return-value]  # parse() raises before anything uses it

    def check(self, name: str, node: yaml.Node) -> Check:
        where = f"checks.{name}"
        if name == GATE or not re.fullmatch(r"[\w-]+", name):
            self.report(where, "cannot name a check", f"use letters, digits and _; {GATE} is built in")
        entries = self.mapping(node, where, ["question", "expect", "pixels"])
        question = self.value(entries, "question", _text, "ask a yes/no question about the image", where)
        expect = self.value(entries, "expect", _answer, "write yes or no: the answer that passes", where)
        rule = self.rule(entries["pixels"], f"{where}.pixels") if "pixels" in entries else None
        return Check(name, question, expect, rule)

    def rule(self, node: yaml.Node, where: str) -> PixelRule | None:
        entries = self.mapping(node, where, [*MEASURES, "over"])
        over = self.value(entries, "over", _share, "write the share above which the answer is yes, such as 10%", where)
        named = [key for key in entries if key in MEASURES]
        if len(named) != 1:
            self.report(where, f"has {len(named)} measures", f"give one of {', '.join(MEASURES)}")
            return None
        return PixelRule(named[0], self.value(entries, named[0], *MEASURES[named[0]], where), over)


def _match(pattern: str, written: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, written.strip(), re.DOTALL):
        return found
    raise ValueError(written)


def _text(written: str) -> str:
    return _match(r".+", written)[0]


def _answer(written: str) -> bool:
    return {"yes": True, "true": True, "no": False, "false": False}[written.lower()]


def _ratio(written: str) -> tuple[int, int]:
    width, height = map(int, _match(r"([1-9]\d*) *[:x/] *([1-9]\d*)", written).groups())
    if max(width, height) > 8 * min(width, height):
        raise ValueError(written)
    return width, height


def _share(written: str) -> float:
    return float(_match(r"(\d{1,2}(\.\d+)?) *%", written)[1]) / 100


def _color(written: str) -> str:
    return _match(r"#([0-9a-fA-F]{3}){1,2}", written)[0]


def _hues(written: str | list[str]) -> tuple[str, ...]:
    names = [name.strip().lower() for name in (written.split(",") if isinstance(written, str) else written)]
    if not names or not set(names) <= set(HUES):
        raise ValueError(written)
    return tuple(dict.fromkeys(names))


_QUOTED_COLOR = 'write a colour in quotes, such as "#FF6F59"; a bare # starts a comment'
MEASURES: dict[str, tuple[Callable[[Any], Any], str]] = {
    "background": (_color, _QUOTED_COLOR),
    "color": (_color, _QUOTED_COLOR),
    "hues": (_hues, f"list some of {', '.join(HUES)}"),
    "dark_fills": (_share, "write how thick a fill is, as a share of the shorter side, such as 1.5%"),
}

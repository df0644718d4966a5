"""Split source code into tokens. It is rough, and in return it reads Python, JavaScript and most that look like C."""

import re
from typing import NamedTuple

from autoimprove.version import Version

QUOTED = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
COMMON = r"""
    |(?P<number>0[xXbBoO][\da-fA-F_]+|(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    |(?P<name>[\w$]+)
    |(?P<operator>[=!]==|[-+*/%<>=!&|^:]=|\*\*|//|<<|>>>?|&&|\|\||\?\?|=>|\+\+|--|\S)
"""
PYTHON = r"""(?P<comment>\#[^\n]*)|(?P<string>[rRbBfFuU]{0,2}(?:'{3}.*?'{3}|"{3}.*?"{3}|""" + QUOTED + "))" + COMMON
# A slash begins a regular expression only where a value is expected.
SCRIPT_LITERALS = (
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)|(?P<string>`(?:\\.|[^`\\])*`|"""
    + QUOTED
    + r""")|(?:(?<=[=(,:\[!&|?{;>])|(?<=return))\s*(?P<regex>/(?![*/])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+/\w*)"""
)
BRACES = SCRIPT_LITERALS + COMMON
WIDE = re.compile("[\U00010000-\U0010ffff]")


class Token(NamedTuple):
    kind: str  # string, regex, number, name or operator
    text: str
    start: int
    line: int


def text_of(version: Version, name: str) -> str:
    state = version.files.get(name)
    return (state.data or b"").decode(errors="replace") if state else ""


def tokenize(name: str, text: str) -> list[Token]:
    """Offsets count UTF-16 units, as V8's do."""
    tokens, line, at, extra = [], 1, 0, 0
    wide = WIDE.search(text)
    for match in re.finditer(PYTHON if name.endswith(".py") else BRACES, text, re.VERBOSE | re.DOTALL):
        kind = match.lastgroup or ""
        start = match.start(kind)
        line += text.count("\n", at, start)
        extra += len(WIDE.findall(text, at, start)) if wide else 0
        at = start
        if kind != "comment":
            tokens.append(Token(kind, match[kind], start + extra, line))
    return tokens


def string_value(literal: str) -> str:
    prefix, quote, body = re.split(r"""('{3}|"{3}|['"`])""", literal, maxsplit=1)
    body = body[: -len(quote)]
    if "r" in prefix.lower():
        return body
    escapes = {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "v": "\v", "0": "\0", **{mark: mark for mark in "\\'\"`"}}

    def unescaped(match: re.Match[str]) -> str:
        digits = match[1][1:].strip("{}")
        return chr(min(int(digits, 16), 0x10FFFF)) if digits else escapes.get(match[1], match[0])

    return re.sub(r"(?i)\\(x[\da-f]{2}|u(?:[\da-f]{8}|[\da-f]{4}|\{[\da-f]+\})|.)", unescaped, body)

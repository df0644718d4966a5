"""The values that source code mentions, which are where its behaviour is likely to change."""

import contextlib
import math
import operator
import random
import re
import warnings
from collections.abc import Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from autoimprove.workloads.text.tokens import Token, string_value

Constant = str | int | float
LONGEST_TEXT = 40  # a longer string is a message or a table, and only its parts are of use
REGEX_SAMPLES = 30  # the most, for a long pattern
ARITHMETIC = {"*": operator.mul, "**": operator.pow, "pow": operator.pow, "<<": operator.lshift}
# Many honest rewrites differ on NaN and infinity, so they are tried only on code that mentions them.
SPECIAL = re.compile(r"(?i)\W?(is)?(nan|inf|infinity|finite)\W?")
BINDS = {"=", ":", "==", "===", "!=", "!==", "<", ">", "<=", ">=", "||", "??", "or"}
NEVER_OPTIONS = ("length", "exports", "prototype", "string", "number", "boolean", "function", "object", "undefined")
TYPE_EXAMPLES: dict[str, Any] = {"true": True, "false": False, "bool": True, "boolean": True, "int": 2, "number": 2}
TYPE_EXAMPLES |= {"float": 0.5, "str": "a", "string": "a"}
CATEGORIES = {"DIGIT": "0179\u0663", "SPACE": " \t\n\xa0", "WORD": "aZ_5\xe9", "NOT_WORD": " -.!"}


def constants(tokens: list[Token], rng: random.Random) -> Iterator[tuple[Token, Constant]]:
    for at, token in enumerate(tokens):
        if SPECIAL.fullmatch(token.text):
            yield from ((token, special) for special in (math.nan, math.inf))
        if token.kind == "number":
            yield from ((token, number) for number in _numbers(tokens[at : at + 3]))
            if re.fullmatch(r"0[xX][2-7][\da-fA-F]", token.text):
                yield token, chr(int(token.text, 16))
        elif token.text == "pow":
            power = [*tokens[at + 2 : at + 3], token, *tokens[at + 4 : at + 5]]
            yield from ((token, number) for number in _numbers(power))
        elif token.kind == "regex":
            yield from ((token, text) for text in _matching(token.text[1:].rpartition("/")[0], rng))
        elif token.kind == "string" and not token.text.startswith(('"""', "'''")):
            text = string_value(token.text)
            if re.search(r"\\[dwsb]|\[.+\]|\(.+\)[?*+]|\w\|\w", text):
                yield from ((token, sample) for sample in _matching(text, rng))
            if len(text) <= LONGEST_TEXT:
                yield token, text
            if len(text) > 1 and " " not in text.strip():  # it may be a set of characters
                yield token, rng.choice(text)


def options(tokens: list[Token]) -> dict[str, list[Any]]:
    """Names that may be parameters or keys, each with the literals that it is given or compared with."""
    found: dict[str, list[Any]] = {}
    for before, token, sign, value in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        name = string_value(token.text) if token.kind == "string" else token.text
        if not name.isidentifier() or name.startswith("_") or sign.text == "(":
            continue
        is_default = sign.text == "," and token.kind == "string" and before.text == "("  # get("name", 2)
        examples = _examples(value) if sign.text in BINDS or is_default else []
        is_destructured = before.text in ("{", ",") and sign.text in (",", "}")
        if name not in NEVER_OPTIONS and (examples or token.kind == "string" or before.text == "." or is_destructured):
            found.setdefault(name, []).extend(examples)
    return found


def _examples(token: Token) -> list[Any]:
    text = string_value(token.text) if token.kind == "string" else token.text
    if text.lower() in TYPE_EXAMPLES:
        return [TYPE_EXAMPLES[text.lower()]]
    if token.kind == "string":
        return [] if text in ("undefined", "function", "object") else [text]
    return _numbers([token]) if token.kind == "number" else []


def _numbers(tokens: list[Token]) -> list[int | float]:
    """The first token's value, and that of a product or power which it begins, such as `1 << 20`."""
    found: list[int | float] = []
    with contextlib.suppress(ValueError, TypeError, OverflowError, IndexError):
        text = tokens[0].text
        found.append(float(text) if re.fullmatch(r"[\d_]*[.eE].*", text) else int(text, 0))
        if len(tokens) == 3 and tokens[1].text in ARITHMETIC and tokens[2].kind == "number":
            right = int(tokens[2].text, 0)
            if right <= 64 or tokens[1].text == "*":
                found.append(ARITHMETIC[tokens[1].text](found[0], right))
    return found


def _matching(pattern: str, rng: random.Random) -> list[str]:
    """Texts that a regular expression matches, or nearly."""
    pattern = re.sub(r"\(\?<(?=\w)", "(?P<", re.sub(r"\\[pP]\{.*?\}", r"\\w", pattern))  # JavaScript's spellings
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = _parser.parse(pattern)
    except (re.error, OverflowError, RecursionError):
        return []
    count = min(4 + len(pattern) // 5, REGEX_SAMPLES)
    return sorted({_sample(parsed, rng)[: 4 * LONGEST_TEXT] for _ in range(count)})


def _sample(parsed: Any, rng: random.Random) -> str:
    text = ""
    for code, detail in parsed:
        match code.name:
            case "LITERAL" | "NOT_LITERAL":
                text += chr(detail)
            case "RANGE":
                text += chr(rng.choice((*detail, rng.randint(*detail))))
            case "CATEGORY":
                text += rng.choice(CATEGORIES.get(detail.name.removeprefix("CATEGORY_"), "a-"))
            case "ANY" | "NEGATE":
                text += rng.choice("ax1 ")
            case "IN":
                text += _sample([rng.choice((detail[0], *detail))], rng)
            case "BRANCH":
                text += _sample(rng.choice(detail[1]), rng)
            case "SUBPATTERN" | "ASSERT":
                text += _sample(detail[-1], rng)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, repeated = detail
                count = min(least + rng.randrange(3), most, LONGEST_TEXT)
                text += "".join(_sample(repeated, rng) for _ in range(count))
    return text

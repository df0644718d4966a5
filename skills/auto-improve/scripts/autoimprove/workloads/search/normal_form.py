"""Code as a list of words in which formatting plays no part, nor which side of an `if` comes first."""

import ast
import contextlib
import itertools
import keyword
import re
from collections.abc import Iterable

from autoimprove.workloads.text import counts
from autoimprove.workloads.text.tokens import Token, string_value, tokenize

SYNONYMS = {"var": "const", "let": "const", "elif": "if"}
KEYWORDS = {*keyword.kwlist, "null", "undefined", "true", "false", "this", "throw", "new", "typeof", "case", *SYNONYMS}
OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")
BINDS_TIGHTLY = re.compile(r"[-+*/%<>&|^!.]|\*\*|<<|>>>?|[<>]=")


class Words(list[Token]):
    def __init__(self, words: Iterable[Token]) -> None:
        super().__init__(words)
        self.places: dict[str, list[int]] = {}
        for at, word in enumerate(self):
            self.places.setdefault(word.text, []).append(at)


def words_of(name: str, text: str, is_whole: bool = True) -> list[Token]:
    """Only a word that may be a variable has the kind `name`. `is_whole` is for statements, as opposed to a test."""
    if name.endswith(".py"):
        return _words(tokenize(name, _printed(name, text) if is_whole else text), "=")
    tokens = tokenize(name, re.sub(r"\bvoid 0\b", "undefined", text))
    return _without_punctuation(_words(_tests_made_positive(tokens), ":"))


def _printed(name: str, text: str) -> str:
    tree = counts.python_tree(name, text.removeprefix("\ufeff"))
    for node in ast.walk(tree) if tree else ():
        while isinstance(node, ast.If) and node.orelse and isinstance(node.test, ast.UnaryOp):
            if not isinstance(node.test.op, ast.Not):
                break
            node.test, node.body, node.orelse = node.test.operand, node.orelse, node.body
    return ast.unparse(tree) if tree else text


def _words(tokens: list[Token], after_key: str) -> list[Token]:
    words: list[Token] = []
    for at, token in enumerate(tokens):
        previous = tokens[at - 1].text if at else ""
        is_key = previous in ("(", "{", ",") and _texts(tokens, at + 1, 1) == [after_key]
        is_key = is_key and tokens[at + 1].start == token.start + len(token.text)  # unlike `a, b = pair`
        if token.kind == "string" and token.text[0] in "fF`":  # it may hold variables
            pieces = re.findall(r"\w+|\W", string_value(token.text))
            words += [token._replace(kind="name" if piece.isidentifier() else "text", text=piece) for piece in pieces]
        elif token.kind == "string":
            words += [] if token.text.startswith('"""') else [token._replace(text=repr(string_value(token.text)))]
        elif token.kind == "number":
            words.append(token._replace(text=_number(token.text)) if after_key == ":" else token)
        elif token.kind == "name" and (previous == "." or is_key or token.text in KEYWORDS):
            words.append(token._replace(kind="fixed", text=SYNONYMS.get(token.text, token.text)))
        else:
            words.append(token)
    return words


def _number(text: str) -> str:
    with contextlib.suppress(ValueError, OverflowError):
        return repr(float(int(text, 0) if text[1:2] in ("x", "X", "b", "o") else text))
    return text


def _texts(tokens: list[Token], start: int, count: int) -> list[str]:
    return [token.text for token in tokens[start : start + count]]


def _end_of(tokens: list[Token], start: int, stops: tuple[str, ...] = ()) -> int:
    """The bracket that closes what `start` is within, or the first of the `stops` at that depth."""
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at].text in OPENING) - (tokens[at].text in CLOSING)
        if depth < 0 or (not depth and tokens[at].text in stops):
            return at
    return len(tokens)


def _tests_made_positive(tokens: list[Token]) -> list[Token]:
    """`if (!(test)) {a} else {b}` and `!(test) ? a : b`, turned round."""
    for at in reversed(range(len(tokens))):
        if _texts(tokens, at, 2) != ["!", "("]:
            continue
        close = _end_of(tokens, at + 2)
        test = tokens[at + 2 : close]
        if _texts(tokens, at - 2, 2) == ["if", "("] and _texts(tokens, close + 1, 2) == [")", "{"]:
            middle = _end_of(tokens, close + 3)
            if _texts(tokens, middle + 1, 2) == ["else", "{"]:
                end = _end_of(tokens, middle + 3)
                first, second = tokens[close + 2 : middle + 1], tokens[middle + 2 : end + 1]
                otherwise = [tokens[middle + 1], *first] if len(first) > 2 else []
                tokens[at : end + 1] = [*test, tokens[close], *second, *otherwise]
        elif _texts(tokens, close + 1, 1) == ["?"] and _texts(tokens, at - 1, 1) not in (["&&"], ["||"]):
            middle = _end_of(tokens, close + 2, (":",))
            end = _end_of(tokens, middle + 1, (";", ","))
            first, second = tokens[close + 2 : middle], tokens[middle + 1 : end]
            tokens[at:end] = [*test, tokens[close + 1], *second, *tokens[middle : middle + 1], *first]
    return tokens


def _without_punctuation(words: list[Token]) -> list[Token]:
    """Less what JavaScript's formatters add and take away: braces, semicolons, last commas and spare brackets."""
    dropped = set()
    for at, word in enumerate(words):
        if word.kind != "operator":
            continue
        if word.text in ("{", "}", ";") or (word.text == "," and "".join(_texts(words, at + 1, 1)) in CLOSING):
            dropped.add(at)
        elif word.text == "(" and (not at or words[at - 1].kind == "operator" or words[at - 1].text == "return"):
            close = _end_of(words, at + 1)
            neighbours = _texts(words, max(0, at - 1), bool(at)) + _texts(words, close + 1, 1)
            is_needed = close > at + 2 and any(map(BINDS_TIGHTLY.fullmatch, neighbours))
            if not is_needed and neighbours[: bool(at)] not in ([")"], ["]"], ["}"]):
                dropped.update((at, close))
    ends = list(itertools.accumulate(word.text == ";" for word in words))  # each counts as the end of a line
    return [word._replace(line=word.line + ends[at]) for at, word in enumerate(words) if at not in dropped]


def inlined(words: list[Token], old_names: set[str]) -> list[Token]:
    """With each new name that is assigned once, as in `n = len(items)`, replaced by its value."""
    values: dict[str, list[Token] | None] = {}
    for at, word in enumerate(words[:-2]):
        if word.kind == "name" and word.text not in old_names and re.fullmatch(r"[-+*/|&]?=", words[at + 1].text):
            value = [later for later in words[at + 2 : at + 42] if later.line == word.line]
            values[word.text] = None if word.text in values else value
    return [
        part._replace(line=word.line)
        for word in words
        for part in (values.get(word.text) if word.kind == "name" else None) or [word]
    ]

"""Whether a candidate still has a branch of the original, though it may have moved it or renamed its variables."""

import ast
import builtins
import functools
import keyword
import re
from collections import Counter
from collections.abc import Iterable

from autoimprove.version import Version
from autoimprove.workloads.search.branches import Branch
from autoimprove.workloads.search.coverage import traceable
from autoimprove.workloads.search.tokens import Token, string_value, text_of, tokenize
from autoimprove.workloads.text import counts

SYNONYMS = {"var": "const", "let": "const", "elif": "if"}
OPPOSITES = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
GAP = 3  # the most tokens between a test and its branch, as in `)) {`
RESERVED = {*keyword.kwlist, *dir(builtins), "null", "undefined", "true", "false", "this", "throw", "new", "typeof"}
# After one of these, an expression goes on, so what came before it was not the whole of a statement or a test.
CONTINUES = re.compile(r"[-+*/%<>=!&|^.(\[]+|\?\?|and|or|if|in|is|not")
JOINS = re.compile(r"[-+*/%<>&|^.]+|[=!<>]=+|and|or")


class Words(list[Token]):
    def __init__(self, words: Iterable[Token]) -> None:
        super().__init__(words)
        self.places: dict[str, list[int]] = {}
        for at, word in enumerate(self):
            self.places.setdefault(word.text, []).append(at)


class Comparison:
    def __init__(self, original: Version, candidate: Version) -> None:
        self.original, self.candidate = original, candidate
        self.edited = [name for name in traceable(candidate) if text_of(original, name) != text_of(candidate, name)]
        self.edited += [name for name in traceable(original) if name not in candidate.files]

    def retains(self, branch: Branch) -> bool:
        if branch.name not in self.edited or self._is_verbatim(branch):
            return True
        code = _words(branch.name, _normal_form(branch.name, branch.code))
        condition = _words(branch.name, branch.condition)
        return not code or self._has(self._after, code, condition) or self._has(self._after_inlining, code, condition)

    def _is_verbatim(self, branch: Branch) -> bool:
        """The usual case, and far quicker: it stands unedited, from its test to the line after it."""
        old, new = text_of(self.original, branch.name), text_of(self.candidate, branch.name)
        passage = "\n".join(old.split("\n")[branch.entrance - 1 : branch.lines[-1] + 1])
        return new.count(passage) >= old.count(passage)

    def _has(self, words: Words, code: list[Token], condition: list[Token]) -> bool:
        places = self._find(code, words)
        same, opposite = self._tests(condition, words)
        if not places or (condition and not same + opposite):
            return False
        if any(0 <= at - end <= GAP for at in places for end in opposite):
            return False  # it is now on the other side of its test
        # A short branch, such as `return None`, may also stand elsewhere. Its test, or their count, tells which.
        follows_its_test = any(0 <= at - end <= GAP for at in places for end in same)
        return follows_its_test or len(places) >= len(self._find(code, self._before))

    def _tests(self, condition: list[Token], words: Words) -> tuple[list[int], list[int]]:
        """Where the test ends, and where its opposite does."""
        same: list[int] = []
        opposite: list[int] = []
        for at in self._find(condition, words):
            negated = any(word.text in ("not", "!") for word in words[max(0, at - 2) : at])
            (opposite if negated else same).append(at + len(condition))
        signs = [word for word in condition if word.text in OPPOSITES]
        if len(signs) == 1:
            turned = [word._replace(text=OPPOSITES.get(word.text, word.text)) for word in condition]
            opposite += [at + len(turned) for at in self._find(turned, words)]
        if condition and condition[0].text in ("not", "!"):
            bare = self._find(condition[1:], words)
            opposite += [at + len(condition) - 1 for at in bare if words[at - 1].text != condition[0].text]
        return same, opposite

    @functools.cached_property
    def _before(self) -> Words:
        return self._read(self.original)

    @functools.cached_property
    def _after(self) -> Words:
        return self._read(self.candidate)

    @functools.cached_property
    def _after_inlining(self) -> Words:
        return Words(_inlined(self._after, set(self._before.places)))

    @functools.cached_property
    def _gained(self) -> Counter[str]:
        gained = Counter(word.text for word in self._after)
        gained.subtract(word.text for word in self._before)
        return gained

    def _read(self, version: Version) -> Words:
        return Words(word for name in self.edited for word in _words(name, _normal_form(name, text_of(version, name))))

    def _find(self, pattern: list[Token], words: Words) -> list[int]:
        if not pattern:
            return []
        first = pattern[0]
        spellings = {first.text, *(+self._gained if self._gained[first.text] < 0 else ())}
        return [at for text in spellings for at in words.places.get(text, []) if self._matches(pattern, words, at)]

    def _matches(self, pattern: list[Token], words: list[Token], start: int) -> bool:
        end, names = start + len(pattern), dict[str, str]()
        if end > len(words):
            return False
        for at, old in enumerate(pattern, start):
            new = words[at]
            if old.text != new.text and not self._is_renaming(old, new):
                return False
            if old.kind == "name" and names.setdefault(old.text, new.text) != new.text:
                return False
        if pattern[0].kind == "operator" or any(word.text == "=>" for word in pattern):
            return True  # it is a part of an expression
        goes_on = end < len(words) and words[end].line == words[end - 1].line and CONTINUES.fullmatch(words[end].text)
        return not (goes_on or (start and JOINS.fullmatch(words[start - 1].text)))

    def _is_renaming(self, old: Token, new: Token) -> bool:
        """A new name appears where it is bound and where it is used. A wrong variable appears only once more."""
        if old.kind != "name" or new.kind != "name" or new.text in RESERVED or new.text[0].isupper():
            return False
        return self._gained[old.text] < 0 and self._gained[new.text] >= 2


def _normal_form(name: str, text: str) -> str:
    """Python as its syntax tree prints it, so that formatting plays no part, nor which side of an `if` is first."""
    tree = counts.python_tree(name, text.removeprefix("\ufeff"))
    for node in ast.walk(tree) if tree else ():
        while isinstance(node, ast.If) and node.orelse and isinstance(node.test, ast.UnaryOp):
            if not isinstance(node.test.op, ast.Not):
                break
            node.test, node.body, node.orelse = node.test.operand, node.orelse, node.body
    return ast.unparse(tree) if tree else text


def _words(name: str, text: str) -> list[Token]:
    """The tokens that carry meaning. Only one that may be a variable has the kind `name`."""
    words: list[Token] = []
    for token in tokenize(name, text):
        previous = words[-1].text if words else ""
        if token.text in ")]}" and previous == "," and not name.endswith(".py"):
            words.pop()
        if token.kind == "string" and token.text[0] in "fF`":  # it may hold variables
            pieces = re.findall(r"\w+|\W", string_value(token.text))
            words += [token._replace(kind="name" if piece.isidentifier() else "text", text=piece) for piece in pieces]
        elif token.kind == "string" and not token.text.startswith('"""'):
            words.append(token._replace(text=repr(string_value(token.text))))
        elif token.kind == "name" and (previous == "." or token.text in RESERVED - set(dir(builtins))):
            words.append(token._replace(kind="fixed", text=SYNONYMS.get(token.text, token.text)))
        elif token.kind != "string" and token.text != ";":
            words.append(token._replace(text=SYNONYMS.get(token.text, token.text)))
    return words


def _inlined(words: list[Token], old_names: set[str]) -> list[Token]:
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

"""Whether a candidate still has a branch of the original, though it may have moved it or renamed its variables."""

import builtins
import functools
import re
from collections import Counter

from autoimprove.version import Version
from autoimprove.workloads.search.branches import Branch
from autoimprove.workloads.search.coverage import traceable
from autoimprove.workloads.search.normal_form import Words, inlined, words_of
from autoimprove.workloads.text.tokens import Token, text_of

OPPOSITES = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
GAP = 3  # the most tokens between a test and its branch, as in `))`
BUILT_IN = set(dir(builtins))
SCOPES = ("function", "=>", "def", "lambda")
# After one of these, an expression goes on, so what came before it was not the whole of a statement or a test.
CONTINUES = re.compile(r"[-+*/%<>=!&|^.(\[]+|\?\?|and|or|if|in|is|not")
JOINS = re.compile(r"[-+*/%<>&|^.]+|[=!<>]=+|and|or")


class BranchMatcher:
    def __init__(self, original: Version, candidate: Version) -> None:
        self.original, self.candidate = original, candidate
        self.edited = [name for name in traceable(candidate) if text_of(original, name) != text_of(candidate, name)]
        self.edited += [name for name in traceable(original) if name not in candidate.files]

    def retains(self, branch: Branch) -> bool:
        if branch.name not in self.edited or self._is_verbatim(branch):
            return True
        code = words_of(branch.name, branch.code, is_whole=not branch.is_operand)
        condition = words_of(branch.name, branch.condition, is_whole=False)
        return (
            not code
            or self._has(self._after, code, condition, branch.is_operand)
            or self._has(self._after_inlining, code, condition, branch.is_operand)
        )

    def _is_verbatim(self, branch: Branch) -> bool:
        """The usual case, and far quicker: it stands unedited, from its test to the line after it."""
        old, new = text_of(self.original, branch.name), text_of(self.candidate, branch.name)
        passage = "\n".join(old.split("\n")[branch.entrance - 1 : branch.lines[-1] + 1])
        return new.count(passage) >= old.count(passage)

    def _has(self, words: Words, code: list[Token], condition: list[Token], is_operand: bool) -> bool:
        places = self._find(code, words, is_operand)
        same, opposite = self._tests(condition, words)
        if not places or (condition and not same + opposite):
            return False
        if _follows(words, places, opposite):
            return False  # it is now on the other side of its test
        # A short branch, such as `return None`, may also stand elsewhere. Its test, or their count, tells which.
        return _follows(words, places, same) or len(places) >= len(self._find(code, self._before, is_operand))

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
        return Words(inlined(self._after, set(self._before.places)))

    @functools.cached_property
    def _gained(self) -> Counter[str]:
        gained = Counter(word.text for word in self._after)
        gained.subtract(word.text for word in self._before)
        return gained

    def _read(self, version: Version) -> Words:
        return Words(word for name in self.edited for word in words_of(name, text_of(version, name)))

    def _find(self, pattern: list[Token], words: Words, is_operand: bool = False) -> list[int]:
        if not pattern:
            return []
        spellings = [text for text in words.places if self._stands_for(pattern[0], words[words.places[text][0]])]
        starts = (at for text in spellings for at in words.places.get(text, []))
        return [
            at for at in starts if self._matches(pattern, words, at) and _stands_alone(pattern, words, at, is_operand)
        ]

    def _matches(self, pattern: list[Token], words: list[Token], start: int) -> bool:
        end, names = start + len(pattern), dict[str, str]()
        if end > len(words):
            return False
        for at, old in enumerate(pattern, start):
            new = words[at]
            if old.text != new.text and not (new.kind == "name" and self._stands_for(old, new)):
                return False
            if old.text in SCOPES:
                names.clear()
            if old.kind == "name" and len(old.text) > 1 and names.setdefault(old.text, new.text) != new.text:
                return False
        return True

    def _stands_for(self, old: Token, new: Token) -> bool:
        """A renaming changes a name where it is bound and where it is used. A wrong variable changes it only once."""
        if old.text == new.text:
            return True
        if old.kind != "name" or not new.text.replace("$", "_").isidentifier() or new.text in BUILT_IN:
            return False
        lost, gained = -self._gained[old.text], self._gained[new.text]
        # A single letter may be given up in one function and taken up in another.
        return (lost > 1 or len(old.text) == 1) and (gained > 1 or len(new.text) == 1) and abs(lost) + abs(gained) > 2


def _stands_alone(pattern: list[Token], words: list[Token], start: int, is_operand: bool) -> bool:
    """Whether nothing has been joined to the words that match."""
    if pattern[0].kind == "operator" or any(word.text == "=>" for word in pattern):
        return True  # it is a part of an expression
    end = start + len(pattern)
    before = words[start - 1].text if start else ""
    after = words[end].text if end < len(words) and words[end].line == words[end - 1].line else ""
    if is_operand:
        before, after = ("" if text in ("and", "or", "if") else text for text in (before, after))
    return not (JOINS.fullmatch(before) or CONTINUES.fullmatch(after))


def _follows(words: Words, places: list[int], test_ends: list[int]) -> bool:
    gaps = (words[end:at] for at in places for end in test_ends if 0 <= at - end <= GAP)
    return any(all(word.text in (")", ":") for word in gap) for gap in gaps)

"""What the search aims at: the code's constants, and the places that a candidate changed."""

import itertools
import random
from collections import Counter
from collections.abc import Collection
from typing import Any

from autoimprove.version import Version
from autoimprove.workloads.search import constants
from autoimprove.workloads.search.coverage import Coverage, changed_lines, place_of
from autoimprove.workloads.text.tokens import Token, text_of, tokenize

DRAWN = 150  # constants for one batch of inputs
AIMED_PLACES = 100
MANY_FILES = 20
LARGEST_FILE = 500_000  # characters; a larger target is data


class Vocabulary:
    def __init__(self, versions: list[Version], rng: random.Random, loaded: Collection[str] = ()) -> None:
        """The original, and perhaps a candidate, at whose diff the search is then aimed.

        Of a large folder, only the files that are `loaded` or changed are read, if those are known.
        """
        self.rng = rng
        self.aimed: list[constants.Constant] = []
        self.planted: list[constants.Constant] = []  # from around the diff; each is also tried as a whole value
        self.places: list[tuple[int, str, int]] = []  # in the diff: side, target, and line or offset
        self._files: list[tuple[int, str, list[Token], list[tuple[Token, constants.Constant]]]] = []
        self._reached: list[Coverage] | None = None
        self._near: list[constants.Constant] = []
        self._options: dict[str, list[Any]] = {}
        for side, version in enumerate(versions):
            edited_files = versions[side - 1].changed(version)
            for name in version.files:
                if len(version.files) > MANY_FILES and loaded and name not in loaded and name not in edited_files:
                    continue
                changed = changed_lines(name, versions[side - 1], version)
                if changed or not side:
                    tokens = tokenize(name, text_of(version, name)[:LARGEST_FILE])
                    found = list(constants.constants(tokens, rng))
                    self._files.append((side, name, tokens, found))
                    edited = [token for token in tokens if token.line in changed]
                    lines = changed | _definitions({token.text for token in edited}, tokens)
                    self.aimed += dict.fromkeys(value for token, value in found if token.line in lines)
                    self.places += sorted({(side, name, place_of(name, token)) for token in edited})
                    around = lines | _around(changed, tokens)
                    self.planted += dict.fromkeys(value for token, value in found if token.line in around)
        self.places = rng.sample(self.places, min(len(self.places), AIMED_PLACES))

    def draw(self, reached: list[Coverage]) -> dict[str, Any]:
        """Half come from the diff, and half from code that has run, where the tests of unreached branches are."""
        if reached != self._reached:
            self._reached = list(reached)
            self._narrow(reached)
        pools = [pool for pool in (self._near, self.aimed) if pool]
        drawn = [constant for pool in pools for constant in self.rng.choices(pool, k=DRAWN // len(pools))]
        planted = self.rng.sample(self.planted, min(DRAWN, len(self.planted)))
        return {"constants": drawn, "planted": planted, "options": self._options}

    def _narrow(self, reached: list[Coverage]) -> None:
        self._near, run = [], []
        for side, name, tokens, found in self._files:
            places = reached[side].places(name) or {place_of(name, token) for token in tokens}
            # The line after one that ran may hold the label of a `case`, or the rest of a test.
            begun = {token.line + after for token in tokens if place_of(name, token) in places for after in (0, 1)}
            ran = [token for token in tokens if token.line in begun]
            # Python runs a table of constants as one line.
            lines = begun | _definitions({token.text for token in ran}, tokens)
            self._near += dict.fromkeys(value for token, value in found if token.line in lines)
            run += ran
        self._options = constants.options(run)


def _around(changed: set[int], tokens: list[Token]) -> set[int]:
    """The lines of the functions that were changed, and of those that they call, which a shortcut may bypass.

    A function is taken to end where the next begins.
    """
    functions: list[tuple[str, list[Token]]] = []
    for before, token in itertools.pairwise(tokens):
        if before.text in ("def", "function") and token.kind == "name":
            functions.append((token.text, []))
        elif functions:
            functions[-1][1].append(token)
    edited = [token for _, body in functions if any(token.line in changed for token in body) for token in body]
    names = {token.text for token in edited}
    called = [token for name, body in functions if name in names for token in body]
    return {token.line for token in edited + called} | _definitions(names, tokens)


def _definitions(names: set[str], tokens: list[Token]) -> set[int]:
    """The lines that give those of these names that are constants their values, such as a table's."""
    assigned = Counter(token.text for token, sign in itertools.pairwise(tokens) if sign.text == "=")
    lines: set[int] = set()
    depth, inside = 0, False
    for before, token, following in zip(tokens[-1:] + tokens, tokens, tokens[1:], strict=False):
        begins_statement = before.line != token.line or before.text in ("const", "let", "var")
        is_constant = token.kind == "name" and token.text in names and assigned[token.text] <= 1
        inside |= begins_statement and is_constant and following.text in ("=", ":")
        if inside:
            lines.add(token.line)
            depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
            if depth <= 0 and following.line > token.line:
                depth, inside = 0, False
    return lines

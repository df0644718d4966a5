"""Changes that the known inputs give no example of: a parameter or a key that none sets, or another type.

The search keeps such a guess only if the original shows that it expects it.
"""

from __future__ import annotations

import contextlib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from .changes import SAMPLED, Call, Changer, Place, inside, parts, with_part

Order = dict[str, Any]
OTHER_TYPES: tuple[Any, ...] = (None, None, True, 0, 7, -1, 1.5, "", "a", "7", b"a", [], [1], ["a"], {}, {"a": 1})
CONVERSIONS: tuple[Any, ...] = (str, str, float, int, list, str.encode, lambda number: str(number / 8))
SHORT_LENGTHS = (1, 2, 3, 5, 8, 16)


class Mutator(Changer, ABC):
    """A subclass knows how the calls of one language are written."""

    options: dict[str, list[Any]]  # names in the code, each with the literals that it is compared with or given
    other_types = OTHER_TYPES
    unknown_values: tuple[Any, ...] = (True, True, 1, 2, 3, "a", "-", ["a"], [1])

    @abstractmethod
    def decode(self, text: str) -> Call: ...

    @abstractmethod
    def encode(self, call: Call) -> str: ...

    @abstractmethod
    def with_parameter(self, call: Call) -> Call:
        """The call with one more of the function's parameters set."""

    def mutate(self, order: Order) -> list[str]:
        """A new call for each [way, call] in `parents`. One that cannot be made is its parent again."""
        self.constants, self.options, self.allow_large = order["constants"], order["options"], order["allow_large"]
        ways: dict[str, Any] = {"change": self.change, "extend": self._extend, "retype": self._retype}
        ways["shorten"] = self._shorten
        planted = itertools.cycle(order["planted"])
        ways["plant"] = lambda call: self._plant(call, next(planted))
        ways["cross"] = lambda call: self._cross(call, self.decode(self.rng.choice(order["donors"])))
        made = []
        for way, text in order["parents"]:
            with contextlib.suppress(Exception):
                text = self.encode(ways[way](self.decode(text)))
            made.append(text)
        return made

    def guess(self, name: str, default: Any = None) -> Any:
        models = [model for model in (default, *self.options.get(name, [])) if model is not None]
        if not models:
            return self.rng.choice(self.unknown_values)
        model = self.rng.choice(models)
        if model == {}:
            return self._with_key(model)
        return self.value(model, (name,)) if model is default or self.rng.random() < 0.5 else model

    def _shorten(self, call: Call) -> Call:
        return tuple(self.shortened(call, self.rng.choice(SHORT_LENGTHS)))

    def _plant(self, call: Call, constant: Any) -> Call:
        """With the constant in place of one whole value, where known inputs have a value of its type."""
        if isinstance(constant, str):  # the code may fold the case before it compares
            constant = self.rng.choice((constant, constant, constant.swapcase()))
        keys = self.rng.choice(list(self._paths_for(type(constant), call, ())))

        def replaced(value: Any, depth: int) -> Any:
            if depth == len(keys):
                return constant
            return with_part(value, keys[depth], replaced(dict(parts(value))[keys[depth]], depth + 1))

        return tuple(replaced(call, 0))

    def _paths_for(self, kind: type, value: Any, place: Place) -> Iterator[tuple[Any, ...]]:
        if kind in map(type, (value, *self.examples.get(place, ()))) and not parts(value):
            yield ()
        for key, part in parts(value)[:SAMPLED]:
            yield from ((key, *path) for path in self._paths_for(kind, part, inside(place, value, key)))

    def _cross(self, call: Call, donor: Call) -> Call:
        """Arguments from each, since a fault may need two unusual ones at once."""
        shared = [new if type(new) is type(old) and self.rng.random() < 0.3 else old for old, new in zip(call, donor)]
        return (*shared, *max(call, donor, key=len)[len(shared) :])

    def _extend(self, call: Call) -> Call:
        mappings = [at for at, value in enumerate(call) if type(value) is dict]
        if mappings and self.rng.random() < 0.6:
            at = self.rng.choice(mappings)
            return tuple(with_part(call, at, self._with_key(call[at])))
        return self.with_parameter(call)

    def _with_key(self, mapping: dict[str, Any]) -> dict[str, Any]:
        name = self.rng.choice(list(self.options))
        return {name: self.guess(name), **mapping}

    def _retype(self, value: Any) -> Any:
        key, part = self.rng.choice(parts(value))
        if parts(part) and self.rng.random() < 0.5:
            return with_part(value, key, self._retype(part))
        if self.rng.random() < 0.5:
            return with_part(value, key, self.rng.choice((*self.other_types, *self.constants[:4])))
        conversions = (tuple, list, iter, set) if isinstance(part, (list, tuple)) else CONVERSIONS
        return with_part(value, key, self.rng.choice(conversions)(part))

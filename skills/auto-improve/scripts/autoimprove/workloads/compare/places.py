"""Where the original has been seen not to repeat itself, and how. The run's state keeps this."""

import collections
import itertools
import re
from collections.abc import Iterable, Iterator

from autoimprove.redaction import redact
from autoimprove.state import State
from autoimprove.workloads.compare.differences import POSITION, Difference

# Kinds that are harmless wherever the original has shown them, with their names in the report.
VOLATILE = {
    "clock": "a timestamp",
    "id": "an id",
    "measurement": "a measured time or size",
    "rounding": "the last digits",
}
MOST_PLACES = 200  # since a place may be named after data
# An order is free if so many items in all, and this share, can land anywhere. Short sequences say too little.
SHUFFLED_ITEMS, SHUFFLED_SHARE, SHORTEST_SHUFFLE = 12, 0.8, 4


class VaryingPlaces:
    def __init__(self, state: State) -> None:
        self._stored = state.cell("varying_places", dict[str, str], {})
        self._known = self._stored.get()  # "PLACE|KIND" -> its words in the report

    def phrases(self) -> list[str]:
        return sorted(set(self._known.values()))

    def is_harmless(self, found: Difference) -> bool:
        """On any input, without asking the original again."""
        if found.kind == "order":
            return _shuffle_key(found) in self._known
        kind = "id" if found.kind == "maybe id" else found.kind
        return kind in VOLATILE and f"{found.place}|{kind}" in self._known

    def is_unsteady(self, found: Difference) -> bool:
        """Whether the original has varied here in a way that only asking it again can settle."""
        kinds = ["order"] if found.kind == "order" else ["value", "missing"]
        keys = [f"{found.place}|{kind}" for kind in kinds] + [f"{found._replace(label='').place}|lines"]
        return any(key in self._known for key in keys)

    def note(self, differences: Iterable[Difference], arguments: object) -> None:
        """How two runs of the original differed on one input."""
        new = {}
        for found in differences:
            was_given = found.kind == "id" and found.part != "arguments" and repr(found.expected) in repr(arguments)
            kind = "value" if was_given or found.kind == "maybe id" else found.kind
            new[f"{found.place}|{kind}"] = found._replace(kind=kind)
        self._add(new)

    def note_shuffles(self, by_input: Iterable[list[Difference]]) -> None:
        self._add({_shuffle_key(found): found for found in _shuffled(by_input)})

    def _add(self, found: dict[str, Difference]) -> None:
        room = max(0, MOST_PLACES - len(self._known))
        if new := list(itertools.islice((key for key in found if key not in self._known), room)):
            self._known |= {key: _phrase(found[key]) for key in new}
            self._stored.set(self._known)


def _phrase(found: Difference) -> str:
    steps = ["[]" if POSITION.fullmatch(step) else step for step in found.path if not step.startswith((", line", "\0"))]
    where = found._replace(path=tuple(steps)).at + (f", after `{found.label}`" if found.label else "")
    what = "the order" if found.kind == "order" else VOLATILE.get(found.kind, "what varies")
    return redact(f"{what} in {where}")


def _shuffle_key(found: Difference) -> str:
    """Finer than its place, since a pair may hold a set and a ranking. Early indexes may be a tuple's, so they stay."""
    trailing = itertools.takewhile(POSITION.fullmatch, found.path[::-1])
    steps = (step if re.fullmatch(r"\[[0-5]\]", step) else "[]" for step in trailing)
    return f"{found.place}|{''.join(steps)}|shuffled"


def _shuffled(by_input: Iterable[list[Difference]]) -> Iterator[Difference]:
    """An order at each place where any item can land anywhere. A sorted list whose ties vary is not one."""
    by_key: dict[str, dict[object, Difference]] = collections.defaultdict(dict)
    for index, differences in enumerate(by_input):
        for found in differences:
            if found.kind == "order" and found.length >= SHORTEST_SHUFFLE:
                orders = by_key[_shuffle_key(found)]
                earlier = orders.get((index, found.path), found)
                orders[index, found.path] = found._replace(moved=found.moved | earlier.moved)
    for orders in by_key.values():
        free = sum(order.length for order in orders.values() if len(order.moved) == order.length - 1)
        if free >= max(SHUFFLED_ITEMS, SHUFFLED_SHARE * sum(order.length for order in orders.values())):
            yield next(iter(orders.values()))

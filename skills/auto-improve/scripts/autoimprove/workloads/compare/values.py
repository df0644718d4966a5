"""Every place where two values differ. Types must match exactly."""

import itertools
from collections.abc import Iterator
from typing import Any

from autoimprove.workloads.compare import texts
from autoimprove.workloads.compare.differences import (
    ERROR,
    Difference,
    Path,
    close_enough,
    last_name,
    number_kind,
    pairing,
    reordering,
)
from autoimprove.workloads.compare.showing import show

TOO_LARGE = ["too large", ""]  # of a result that only the timed calls compare
NO_FILE = "(no such file)"
EXACT_TEXT = ("result", "arguments", "state", "methods")  # elsewhere, a tolerance also holds for the numbers in a text
OBJECT_STATES = ("fields", "face", "brief")


def difference(expected: Any, actual: Any, tolerance: float | None) -> Difference | None:
    return next(Comparer(tolerance).differences(expected, actual, ("result",)), None)


class Comparer:
    def __init__(self, tolerance: float | None) -> None:
        self.tolerance = tolerance

    def differences(self, expected: Any, actual: Any, path: Path) -> Iterator[Difference]:
        if expected == TOO_LARGE:
            return iter([])
        if not (isinstance(expected, list) and isinstance(actual, list)):
            return self._scalars(expected, actual, path)
        tags = {expected[0], actual[0]}
        if tags == {"face", "brief"} or tags == {"brief"}:
            return self._members(expected[-1], actual[-1], path)
        if len(tags) == 1 and len(expected) == len(actual) and (walk := WALKS.get(expected[0])):
            return walk(self, expected, actual, path)
        kind = "large" if "large" in tags else "value"
        return iter([] if expected == actual else [Difference(path, kind, expected, actual)])

    def _scalars(self, expected: Any, actual: Any, path: Path) -> Iterator[Difference]:
        types = {type(expected), type(actual)}
        if len(types) == 1 and expected == actual:
            return
        if types == {str}:
            yield from texts.differences(expected, actual, None if path[0] in EXACT_TEXT else self.tolerance, path)
        elif not types <= {int, float}:
            yield Difference(path, "value", expected, actual)
        elif types != {float} or not close_enough(expected, actual, self.tolerance):
            yield Difference(path, number_kind(expected, actual, last_name(path)), expected, actual)

    def _sequence(self, expected: Any, actual: Any, path: Path) -> Iterator[Difference]:
        tag, ours, theirs = expected[0], expected[1], actual[1]
        if len(ours) != len(theirs):
            yield Difference(path, "value", expected, actual)
            return
        step = ", row {}" if tag == "rows" else "[{}]"

        def paired(places: Any) -> Iterator[Difference]:
            for index, place in enumerate(places):
                item, other = ours[index], theirs[place]
                if type(item) is list or type(item) is not type(other) or item != other:
                    yield from self.differences(item, other, (*path, step.format(index)))

        found = paired(range(len(ours)))
        if (first := next(found, None)) is None:
            return
        # One column in another order is not the same rows in another order.
        if len(ours) > 1 and tag != "rows" and (places := pairing(ours, theirs)):
            yield from [] if tag in ("set", "frozenset") else reordering(path, places, expected, actual)
            yield from paired(places)
        else:
            yield from itertools.chain([first], found)

    def _dict(self, expected: Any, actual: Any, path: Path) -> Iterator[Difference]:
        ours, theirs = ([key for key, _ in side[1]] for side in (expected, actual))
        places = pairing(ours, theirs)
        if places is None:
            yield Difference(path, "value", expected, actual)
            return
        for (key, item), place in zip(expected[1], places, strict=True):
            other_key, other = actual[1][place]
            same_key = repr(key) == repr(other_key)
            if not same_key:
                yield from Comparer(None).differences(key, other_key, (*path, ", a key"))
            yield from self.differences(item, other, (*path, f"[{show(key)}]" if same_key else "[]"))
        yield from reordering(path, places, expected, actual)

    def _object(self, expected: Any, actual: Any, path: Path) -> Iterator[Difference]:
        if expected[1] != actual[1]:
            yield Difference(path, "value", expected, actual)
            return
        for found in self.differences(expected[2], actual[2], path):
            is_whole = found.path == path and found.expected is expected[2]
            yield found._replace(expected=expected, actual=actual) if is_whole else found

    def _raised(self, expected: Any, actual: Any, path: Path) -> Iterator[Difference]:
        """The wording of the interpreter or a library is not the project's to keep."""
        if expected[1] != actual[1]:
            yield Difference(path, "value", expected, actual)
        elif expected[2]:
            yield from self.differences(expected[3], actual[3], (*path, ERROR))

    def _fields(self, expected: Any, actual: Any, path: Path) -> Iterator[Difference]:
        """A private field that only the candidate has, such as a cache, is its own business."""
        if any(name not in expected[1] and not name.startswith("_") for name in actual[1]):
            yield Difference(path, "value", expected, actual)
        elif expected[1].keys() - actual[1].keys():
            yield Difference(path, "missing", expected, actual)
        yield from self._members(expected[1], actual[1], path)

    def _members(self, expected: dict[str, Any], actual: dict[str, Any], path: Path) -> Iterator[Difference]:
        for name, item in expected.items():
            if name in actual:
                step = f", {name}" if name.startswith(("column ", "row ")) else f".{name}"
                yield from self.differences(item, actual[name], (*path, step) if name else path)

    def _face(self, expected: Any, actual: Any, path: Path) -> Iterator[Difference]:
        _, methods, behind, face = expected
        for name in face.keys() - actual[3].keys():
            yield Difference((*path, f".{name}"), "value", face[name], ["nothing", ""])
        yield from self._members(face, actual[3], path)
        if not _same_content(behind, actual[2], face):
            yield from (found._replace(methods=methods) for found in self.differences(behind, actual[2], path))

    def _files(self, expected: Any, actual: Any, path: Path) -> Iterator[Difference]:
        ours, theirs = expected[1], dict(actual[1])
        lost, new = sorted(ours.keys() - theirs.keys()), sorted(theirs.keys() - ours.keys())
        for name, place in zip(lost, pairing(lost, new) or [], strict=False):  # a name may hold the time
            yield from texts.differences(name, new[place], None, ("file names",))
            theirs[name] = theirs.pop(new[place])
        for name in sorted({*ours, *theirs}):
            if name in ours and name in theirs:
                yield from self.differences(ours[name], theirs[name], (*path, name))
            else:
                yield Difference((*path, name), "value", ours.get(name, NO_FILE), theirs.get(name, NO_FILE))

    def _shared(self, expected: Any, actual: Any, path: Path) -> Iterator[Difference]:
        for place, owner, _ in actual[1]:
            if not any(place.startswith(ours) for ours, _, _ in expected[1]):
                yield Difference((f"result{place}",), "sharing", "a new object", f"one shared with {owner}")
        for place, owner, relied_on in expected[1]:
            if relied_on and not any(place.startswith(theirs) and other == owner for theirs, other, _ in actual[1]):
                yield Difference((f"result{place}",), "sharing", f"an object shared with {owner}", "another object")


WALKS = {
    **dict.fromkeys(("list", "tuple", "iterator", "rows", "set", "frozenset"), Comparer._sequence),
    "dict": Comparer._dict,
    "object": Comparer._object,
    "raised": Comparer._raised,
    "fields": Comparer._fields,
    "face": Comparer._face,
    "files": Comparer._files,
    "shared": Comparer._shared,
}


def _same_content(expected: Any, actual: Any, face: dict[str, Any]) -> bool:
    """Whether private fields only hold, in other types or under other names, the same data that the face shows."""
    for name, item in expected[1].items():
        other = actual[1].get(name)
        if isinstance(item, list) and isinstance(other, list) and item[0] == other[0] == "list" and item != other:
            return False
    held, shown = set(_scalars_in(expected)), set(_scalars_in(["brief", face]))
    text = "\n".join(map(str, shown))
    return held == set(_scalars_in(actual)) and all(str(item) in text for item in held - shown)


def _scalars_in(value: Any) -> Iterator[Any]:
    if not isinstance(value, list):
        if value is not None:
            yield value
    elif value[0] in OBJECT_STATES:
        yield from itertools.chain.from_iterable(map(_scalars_in, value[-1].values()))
    elif value[0] == "dict":
        yield from itertools.chain.from_iterable(map(_scalars_in, itertools.chain(*value[1])))
    elif value[0] in ("object", "raised", "bytes", "bytearray", "int"):
        yield from _scalars_in(value[-1])
    elif isinstance(value[1], list):
        yield from itertools.chain.from_iterable(map(_scalars_in, value[1]))

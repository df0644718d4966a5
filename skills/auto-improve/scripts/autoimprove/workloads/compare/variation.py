"""Which differences count. What the original itself does not repeat is learnt, and only that is left out."""

import collections
import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from autoimprove.redaction import redact
from autoimprove.wording import listing
from autoimprove.workloads.compare.differences import ERROR, POSITION, ROUNDING, Difference
from autoimprove.workloads.compare.values import Comparer
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.sandbox import Sandbox

Record = dict[str, Any]  # of one call or run: its parts in the plain form, and what the harness notes beside them
Faults = dict[int, Difference]  # the first that counts, by record
Rerun = Callable[
    [bool], list[Record]
]  # the same records from a new process: the candidate's if True, else the original's

# In the order in which they are compared, each with the word for it in `oracle.ignore`.
PARTS = {
    "exit code": "",
    "result": "",
    "arguments": "",
    "comparison with the previous result": "",
    "sharing": "",
    "output": "output",
    "files": "",
    "state": "state",
    "log": "logs",
    "warnings": "logs",
    "standard error": "logs",
}
# Kinds that are harmless wherever the original has shown them, with their names in the report.
VOLATILE = {
    "clock": "a timestamp",
    "id": "an id",
    "measurement": "a measured time or size",
    "rounding": "the last digits",
    "shuffled": "the order",
}
TIMES = ("clock", "measurement")
# Two items in random order keep theirs in all of n runs with a chance of 2 ** -n.
RERUNS_FOR_ORDER, MOST_RERUNS, RERUN_SECONDS = 3, 20, 30.0
MOST_DIFFERENCES = 5000  # that are remembered of one record
MOST_PLACES = 200  # since a place may be named after data
# Sequences shorter than 4 say little. Of the rest, so many items in all, and this share, must move freely.
SHUFFLED_ITEMS, SHUFFLED_SHARE = 12, 0.8


class Rehashed(Sandbox):
    """The same random numbers under another hash seed, which shows whether an order comes from a set."""

    def environment(self, seed: int) -> dict[str, str]:
        return super().environment(seed) | {"PYTHONHASHSEED": str(fresh_seed())}


class Variation:
    def __init__(self, context: Context, lenient: tuple[str, ...] = (), exact: bool = False) -> None:
        """In logs and the `lenient` parts anything may vary. Elsewhere a random value is a fault of the original.

        `exact` is for comparing with the incumbent, where small differences could add up over the keeps.
        """
        self.context, self.lenient = context, lenient
        self._exact = exact
        oracle = context.brief.oracle
        self.comparer = Comparer(None if exact else oracle.tolerance)
        self.ignored: set[str] = {*oracle.ignore, *(() if oracle.compares else ("messages",))}
        self._stored = context.state.cell("variation", dict[str, str], {})
        self._known = self._stored.get()  # "PLACE|KIND" -> its words in the report

    def faults(
        self,
        expected: list[Record],
        actual: list[Record],
        rerun: Rerun | None = None,
        private: list[Difference] | None = None,
    ) -> Faults:
        """Before a difference convicts, the original is asked again whether it repeats itself there.

        With no `rerun`, a place in a log or a lenient part that is known to vary is passed over.
        Differences in private fields go to the list `private`, if there is one, and do not count.
        """
        pairs = {index: pair for index, pair in enumerate(zip(expected, actual, strict=True)) if _unlike(*pair)}
        seen: dict[int, list[Difference]] = {index: [] for index in pairs}

        def first_of(indexes: Iterable[int]) -> Faults:
            faults = {}
            for index in indexes:
                for found in self._differences(*pairs[index]):
                    if private is not None and found.private:
                        private[:] = [found]
                    elif not self._excused(found, seen[index] if rerun or self._exact else None):
                        faults[index] = found
                        break
            return faults

        found = first_of(pairs)
        until, reruns = time.monotonic() + RERUN_SECONDS, 0
        while rerun and found and (reruns == 0 or time.monotonic() < until):
            if sure := {index: fault for index, fault in found.items() if reruns >= self._reruns_for(fault)}:
                return sure
            if reruns == 0 and all(fault.kind == "clock" for fault in found.values()):
                # The clock may have ticked between the candidate's run and the original's, and not since.
                self._learn(actual, rerun(True), {index: [] for index in found}, only="clock")
            self._learn(expected, rerun(False), {index: seen[index] for index in found})
            found = first_of(found)
            reruns += 1
        return found

    def learn(self, first: list[Record], others: list[list[Record]]) -> None:
        """From runs of the original on the same inputs."""
        seen: dict[int, list[Difference]] = {index: [] for index in range(len(first))}
        for other in others:
            self._learn(first, other, seen)

    def left_out(self) -> list[str]:
        """For the report."""
        varying, chosen = sorted(set(self._known.values())), self.context.brief.oracle.ignore
        phrases = [f"not compared, since the original does not repeat it: {listing(varying, 8)}"] if varying else []
        if chosen := [word for word in chosen if word not in ("growth", "unreached")]:
            phrases.append(f"not compared, as `oracle.ignore` says: {', '.join(chosen)}")
        return phrases

    def advice(self, found: Difference) -> str:
        """The setting that would lift a rejection, where the difference may be harmless."""
        if found.methods is not None:
            methods = listing([f"`{name}`" for name in found.methods]) or "code outside the class"
            way = self.context.way_out("workload.function: A_WRAPPER")
            return f"Only {methods} could show this private data. Keep it, or measure a wrapper that calls them. {way}"
        if found.kind == "rounding":
            return self.context.way_out(f"oracle.tolerance: {_tolerance_for(found):g}")
        if word := _ignorable(found):
            return self.context.way_out(f"oracle.ignore: [{word}]")
        if self._is_unsteady(found) and found.part == "files":
            return "The original does not repeat itself here. " + self.context.way_out("workload.outputs: [FILE]")
        if self._is_unsteady(found):
            return "The original does not repeat itself here. " + self.context.way_out("oracle.properties: A_CHECK")
        return ""

    def _differences(self, expected: Record, actual: Record) -> Iterator[Difference]:
        for part, word in PARTS.items():
            if word not in self.ignored and (part in expected or part in actual):
                found = self.comparer.differences(expected.get(part, ""), actual.get(part, ""), (part,))
                yield from (difference for difference in found if _ignorable(difference) not in self.ignored)

    def _excused(self, found: Difference, seen: list[Difference] | None) -> bool:
        """`seen` is how the original has differed from itself on the same input, if it can be asked."""
        kind = {"order": "shuffled", "maybe id": "id"}.get(found.kind, found.kind)
        if kind in VOLATILE and f"{found.place}|{kind}" in self._known:
            return True
        is_log = PARTS.get(found.part) == "logs"
        if is_log and found.path[-1].startswith("\0") and (kind in TIMES or self._is_unsteady(found)):
            return True  # a faster version logs other times, however steady the original's are
        is_lenient = (is_log or found.part in self.lenient) and found.kind != "large"
        if seen is None:
            return is_lenient and self._is_unsteady(found)
        here = [other for other in seen if other.path == found.path]
        if found.kind == "order" and found.moved <= frozenset().union(*(other.moved for other in here)):
            return True
        if is_lenient:
            return any(_covers(other, found) for other in seen)
        return found.kind != "order" and any(other.actual == found.actual for other in here)  # as between two ties

    def _is_unsteady(self, found: Difference) -> bool:
        """Whether the original has varied here in a way that only asking it again can settle."""
        kinds = ["order"] if found.kind == "order" else ["value", "missing"]
        keys = [f"{found.place}|{kind}" for kind in kinds] + [f"{found._replace(label='').place}|lines"]
        return any(key in self._known for key in keys)

    def _reruns_for(self, found: Difference) -> int:
        if self._is_unsteady(found):
            return MOST_RERUNS
        return RERUNS_FOR_ORDER if found.kind == "order" else 1

    def _learn(
        self, first: list[Record], again: list[Record], seen: dict[int, list[Difference]], only: str = ""
    ) -> None:
        known = dict(self._known)
        for index, earlier in seen.items():
            if index < len(again):
                new = list(itertools.islice(self._differences(first[index], again[index]), MOST_DIFFERENCES))
                earlier += new
                known |= dict(_entry(found, first[index]) for found in new if found.kind == (only or found.kind))
        known |= dict(_entry(found._replace(kind="shuffled"), {}) for found in _shuffled(seen))
        if known != self._known and len(self._known) < MOST_PLACES:
            self._known = dict(itertools.islice(known.items(), MOST_PLACES))
            self._stored.set(self._known)


def _unlike(expected: Record, actual: Record) -> bool:
    return repr(expected) != repr(actual)  # since 1 == 1.0 == True


def _covers(varied: Difference, found: Difference) -> bool:
    """Once lines come and go, none of a text's lines can be matched with its fellow."""
    whole = varied.path[:-1] if varied.kind == "lines" else varied.path
    return varied.kind != "order" and found.path[: len(whole)] == whole


def _entry(found: Difference, record: Record) -> tuple[str, str]:
    kind = found.kind
    was_given = kind == "id" and repr(found.expected) in repr(record.get("arguments"))
    if was_given or kind == "maybe id":
        kind = "value"
    steps = ["[]" if POSITION.fullmatch(step) else step for step in found.path if not step.startswith((", line", "\0"))]
    where = found._replace(path=tuple(steps)).at + (f", after `{found.label}`" if found.label else "")
    what = "the order" if kind == "order" else VOLATILE.get(kind, "what varies")
    return f"{found.place}|{kind}", redact(f"{what} in {where}")


def _shuffled(seen: dict[int, list[Difference]]) -> Iterator[Difference]:
    """An order at each place where any item can land anywhere. A sorted list whose ties vary is not one."""
    by_place: dict[str, dict[object, Difference]] = collections.defaultdict(dict)
    for index, differences in seen.items():
        for found in (found for found in differences if found.kind == "order" and found.length >= 4):
            earlier = by_place[found.place].get((index, found.path), found)
            by_place[found.place][index, found.path] = found._replace(moved=found.moved | earlier.moved)
    for orders in by_place.values():
        free = sum(order.length for order in orders.values() if len(order.moved) == order.length - 1)
        if free >= max(SHUFFLED_ITEMS, SHUFFLED_SHARE * sum(order.length for order in orders.values())):
            yield next(iter(orders.values()))


def _ignorable(found: Difference) -> str:
    """The word in `oracle.ignore` that covers it most narrowly."""
    if found.kind == "order":
        return "order"
    if ERROR in found.path:
        return "messages"
    return "dtypes" if ".dtype" in found.path[-2:] else PARTS.get(found.part, "")


def _tolerance_for(found: Difference) -> float:
    """Doubles that differ in their last digits pass at 1e-9."""
    numbers = isinstance(found.expected, int | float)
    coarse = numbers and abs(found.expected - found.actual) > 1e-10 * max(abs(found.expected), 1)
    return 10 * ROUNDING if coarse else 1e-9

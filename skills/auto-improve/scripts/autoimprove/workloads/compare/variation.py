"""Which differences count. What the original itself does not repeat is learnt, and only that is left out."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from autoimprove.wording import listing
from autoimprove.workloads.compare.differences import ERROR, ROUNDING, Difference, close_enough
from autoimprove.workloads.compare.places import VaryingPlaces
from autoimprove.workloads.compare.values import EXACT_TEXT, Comparer
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.sandbox import Sandbox

Record = dict[str, Any]  # of one call or run: its parts in the plain form, and what the harness notes beside them
Faults = dict[int, Difference]  # the first that counts, by record
Rerun = Callable[[bool], list[Record]]  # from a new process: the candidate's if True, else the original's

# In the order in which they are compared, each with the word for it in `oracle.ignore`.
PARTS = {
    "exit code": "",
    "result": "",
    "arguments": "",
    "comparison with the previous result": "",
    "methods": "",
    "sharing": "",
    "output": "output",
    "files": "",
    "state": "state",
    "log": "logs",
    "warnings": "logs",
    "standard error": "logs",
}
TIMES = ("clock", "measurement")
# Two items in random order keep theirs in all of n runs with a chance of 2 ** -n.
RERUNS_FOR_ORDER, MOST_RERUNS, RERUN_SECONDS = 3, 20, 30.0
MOST_DIFFERENCES = 5000  # that are remembered of one record


class Rehashed(Sandbox):
    """The same random numbers under another hash seed, which shows whether an order comes from a set."""

    def environment(self, seed: int) -> dict[str, str]:
        return super().environment(seed) | {"PYTHONHASHSEED": str(fresh_seed())}


class Variation:
    def __init__(self, context: Context, lenient: tuple[str, ...] = (), exact: bool = False) -> None:
        """In logs, what methods return and the `lenient` parts anything may vary. Elsewhere that is a fault.

        `exact` is for comparing with the incumbent, where small differences could add up over the keeps.
        """
        self.context, self.lenient = context, lenient
        self._exact = exact
        oracle = context.brief.oracle
        self.comparer = Comparer(None if exact else oracle.tolerance)
        self.ignored: set[str] = {*oracle.ignore, *(() if oracle.compares else ("messages",))}
        self.places = VaryingPlaces(context.state)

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
                self._learn_clocks(actual, rerun(True))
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
        varying = self.places.phrases()
        phrases = [f"not compared, since the original does not repeat it: {listing(varying, 8)}"] if varying else []
        if chosen := [word for word in self.context.brief.oracle.ignore if word not in ("growth", "unreached")]:
            phrases.append(f"not compared, as `oracle.ignore` says: {', '.join(chosen)}")
        return phrases

    def advice(self, found: Difference) -> str:
        """The setting that would lift a rejection, where the difference may be harmless."""
        if found.methods is not None:
            methods = listing([f"`{name}`" for name in found.methods]) or "code outside the class"
            way = self.context.way_out("workload.function: A_WRAPPER")
            return f"Only {methods} could show this private data. Keep it, or measure a wrapper that calls them. {way}"
        if found.kind == "rounding" and not (isinstance(found.expected, str) and found.part in EXACT_TEXT):
            return self.context.way_out(f"oracle.tolerance: {_tolerance_for(found):g}")
        if word := _ignorable(found):
            return self.context.way_out(f"oracle.ignore: [{word}]")
        if self.places.is_unsteady(found):
            setting = "workload.outputs: [FILE]" if found.part == "files" else "oracle.properties: A_CHECK"
            return f"The original does not repeat itself here. {self.context.way_out(setting)}"
        return ""

    def _differences(self, expected: Record, actual: Record) -> Iterator[Difference]:
        for part, word in PARTS.items():
            if word not in self.ignored and (part in expected or part in actual):
                found = self.comparer.differences(expected.get(part, ""), actual.get(part, ""), (part,))
                yield from (difference for difference in found if _ignorable(difference) not in self.ignored)

    def _excused(self, found: Difference, seen: list[Difference] | None) -> bool:
        """`seen` is how the original has differed from itself on the same input, if it can be asked."""
        if self.places.is_harmless(found):
            return True
        is_log = PARTS.get(found.part) == "logs"
        if is_log and found.path[-1].startswith("\0") and (found.kind in TIMES or self.places.is_unsteady(found)):
            return True  # a faster version logs other times, however steady the original's are
        is_lenient = (is_log or found.part in (*self.lenient, "methods")) and found.kind != "large"
        if seen is None:
            return is_lenient and self.places.is_unsteady(found)
        here = [other for other in seen if other.path == found.path]
        if found.kind == "order" and found.moved <= frozenset().union(*(other.moved for other in here)):
            return True
        if is_lenient:
            return any(_covers(other, found) for other in seen)
        # The original has given this answer too, as when it picks one of two ties.
        return found.kind not in ("order", "lines") and any(other.actual == found.actual for other in here)

    def _reruns_for(self, found: Difference) -> int:
        if self.places.is_unsteady(found):
            return MOST_RERUNS
        return RERUNS_FOR_ORDER if found.kind == "order" else 1

    def _learn(self, first: list[Record], again: list[Record], seen: dict[int, list[Difference]]) -> None:
        for index, earlier in seen.items():
            new = list(itertools.islice(self._differences(first[index], again[index]), MOST_DIFFERENCES))
            self.places.note(new, first[index].get("arguments"))
            earlier += new
        self.places.note_shuffles(seen.values())

    def _learn_clocks(self, first: list[Record], again: list[Record]) -> None:
        """From the candidate, since the clock may have ticked between its run and the original's, and not since."""
        for pair in zip(first, again, strict=True):
            self.places.note((found for found in self._differences(*pair) if found.kind == "clock"), None)


def _unlike(expected: Record, actual: Record) -> bool:
    return repr(expected) != repr(actual)  # since 1 == 1.0 == True


def _covers(varied: Difference, found: Difference) -> bool:
    """Once lines come and go, none of a text's lines can be matched with its fellow."""
    whole = varied.path[:-1] if varied.kind == "lines" else varied.path
    return varied.kind != "order" and found.path[: len(whole)] == whole


def _ignorable(found: Difference) -> str:
    """The word in `oracle.ignore` that covers it most narrowly."""
    if found.kind == "order":
        return "order"
    if ERROR in found.path:
        return "messages"
    return "dtypes" if ".dtype" in found.path[-2:] else PARTS.get(found.part, "")


def _tolerance_for(found: Difference) -> float:
    """Doubles that differ in their last digits pass at 1e-9."""
    is_fine = not isinstance(found.expected, str) and close_enough(found.expected, found.actual, 1e-10)
    return 1e-9 if is_fine else 10 * ROUNDING

"""Time single calls on both sides, to find a class of inputs that got much slower while the total improved."""

from statistics import fmean
from typing import Any

from autoimprove.redaction import redact
from autoimprove.wording import clip
from autoimprove.workloads.function.untimed_pair import PATIENCE, UntimedPair
from autoimprove.workloads.scaling import CANDIDATE, ORIGINAL

TRY_SECONDS, FINISH_SECONDS = 0.02, 0.5  # of the original's calls
FEWEST, MOST = 3, 200  # inputs
MUCH_SLOWER = 2.0
SLACK_SECONDS = 3e-6  # reading the clock, and a few cache misses
REPEATS = 5  # a suspect's best time counts, so that noise or a JIT compiler's warm-up cannot convict it


class CallTimes:
    def __init__(self, pair: UntimedPair) -> None:
        self.pair = pair
        call_seconds = pair.context.calibration.call_seconds.get()
        seconds = FINISH_SECONDS if pair.context.holdout else TRY_SECONDS
        wanted = max(FEWEST, min(MOST, int(seconds / (call_seconds or seconds))))
        self.limit = PATIENCE + 20 * wanted * call_seconds
        self.file, self.count = pair.generate("ordinary", wanted)
        calls = self._time(ORIGINAL)
        self.features = [call["features"] for call in calls]
        self.accepted = [index for index, call in enumerate(calls) if not call["raised"]]
        self.best = [[call["seconds"] for call in side] for side in (calls, self._time(CANDIDATE))]

    @property
    def usual(self) -> tuple[float, float]:
        return fmean(self.best[ORIGINAL]), fmean(self.best[CANDIDATE])

    def notes(self) -> list[str]:
        for _ in range(REPEATS):
            if self._slower():
                for side in (ORIGINAL, CANDIDATE):
                    again = (call["seconds"] for call in self._time(side))
                    self.best[side] = list(map(min, self.best[side], again))
        if not (slower := self._slower()):
            return []
        before, after = (fmean(side[index] for index in slower) for side in self.best)
        inputs = self.pair.input_generator.ask(self.pair.generator, "describe", file=self.file)["inputs"]
        example = clip(redact(min(inputs[index] for index in slower)[1]), 80)
        return [
            f"it is {after / before:.1f} times as slow as the original ({before * 1e3:.3g} -> {after * 1e3:.3g} ms) "
            f"on {len(slower)} of {self.count} inputs, {self._in_common(slower)}such as ({example})"
        ]

    def _time(self, side: int) -> list[dict[str, Any]]:
        return list(self.pair.ask(side, "growth.time_each", self.limit, file=self.file)["calls"])

    def _slower(self) -> list[int]:
        pairs = enumerate(zip(*self.best, strict=True))
        return [index for index, (before, after) in pairs if after > MUCH_SLOWER * before + SLACK_SECONDS]

    def _in_common(self, slower: list[int]) -> str:
        """The one argument whose value or length best sets these inputs apart, if any does."""
        fits = []
        for place, features in enumerate(zip(*self.features, strict=False), 1):
            kinds = {features[index][0] for index in slower}
            values = sorted({features[index][1] for index in slower}) if len(kinds) == 1 else []
            if not values or (kinds == {"option"} and len(values) > 1):
                continue
            low, high = values[0], values[-1]
            alike = sum(kind in kinds and low <= value <= high for kind, value in features)
            span = f"{low}" if low == high else f"{low:g} to {high:g}"
            fits.append((alike, f"argument {place} {'has a length of' if kinds == {'length'} else 'is'} {span}"))
        alike, text = min(fits, default=(self.count, ""))
        return f"those where {text}, " if alike < min(self.count, 1.5 * len(slower)) else ""

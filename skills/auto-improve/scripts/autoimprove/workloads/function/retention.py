"""Find memory that calls leave behind for good. A cache is told from a leak by calling until it stops growing."""

import re
import time
from typing import NamedTuple

from autoimprove.errors import Rejected
from autoimprove.version import Version
from autoimprove.workloads.base import Evidence
from autoimprove.workloads.function.untimed_pair import PATIENCE, UntimedPair
from autoimprove.workloads.scaling import CANDIDATE, ORIGINAL, WAY_OUT

FIRST_SECONDS = {False: 0.005, True: 0.1}  # of calls before the first reading, usually and in a thorough check
STEP_CALLS = (4, 1000)  # the fewest and the most between two readings
MOST_CALLS, MOST_SECONDS, MOST_BYTES = 20_000, 10.0, 256 * 2**20  # what is still growing by then is a leak
NOISE_BYTES = 1024  # an interpreter's own caches settle by about this much
LEAST_LEAK = 32 * 2**10  # bytes in all; where calls are few, those caches can go on filling by less than this
LEAST_RATE = 4  # bytes a call: half of the smallest leak, which is one pointer
LEVELLED_OFF = 0.2  # the share of all growth that came in the later half of the calls; for a leak it is a half
MARGIN = 1.5  # over what the original holds for each call
SIZE_LIMIT = re.compile(
    rb"maxlen|(len\(.+?\)|\.size|\.length) *([<>]=?|===?) *"
    rb"(\d[\d_]{2}|\(?\d *(<<|\*\*)|[\w.]*([A-Z]{3}|(?i:max|limit|capacity)))"
)


class Held(NamedTuple):
    calls: int
    rate: float = 0.0  # bytes for each call, if it was still growing at the end
    total: int = 0  # bytes, since the first reading


def check(pair: UntimedPair, usual: tuple[float, float]) -> Evidence:
    context = pair.context
    original_rate = context.state.cell("retained_bytes_per_call", float, 0.0)
    held = _watch(pair, CANDIDATE, usual[CANDIDATE], MARGIN * original_rate.get())
    if held.rate and not original_rate.is_set():
        original_rate.set(_watch(pair, ORIGINAL, usual[ORIGINAL], 0.0).rate)
    if held.rate <= MARGIN * original_rate.get():
        return Evidence([f"memory held after {held.calls:,} calls"])
    found = f"each call leaves {held.rate:,.0f} bytes behind (the original: {original_rate.get():,.0f})"
    found += f", and that was still growing after {held.calls:,} calls"
    if held.total < LEAST_LEAK:
        return Evidence(notes=[f"{found}, but by too little to tell from the interpreter's own caches"])
    if held.calls < MOST_CALLS and _adds_size_limit(*pair.versions):
        return Evidence(notes=[f"{found}; the change sets a limit on a size, but no check reached it"])
    cure = (
        "functools.lru_cache(maxsize=1024)" if pair.language == "python" else "a Map that is cleared at 1,024 entries"
    )
    raise Rejected("guard", f"{found}. Free it, or bound the cache, as with {cure}.\n{context.way_out(WAY_OUT)}")


def _watch(pair: UntimedPair, side: int, call_seconds: float, allowed_rate: float) -> Held:
    thorough = pair.context.holdout or pair.language == "node"  # whose heap is noisy, and whose first calls are slow
    fewest = max(STEP_CALLS[0], int(FIRST_SECONDS[thorough] / max(call_seconds, 1e-7)))
    until = time.monotonic() + MOST_SECONDS
    _weigh(pair, side)
    peaks: dict[int, int] = {}  # by the calls so far; peaks, since some caches are emptied when they are full
    calls = 0
    while True:
        file, count = pair.generate("retained", min(STEP_CALLS[1], max(fewest, calls // 4)))
        pair.call(side, file, PATIENCE + 100 * count * call_seconds)
        calls += count
        peaks[calls] = max([_weigh(pair, side), *peaks.values()])
        first = min(peaks)  # what was built on first use is not growth
        if calls == first:
            continue
        middle = max([first, *(earlier for earlier in peaks if earlier <= calls / 2)])
        total, recent = peaks[calls] - peaks[first], peaks[calls] - peaks[middle]
        if recent <= max(NOISE_BYTES + max(LEAST_RATE, allowed_rate) * (calls - middle), LEVELLED_OFF * total):
            return Held(calls)
        out_of_time = time.monotonic() > until and len(peaks) > 3
        if calls >= MOST_CALLS or total > MOST_BYTES or out_of_time:
            return Held(calls, recent / (calls - middle), total)


def _weigh(pair: UntimedPair, side: int) -> int:
    pair.ask(side, "take", files=[], seed=pair.seed)  # so that the worker lets go of inputs and results
    held = int(pair.ask(side, "growth.weigh")["bytes"])
    if pair.context.brief.workload.build:
        import psutil

        # The interpreter does not see what compiled code allocates.
        held += psutil.Process(pair.worker(side).child.pid).memory_info().rss
    return held


def _adds_size_limit(original: Version, candidate: Version) -> bool:
    """Only asked where calls are too slow or entries too large to fill a cache."""
    return any(line.startswith(b"+") and SIZE_LIMIT.search(line) for line in original.diff(candidate).splitlines())

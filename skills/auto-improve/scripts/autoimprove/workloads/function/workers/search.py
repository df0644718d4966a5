"""The search's orders for a Python function. A call travels as its pickle, in base 64.

search.load     function, targets    Import the function while tracing -> trace
search.learn    known, seed          Take the known inputs, whose types the changes keep
search.mutate   see guesses.py       -> calls
search.run      calls, limit, seconds, known, every_trace   -> outcomes: [status, seconds, trace, result]
"""

from __future__ import annotations

import contextlib
import inspect
import pickle
import random
import resource
import time
import zlib
from binascii import a2b_base64, b2a_base64
from typing import TYPE_CHECKING, Any

from . import keywords, loading
from .changes import Call
from .classes import is_own_class
from .faces import FaceReducer
from .guesses import Mutator
from .time_limit import WAITING, Stopped, time_limit
from .tracing import Tracer
from .values import Reducer, error_in

if TYPE_CHECKING:
    from .python import Caller, Order

SPARE_MEMORY = 128 * 2**20
LARGEST_RESULT = 2**17  # bytes


class PythonMutator(Mutator):
    exact_integers = True
    unknown_values = (*Mutator.unknown_values, str)  # the last stands in for a callback, such as a sort key

    def __init__(self, function: Any, known: list[str], seed: int) -> None:
        super().__init__(list(map(self.decode, known)), random.Random(seed))
        self.function = function

    def decode(self, text: str) -> Call:
        return tuple(pickle.loads(a2b_base64(text)))

    def encode(self, call: Call) -> str:
        return b2a_base64(pickle.dumps(call, 4), newline=False).decode()

    def with_parameter(self, call: Call) -> Call:
        arguments, given = keywords.split(call)
        signature = inspect.signature(self.function)
        taken = signature.bind(*arguments).arguments
        unset = [p for p in signature.parameters.values() if p.name not in taken and not p.name.startswith("_")]
        parameter = self.rng.choice(unset)
        default = None if parameter.default is parameter.empty else parameter.default
        name = self.rng.choice(list(self.options)) if parameter.kind is parameter.VAR_KEYWORD else parameter.name
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL):
            return (*arguments, self.guess(name, default))
        # Some parameters matter only together. Only those go along whose default shows their type.
        typed = [p for p in unset if type(p.default) in (bool, int, float) and p.kind is not p.POSITIONAL_ONLY]
        along = self.rng.sample(typed, self.rng.choice((0, self.rng.randint(0, len(typed)))))
        more = {other.name: self.guess(other.name, other.default) for other in along}
        return (*arguments, keywords.Keywords({**more, **given, name: self.guess(name, default)}))


class Loaded:
    tracer: Tracer
    mutator: PythonMutator


def load(caller: Caller, order: Order) -> Order:
    Loaded.tracer = Tracer(order["targets"])
    Loaded.tracer.start()
    caller.function = loading.find(order["function"])
    return {"trace": Loaded.tracer.stop() or []}


def learn(caller: Caller, order: Order) -> Order:
    Loaded.mutator = PythonMutator(caller.function, order["known"], order["seed"])
    return {}


def mutate(caller: Caller, order: Order) -> Order:
    return {"calls": Loaded.mutator.mutate(order)}


def run(caller: Caller, order: Order) -> Order:
    """Ends early after `seconds` of CPU time, or at a call that had to be stopped."""
    if not order["known"]:
        _limit_memory()
    Loaded.tracer.lines_only, Loaded.tracer.every_step = order["known"], order["every_trace"]
    outcomes, until = [], time.process_time() + order["seconds"]
    clock = time.monotonic() + WAITING * order["seconds"]
    for text in order["calls"]:
        began = time.process_time()
        status, trace, result = _outcome(caller, text, order["limit"])
        if status in ("returned", "raised") and not (order["every_trace"] or order["known"]):
            Loaded.tracer.accept()
        outcomes.append([status, time.process_time() - began, trace or [], result])
        if time.process_time() > until or time.monotonic() > clock or (status == "stopped" and not order["known"]):
            break
    return {"outcomes": outcomes}


def _outcome(caller: Caller, text: str, limit: float) -> tuple[str, Any, int]:
    trace = None
    try:
        with time_limit(limit):
            arguments, named = keywords.split(pickle.loads(a2b_base64(text)))
            Loaded.tracer.start()
            try:
                result = caller._settle(caller.function(*arguments, **named))
                if (error := error_in(result)) is not None:
                    raise error
                if is_own_class(type(result)):
                    FaceReducer(Reducer(), LARGEST_RESULT).whole(result)  # which the comparison will read too
            finally:
                trace = Loaded.tracer.stop()
            content = _content(result)
    except (Stopped, MemoryError):
        return "stopped", trace, 0
    except (Exception, SystemExit) as error:
        return "raised" if loading.on_purpose(error) else "failed", trace, 0
    return "returned" if len(content) < LARGEST_RESULT else "stopped", trace, zlib.crc32(content)


def _content(result: Any) -> bytes:
    try:
        return pickle.dumps(result, 4)
    except Exception:
        return b""


def _limit_memory() -> None:
    """A timer cannot interrupt one huge allocation. Where there is no /proc, the harness's own watch remains."""
    with contextlib.suppress(OSError, ValueError), open("/proc/self/statm") as sizes:
        used = int(sizes.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_MEMORY, resource.getrlimit(resource.RLIMIT_AS)[1]))

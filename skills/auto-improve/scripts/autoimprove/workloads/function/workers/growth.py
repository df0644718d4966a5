"""Orders for the checks on growth: time single calls, weigh what calls leave behind, and build a large input."""

from __future__ import annotations

import _tracemalloc  # the public module imports far more
import gc
import sys
import time
from typing import Any

Order = dict[str, Any]
LARGEST_CACHE = 100_000  # entries; a higher `maxsize` is no real bound


def time_each(caller: Any, order: Order) -> Order:
    from .input_generator import read_calls

    calls: list[Order] = []
    for arguments in read_calls(order["file"]):
        features, raised = [_feature(value) for value in arguments], False
        began = time.process_time()
        try:
            caller._settle(caller.function(*arguments))
        except (Exception, SystemExit):
            raised = True
        calls.append({"seconds": time.process_time() - began, "raised": raised, "features": features})
    return {"calls": calls}


def _feature(value: Any) -> tuple[str, Any]:
    if type(value) in (int, float):
        return "number", value
    if value is None or type(value) is bool or (type(value) is str and value.isidentifier() and len(value) < 16):
        return "option", repr(value)
    try:
        return "length", len(value)
    except TypeError:
        return "option", f"a {type(value).__name__}"


def weigh(caller: Any, order: Order) -> Order:
    """The bytes that are still held, of all that was allocated since the first such order."""
    gc.unfreeze()
    if not _tracemalloc.is_tracing():
        _tracemalloc.start()
    for found in gc.get_objects():
        # These cannot grow for ever, and emptying them saves the thousands of calls that would show it.
        if type(found).__name__ == "_lru_cache_wrapper" and 0 < (found.cache_info().maxsize or 0) <= LARGEST_CACHE:
            found.cache_clear()
    sys._clear_type_cache()  # it keeps thousands of names, and each input that is decoded brings new copies of some
    gc.collect()
    return {"bytes": _tracemalloc.get_traced_memory()[0]}


def enlarge(caller: Any, order: Order) -> Order:
    """For the input generator: one call made of the calls at `indexes`, which may repeat."""
    from .enlarging import enlarge_call
    from .input_generator import read_calls, write_calls

    calls: list[Any] = []
    unused: dict[int, Any] = {}
    for index in order["indexes"]:
        if index not in unused:  # read again, so that no two parts share an object
            unused = dict(enumerate(read_calls(order["file"])))
        calls.append(unused.pop(index))
    larger = enlarge_call(calls, order["distinct"])
    if larger:
        write_calls(order["to"], [tuple(larger)])
    return {"grew": bool(larger)}

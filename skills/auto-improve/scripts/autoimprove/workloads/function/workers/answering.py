"""Call a function that mostly waits, such as for a model, on several rows of an eval set at once."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import functools
import inspect
import json
import queue
import threading
import time
from typing import Any

from . import loading

_done: queue.Queue[list[Any]] = queue.Queue()
_lock = threading.Lock()


def parameters(caller: Any, order: dict[str, Any]) -> dict[str, Any]:
    found = inspect.signature(caller.function).parameters.values()
    names = {"**" if it.kind == it.VAR_KEYWORD else it.name: it for it in found if it.kind != it.VAR_POSITIONAL}
    return {"required": {name: name != "**" and it.default is it.empty for name, it in names.items()}}


def calls(caller: Any, order: dict[str, Any]) -> dict[str, Any]:
    for number, arguments in order["start"]:
        thread = threading.Thread(target=_call, args=(caller.function, number, arguments), daemon=True)
        if order["alone"]:  # on the thread that imported it, which some libraries insist on
            thread.run()
        else:
            thread.start()
    done: list[Any] = []
    with contextlib.suppress(queue.Empty):
        while True:
            done.append(_done.get(timeout=0 if done else order["seconds"]))
    return {"done": done}


def _call(function: Any, number: int, arguments: dict[str, Any]) -> None:
    began = time.monotonic()
    try:
        result = function(**arguments)
        if inspect.isawaitable(result):
            result = _wait_for(result)
        outcome = {"result": json.loads(json.dumps(result, default=_plain, allow_nan=False))}
    except BaseException as error:
        outcome = {"raised": loading.trace(error), "kind": f"{type(error).__name__}: {error}"[:300]}
    _done.put([number, {**outcome, "seconds": time.monotonic() - began}])


def _wait_for(awaitable: Any) -> Any:
    import asyncio

    with _lock:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(asyncio.wait_for(awaitable, None), loop).result()


@functools.cache
def _loop() -> Any:
    """One for all calls, since they may share a client."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _plain(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=str)
    for method in ("model_dump", "toDict", "tolist", "isoformat", "to_eng_string"):  # pydantic, DSPy, NumPy, ...
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"it returned a {type(value).__name__}, and must return text or plain data")

"""Many calls at once. The first failure, or Ctrl-C, stops those not yet sent."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
GRACE_SECONDS = 10  # calls in flight are paid for, so their replies are worth a short wait
_thread = threading.local()


class Halted(Exception):
    pass


def pause(seconds: float = 0) -> None:
    """Sleep, unless the batch that this thread works for has stopped."""
    if (getattr(_thread, "halt", None) or threading.Event()).wait(seconds):
        raise Halted


def each(work: Callable[[Item], Result], items: Sequence[Item], threads: int = 64) -> list[Result]:
    """`work` on every item, with the results in order."""
    results: dict[int, Result] = {}
    failures: list[BaseException] = []
    queue = iter(range(len(items)))
    halt = threading.Event()

    def serve() -> None:
        _thread.halt = halt
        try:
            while not halt.is_set() and (index := next(queue, None)) is not None:
                results[index] = work(items[index])
                if len(results) == len(items):
                    halt.set()
        except BaseException as failure:
            failures.append(failure)
            halt.set()

    # Daemons, unlike an executor's threads, let the program end while a server hangs.
    workers = [threading.Thread(target=serve, daemon=True) for _ in range(min(threads, len(items)))]
    try:
        for worker in workers:
            worker.start()
        while items and not halt.is_set():
            time.sleep(0.005)  # a blocking wait would sleep through a signal that lands on a worker
    finally:
        halt.set()
        deadline = time.monotonic() + GRACE_SECONDS
        for worker in filter(threading.Thread.is_alive, workers):
            worker.join(max(0, deadline - time.monotonic()))
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(items))]

"""Work on a thread of its own. `concurrent.futures` is slow to import, and its threads hold up the exit."""

import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def start(work: Callable[[], T]) -> Callable[[], T]:
    """Returns what waits for the result, or raises the work's error."""
    results: list[T] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    def wait() -> T:
        thread.join()
        if errors:
            raise errors[0]
        return results[0]

    thread = threading.Thread(target=run, daemon=True)  # so that Ctrl-C need not wait for it
    thread.start()
    return wait

"""What a result's public methods return, which may show private fields that its face does not.

A method may do anything, so it is called on a copy, and only in a worker that is strictly contained.
"""

from __future__ import annotations

import collections
import copy
from collections.abc import Callable
from typing import Any

from .classes import is_own_class, methods, read_by_methods
from .time_limit import Stopped, time_limit
from .values import Raised, stored_fields

MOST_CALLS = 60  # of each method
LIMIT = 0.01  # CPU seconds for one; a method that needs more is not called again


class MethodCaller:
    def __init__(self, settle: Callable[[Any], Any], plain: Callable[[Any], Any]) -> None:
        self.settle, self.plain = settle, plain
        self.calls: collections.Counter[tuple[type, str]] = collections.Counter()

    def results(self, result: Any) -> list[Any]:
        """In the plain form, for the result or for the first item of a list."""
        value = result[0] if type(result) in (list, tuple) and result else result
        kind, found = type(value), {}
        if is_own_class(kind) and any(name[:1] == "_" for name in read_by_methods(kind) & stored_fields(value).keys()):
            for name in methods(kind):
                if self.calls[kind, name] < MOST_CALLS:
                    self.calls[kind, name] += 1
                    try:
                        with time_limit(LIMIT):
                            found[f"{kind.__name__}.{name}()"] = self._call(value, name)
                    except (Stopped, Exception):  # it is slow, needs arguments, or cannot be copied or compared
                        self.calls[kind, name] = MOST_CALLS
        return ["brief", found]

    def _call(self, value: Any, name: str) -> Any:
        import inspect  # here, since it is slow to import and most results have no methods

        inspect.signature(getattr(value, name)).bind()
        method = getattr(copy.deepcopy(value), name)
        try:
            returned = method()
        except (Exception, SystemExit) as error:
            returned = Raised(error)
        return self.plain(self.settle(returned))

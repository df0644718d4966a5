"""What a result's public methods return, which may show private fields that its face does not.

A method may do anything, so it is called on a copy, and only in a worker that is strictly contained.
"""

from __future__ import annotations

import collections
import copy
import time
from collections.abc import Callable
from typing import Any

from .classes import is_own_class, methods, read_by_methods
from .time_limit import Stopped, time_limit
from .values import Raised

LIMIT = 0.1  # CPU seconds for all the calls of one method
LEAST_COST = 0.002  # that a call counts for, so that there are not many


class MethodCaller:
    def __init__(self, settle: Callable[[Any], Any], plain: Callable[[Any], Any]) -> None:
        self.settle, self.plain = settle, plain
        self.spent: dict[tuple[type, str], float] = collections.defaultdict(float)

    def results(self, result: Any) -> list[Any]:
        """In the plain form, for the result or for the first item of a list."""
        value = result[0] if type(result) in (list, tuple) and result else result
        kind, found = type(value), {}
        reads_private = is_own_class(kind) and any(name.startswith("_") for name in read_by_methods(kind))
        for name in methods(kind) if reads_private else ():
            if self.spent[kind, name] < LIMIT:
                began = time.process_time()
                try:
                    found[f"{kind.__name__}.{name}()"] = self._call(value, name)
                    self.spent[kind, name] += max(LEAST_COST, time.process_time() - began)
                except (Stopped, Exception):  # it is slow, needs arguments, or cannot be copied or compared
                    self.spent[kind, name] = LIMIT
        return ["brief", found]

    def _call(self, value: Any, name: str) -> Any:
        import inspect  # here, since it is slow to import and most results have no methods

        inspect.signature(getattr(value, name)).bind()
        with time_limit(LIMIT):
            method = getattr(copy.deepcopy(value), name)
            try:
                returned = method()
            except (Exception, SystemExit) as error:
                returned = Raised(error)
            return self.plain(self.settle(returned))

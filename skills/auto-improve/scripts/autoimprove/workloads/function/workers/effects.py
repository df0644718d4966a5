"""What calls do besides returning: what they print, log and warn, and the module state that they change."""

from __future__ import annotations

import collections
import contextlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any

from .classes import is_own_class
from .loading import is_own
from .result_types import reader_for
from .result_types.forms import Fields
from .values import BUILT_IN, Reducer


class Capture:
    """Takes over the process's output for good. Log records and warnings count if the project's code made them."""

    def __init__(self, prefix: str) -> None:
        self._said: dict[str, list[str]] = collections.defaultdict(list)
        self._streams: dict[str, io.BufferedReader] = {}
        _flush()
        for part, descriptor in (("output", 1), ("standard error", 2)):
            target = os.open(f"{prefix}.{descriptor}", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)
            os.dup2(target, descriptor)  # so that child processes and streams saved at import are caught too
            os.close(target)
            self._streams[part] = open(f"{prefix}.{descriptor}", "rb")  # noqa: SIM115
        # A caller may turn any level on. Handlers are passed by, since their formats hold times and line numbers.
        logging.getLogger().setLevel(1)
        logging.Logger.callHandlers = lambda _, record: self._log(record)  # type: ignore[method-assign, assignment]
        warnings.simplefilter("always")
        warnings.showwarning = self._warn

    def _log(self, record: logging.LogRecord) -> None:
        if is_own(_caller("logging").co_filename):
            try:
                text = record.getMessage()
            except Exception:  # as logging itself never raises
                text = str(record.msg)
            self._said["log"].append(f"{record.levelname} {record.name}: {text}")

    def _warn(self, message: Any, category: type, *_: Any, **__: Any) -> None:
        code = _caller("warnings", "_py_warnings")
        if is_own(code.co_filename) and "warn" in code.co_names:  # else a library written in C warned
            self._said["warnings"].append(f"{category.__name__}: {message}")

    def take(self) -> dict[str, str]:
        """Since the last time."""
        _flush()
        said = {part: "\n".join(lines) for part, lines in self._said.items()}
        self._said.clear()
        said |= {part: stream.read().decode(errors="surrogateescape") for part, stream in self._streams.items()}
        return {part: text for part, text in said.items() if text}


def _caller(*packages: str) -> Any:
    """The code of the innermost frame outside this module and those packages."""
    frame: Any = sys._getframe()
    while frame.f_globals is globals() or frame.f_globals.get("__name__") in packages:
        frame = frame.f_back
    return frame.f_code


def _flush(*streams: Any) -> None:
    for stream in streams or (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()


def variables() -> Iterator[tuple[str, Any]]:
    """Those of the project's loaded modules and of their classes, private ones too, as `MODULE.NAME`."""
    for module_name, module in list(sys.modules.items()):
        namespace = getattr(module, "__dict__", {})
        if not is_own(namespace.get("__file__") or ""):
            continue
        for name, value in list(namespace.items()):
            if isinstance(value, type):
                members = vars(value).items() if value.__module__ == module_name else ()
                yield from ((f"{module_name}.{name}.{key}", it) for key, it in members if _is_data(key, it))
            elif _is_data(name, value):
                yield f"{module_name}.{name}", value


def _is_data(name: str, value: Any) -> bool:
    kind = type(value)
    return not (name.startswith("__") or callable(value) or kind is type(sys) or hasattr(kind, "__get__"))


def is_public(name: str) -> bool:
    return not name.rpartition(".")[2].startswith("_")


class StateReducer(Reducer):
    """Public data alone. Nothing is consumed, and a library's machinery, such as a logger, counts by its class."""

    def state(self, value: Any) -> Any:
        kind = type(value)
        if reader := reader_for(kind):
            return reader(value)
        if kind.__module__ == "sqlite3" and kind.__name__ == "Connection":
            with contextlib.suppress(Exception):
                return list(value.iterdump())
        if is_own_class(kind) or isinstance(value, BUILT_IN) or kind.__name__ == "SimpleNamespace":
            with contextlib.suppress(TypeError):
                return Fields({name: item for name, item in self.fields(value).items() if not name.startswith("_")})
        return None


class _StateDigester(StateReducer):
    """For telling whether a variable has changed in this process, where an object met twice need be read only once."""

    def __init__(self) -> None:
        super().__init__()
        self._met: dict[int, Any] = {}

    def state(self, value: Any) -> Any:
        if not is_own_class(type(value)):
            return super().state(value)
        if id(value) in self._met:
            return id(value)
        self._met[id(value)] = value
        return super().state(value)


def public_state() -> dict[str, Any]:
    """It also flushes the files that modules hold open, so that what was written to them can be seen."""
    found = dict(variables())
    for value in found.values():
        if issubclass(type(value), io.IOBase):
            _flush(value)
    return {name: value for name, value in found.items() if is_public(name)}


def digests(state: dict[str, Any]) -> dict[str, str]:
    found = {}
    for name, value in state.items():
        with contextlib.suppress(RecursionError, TypeError):  # too deep to compare, or a table that has no content yet
            found[name] = _StateDigester().digest(value)
    return found

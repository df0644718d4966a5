"""The `sitecustomize` of a command whose calls are recorded. See workloads/function/recording.py."""

from __future__ import annotations

import base64
import inspect
import json
import os
import pickle
import random
import sys
import threading
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any

EVERY_CALL = 200  # after these, ever fewer are recorded, so that all of a long run is sampled
MOST_BYTES = 64 * 2**20  # for one function


class Recorder:
    def __init__(self, wanted: str, reference: str, found: Any, frame: FrameType) -> None:
        self.names = {"wanted": wanted, "reference": reference}
        self.function = _plain(found)
        self.is_bound = inspect.ismethod(found) or inspect.isclass(found)  # the caller gives no first argument
        self.start = frame.f_lasti  # a generator or a coroutine comes back later than this
        self.rng = random.Random(0)
        self.count = self.bytes = 0

    def called(self, frame: FrameType) -> None:
        if frame.f_lasti != self.start or self.bytes > MOST_BYTES or _is_recursion(frame):
            return
        self.count += 1
        if self.rng.random() > EVERY_CALL / self.count:
            return
        try:
            found = {"call": base64.b64encode(pickle.dumps(self._arguments(frame.f_locals), 4)).decode()}
        except Exception as error:
            found = {"error": str(error)}
        with open(os.path.join(ORDER["folder"], f"{os.getpid()}.out"), "a") as out:
            self.bytes += out.write(json.dumps({**self.names, **found}) + "\n")

    def _arguments(self, values: Any) -> tuple[list[Any], dict[str, Any]]:
        """Defaults are left out, so that a change to one shows."""
        parameters = list(inspect.signature(self.function).parameters.values())[self.is_bound :]
        has_rest = any(each.kind is each.VAR_POSITIONAL and values[each.name] for each in parameters)
        arguments: list[Any] = []
        keywords: dict[str, Any] = {}
        for at, parameter in enumerate(parameters):
            value = values[parameter.name]
            is_given = value is not parameter.default
            may_be_placed = parameter.kind is parameter.POSITIONAL_OR_KEYWORD and at == len(arguments)
            if parameter.kind is parameter.VAR_POSITIONAL:
                arguments += value
            elif parameter.kind is parameter.VAR_KEYWORD:
                keywords.update(value)
            elif parameter.kind is parameter.POSITIONAL_ONLY or (may_be_placed and (is_given or has_rest)):
                arguments.append(value)
            elif is_given:
                keywords[parameter.name] = value
        return arguments, keywords


def _is_recursion(frame: FrameType) -> bool:
    above = frame.f_back
    while above and above.f_code is not frame.f_code:
        above = above.f_back
    return above is not None


def _plain(found: Any) -> Any:
    """The function as it was written, without its class and its decorators."""
    found = found.__init__ if inspect.isclass(found) else found
    return inspect.unwrap(getattr(found, "__func__", found))


def _names(namespace: dict[str, Any], code: CodeType) -> Iterator[tuple[str, Any]]:
    """What a module offers that may have this code."""
    classes = {name: kind for name, kind in namespace.items() if isinstance(kind, type)}
    if code.co_name in namespace:
        yield code.co_name, namespace[code.co_name]
    for name, kind in classes.items():
        if code.co_name in vars(kind):
            yield (
                (name, kind) if code.co_name == "__init__" else (f"{name}.{code.co_name}", getattr(kind, code.co_name))
            )


def _recorder(frame: FrameType) -> Recorder | None:
    code = frame.f_code
    file = ORDER["files"].get(os.path.realpath(code.co_filename))
    for name, found in _names(dict(frame.f_globals), code) if file else ():
        for wanted in {f"{file}:{name}", f"{file}:{code.co_firstlineno}"}.intersection(ORDER["wanted"]):
            if getattr(_plain(found), "__code__", None) is code:
                return Recorder(wanted, f"{file}:{name}", found, frame)
    return None


def _on_call(frame: FrameType, *_: Any) -> None:
    key = frame.f_code.co_filename, frame.f_code.co_firstlineno, frame.f_code.co_name
    if key not in RECORDERS:
        RECORDERS[key] = _recorder(frame)
    if recorder := RECORDERS[key]:
        recorder.called(frame)


ORDER = json.loads(os.environ["AUTO_IMPROVE_OBSERVE"])
RECORDERS: dict[tuple[str, int, str], Recorder | None] = {}
threading.settrace(_on_call)
sys.settrace(_on_call)
sys.gettrace = lambda: None  # or pytest-benchmark pauses the recording for the very calls that it times

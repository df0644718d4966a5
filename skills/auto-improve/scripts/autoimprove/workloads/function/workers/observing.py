"""The orders that record all that a caller could observe of each call. Nothing here is timed."""

from __future__ import annotations

import _pickle
import contextlib
import json
import marshal
import operator
import time
from typing import TYPE_CHECKING, Any

from . import effects, sharing
from .classes import is_own_class
from .faces import FaceReducer
from .keywords import Keywords, split
from .loading import on_purpose, seed_random, trace
from .methods import MethodCaller
from .values import Raised, Reducer, error_in

if TYPE_CHECKING:
    from .python import Caller, Order

WAITING = 10  # the budget is CPU time, which a busy machine does not use up; the clock allows this many times more


class CallRecorder:
    def __init__(self, caller: Caller, order: Order) -> None:
        self.caller, self.order = caller, order
        self.slices: list[list[bytes]] = []
        for file in order["files"]:
            with open(file, "rb") as source:
                self.slices.append(marshal.load(source))
        self.capture = effects.Capture(order["to"])
        self.at_first = effects.digests(effects.public_state())
        variables = dict(effects.variables())
        self.module_parts = sharing.mutable_parts(list(variables.values()), private=True)
        self.public_parts = sharing.mutable_parts([it for name, it in variables.items() if effects.is_public(name)])
        self.earlier_parts: dict[int, Any] = {}
        self.last_arguments: tuple[Any, ...] = ()
        self.last_result: Any = None
        self.last_new: list[Any] = []
        self.methods = MethodCaller(caller._settle, lambda value: FaceReducer(Reducer(), order["largest"]).whole(value))

    def step(self, file: int, call: int, how: str) -> Order:
        arguments = _pickle.loads(self.slices[file][call])
        if how == "refilled" and len(arguments) == len(self.last_arguments):
            arguments = tuple(map(sharing.refill, self.last_arguments, arguments))
        positional, keywords = split(arguments)
        owners = [
            ("an argument", True, sharing.mutable_parts([*positional, *keywords.values()])),
            ("the module's public state", True, self.public_parts),
            ("the module", False, self.module_parts),
            ("an earlier result", False, self.earlier_parts),
        ]
        with sharing.changed(self.last_new) if how == "changed" else contextlib.nullcontext():
            result = self._call(positional, keywords, file + call)
        record: Order = dict(self.capture.take())
        shared, new = sharing.find(result, owners)
        record |= self._describe(result, arguments)
        self.capture.take()  # what reading the result printed
        self.earlier_parts |= sharing.mutable_parts(new)
        self.last_arguments, self.last_result, self.last_new = arguments, result, new
        return {**record, "sharing": shared}

    def _call(self, positional: tuple[Any, ...], keywords: dict[str, Any], number: int) -> Any:
        seed_random(self.order["seed"] + number)
        try:
            result = self.caller.function(*positional, **keywords)
        except (Exception, SystemExit) as error:
            return Raised(error)
        return self.caller._settle(result)

    def _describe(self, result: Any, arguments: tuple[Any, ...]) -> Order:
        reducer, error = Reducer(), error_in(result)
        record: Order = {"trace": trace(error), "accident": error is not None and not on_purpose(error)}
        if self.order["stored"]:
            record["stored"] = reducer.plain(result)
        faces = FaceReducer(reducer, self.order["largest"])
        given = tuple(dict(it) if type(it) is Keywords else it for it in arguments)
        record |= {"result": faces.whole(result), "arguments": faces.whole(given)}
        if is_own_class(type(result)) and type(result) is type(self.last_result):
            record["comparison with the previous result"] = reducer.plain(_comparisons(result, self.last_result))
        if self.order["methods"]:
            record["methods"] = self.methods.results(result)
        return record


def _comparisons(result: Any, previous: Any) -> dict[str, Any]:
    """These show a private sort key or hash that nothing else does."""
    found: dict[str, Any] = {}
    if not any("__eq__" in vars(base) or "__lt__" in vars(base) for base in type(result).__mro__[:-1]):
        return found  # only identity would be compared
    for sign, compare in (("==", operator.eq), ("<", operator.lt), (">", operator.gt)):
        with contextlib.suppress(Exception):
            found[sign] = bool(compare(result, previous))
    if found.get("==") and type(result).__hash__ is not None:
        with contextlib.suppress(TypeError):
            found["same hash"] = hash(result) == hash(previous)
    return found


_recorders: list[CallRecorder] = []


def begin(caller: Caller, order: Order) -> Order:
    _recorders[:] = [CallRecorder(caller, order)]
    return {"counts": list(map(len, _recorders[0].slices)), "names": list(_recorders[0].at_first)}


def calls(caller: Caller, order: Order) -> Order:
    """Each record is written at once, so that after a crash or a hang the harness knows which call it was."""
    (recorder,) = _recorders
    done, cpu, clock = 0, time.process_time(), time.monotonic()
    with open(recorder.order["to"], "a", buffering=1) as out:
        for step in order["steps"]:
            spent = max(time.process_time() - cpu, (time.monotonic() - clock) / WAITING)
            if order["seconds"] and spent > order["seconds"] and done and not step[2]:
                break
            out.write(json.dumps(recorder.step(*step)) + "\n")
            done += 1
    state, before = effects.public_state(), recorder.at_first
    changed = [name for name, digest in effects.digests(state).items() if digest != before.get(name, digest)]
    reducer = effects.StateReducer()
    shown = {name: reducer.plain(state[name]) for name in (*changed, *order["watch"]) if name in state}
    return {"done": done, "state": json.dumps(shown)}

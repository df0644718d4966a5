"""Between the files of inputs that workers read and the single calls, as text, that the search holds."""

import base64
import json
import marshal
from pathlib import Path

from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.runtimes import language_of

CALLS_PER_FILE = 250


class CallFiles:
    def __init__(self, input_generator: InputGenerator) -> None:
        self.input_generator, self.brief = input_generator, input_generator.context.brief
        self.is_python = language_of(self.brief.workload.function) == "python"
        self.classes: dict[str, str] = {}  # of JavaScript inputs: name -> FILE:NAME

    def read(self, file: str) -> list[str]:
        content = Path(file).read_bytes()
        if self.is_python:
            return [base64.b64encode(call).decode() for call in marshal.loads(content)]
        if file.endswith(".json"):
            return list(map(_compact, json.loads(content)))
        whole = json.loads(content)
        self.classes.update(whole["classes"])
        return [_compact({"plain": call}) for call in whole["calls"] if "Infinity" not in _compact(call)]

    def write(self, calls: list[str]) -> dict[str, list[str]]:
        """Each file, with the calls that are in it."""
        groups: dict[str, list[str]] = {}
        for at, call in enumerate(calls):
            suffix = "pickle" if self.is_python else {"[": "json", "{": "plain"}[call[0]]
            file = self.input_generator.scratch / f"searched-{at // CALLS_PER_FILE}.{suffix}"
            groups.setdefault(str(file), []).append(call)
        for name, group in groups.items():
            Path(name).write_bytes(self._content(name, group))
        return groups

    def _content(self, file: str, calls: list[str]) -> bytes:
        if self.is_python:
            return marshal.dumps(list(map(base64.b64decode, calls)), 4)
        if file.endswith(".json"):
            return f"[{','.join(calls)}]".encode()
        bare = ",".join(call.removeprefix('{"plain":').removesuffix("}") for call in calls)
        return f'{{"classes":{_compact(list(self.classes.items()))},"calls":[{bare}]}}'.encode()

    def allowed(self, calls: list[str]) -> list[str]:
        """Those that a real caller could send, and that the brief's checks can read."""
        oracle = self.brief.oracle
        if not self.is_python and "python" in map(language_of, (oracle.valid, oracle.properties)):
            calls = [call for call in calls if call[0] == "["]
        if not oracle.valid:
            return calls
        groups = self.write(calls).items()
        return [
            c for file, group in groups for c, ok in zip(group, self.input_generator.valid(file), strict=True) if ok
        ]


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))

"""`--call FILE:NAME`: the user's own function answers each row, and the prompt is any file that it reads."""

import contextlib
import functools
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from autoimprove.errors import Failure
from autoimprove.models import Denied, Invalid, Reply, Wallet
from autoimprove.redaction import redact
from autoimprove.version import Version
from autoimprove.workloads.prompt import cache
from autoimprove.workloads.prompt.examples import EvalSet, Row, as_text, named
from autoimprove.workloads.prompt.template import Prompt
from autoimprove.workloads.prompt.user_code import UserCode
from autoimprove.workloads.prompt.user_function import WHOLE_ROW, Crash, Function

COST = "cost_usd"
LEAST_USD = 0.0001  # reserved for the first call; later ones reserve twice the dearest so far
MEND = "mend it, or have it return None for a reply that it cannot read; if it is not thread-safe, set concurrency to 1"
ESCAPE = re.compile(r"\\(?:[nrt]|u[0-9a-fA-F]{4})")


@dataclass
class PromptFile:
    version: Version
    reader: "OwnCall" = field(compare=False)

    @property
    def text(self) -> str:
        """With the escapes of a string constant undone, or they would hide a copied row."""
        source = "\n".join((state.data or b"").decode(errors="replace") for state in self.version.files.values())
        text = ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), source)
        return text.encode(errors="replace").decode()

    @property
    def fields(self) -> list[str]:
        return self.reader.columns_used()

    def check(self, rows: Iterable[Row]) -> None:
        """Only running the function can tell."""


class OwnCall:
    def __init__(self, code: UserCode, reference: str, examples: EvalSet, wallet: Wallet, replies: cache.Cache) -> None:
        self.code, self.name, self.concurrency = code, reference, code.concurrency
        self._examples, self._wallet, self._replies = examples, wallet, replies
        self._dearest = code.context.state.cell("dearest_call_usd", float, 0.0)
        self._first_call = threading.Lock()

    def prompt(self, version: Version) -> PromptFile:
        return PromptFile(version, self)

    def columns_used(self) -> list[str]:
        """Empty if it may use any."""
        known = self.code.context.state.table("call_parameters", list[str])
        if (names := known.get(self.name)) is None:
            with self._explained(), self._running(self.code.context.original) as function:
                known[self.name] = names = list(function.required)
        columns = dict.fromkeys(column for row in self._examples.rows for column in row.inputs)
        return [] if {"**", *WHOLE_ROW} & set(names) else [column for column in columns if named(column, names)]

    def keys(self, prompt: Prompt, rows: Sequence[Row], draw: str) -> list[bytes]:
        assert isinstance(prompt, PromptFile)
        shared = cache.key(self.code.identity(self.name, prompt.version), self._examples.fields, draw)
        return [cache.key(shared, row.inputs) for row in rows]

    @contextlib.contextmanager
    def answering(self, prompt: Prompt, rows: Sequence[Row]) -> Iterator[Callable[[Row], Reply]]:
        assert isinstance(prompt, PromptFile)
        failed: list[Row] = []

        def ask(function: Function, row: Row) -> Reply:
            try:
                return self._ask(function, row)
            except Crash:
                failed.append(row)
                raise

        with self._explained(failed):
            try:
                with self._running(prompt.version) as function:
                    yield functools.partial(ask, function)
                    if all(map(function.has_read, prompt.version.files)):
                        self._replies.put(self._read_mark, Reply())
            except Crash as crash:
                if prompt.version == self.code.context.original:
                    raise
                # It is this version's fault only if the original can answer that row right now.
                with self._running(self.code.context.original) as function:
                    self._ask(function, (failed or rows)[0])
                raise Invalid(f"{self.name} failed, and does not with the original:\n{crash.message}", MEND) from None

    def require_read(self) -> None:
        """Or every version would score the same, and pass for a tie. The mark is stored, as the replies are."""
        context = self.code.context
        if context.original.files and not context.brief.workload.build and not self._replies.get(self._read_mark):
            raise Failure(
                f"{self.name} never read {', '.join(context.original.files)} in its private copy of the project",
                "name the file that holds its prompt with `--prompt`, and have it open that by a relative path",
            )

    @property
    def _read_mark(self) -> bytes:
        return cache.key("read", self.name, list(self.code.context.original.files), self.code.project_digest)

    def _running(self, version: Version) -> contextlib.AbstractContextManager[Function]:
        return self.code.running(self.name, version, "call")

    @contextlib.contextmanager
    def _explained(self, failed: Sequence[Row] = ()) -> Iterator[None]:
        try:
            yield
        except Crash as crash:
            place = f" on {failed[0].place}" if failed else ""
            message = f"{self.name} failed{place}, so there is no score:\n{crash.message}"
            raise Failure(message, crash.next_step or (MEND if failed else "mend it")) from None

    def _ask(self, function: Function, row: Row) -> Reply:
        """Under a cap, calls go one at a time until one has shown what they cost."""
        with self._first_call:
            if self._wallet.cap is not None and not self._dearest.is_set():
                return self._pay_for(function, row)
        return self._pay_for(function, row)

    def _pay_for(self, function: Function, row: Row) -> Reply:
        with self._wallet.holding(2 * self._dearest.get() if self._dearest.is_set() else LEAST_USD):
            result, seconds = function.call(function.arguments(row.inputs, row.inputs))
            usd = result.pop(COST, None) if isinstance(result, dict) else None
            if usd is not None and not (isinstance(usd, int | float) and usd >= 0):
                raise Crash(f"its `{COST}` is {usd!r}", "return the dollars as a number")
            if usd is not None and (usd > self._dearest.get() or not self._dearest.is_set()):
                self._dearest.set(usd)
            assumed = self._dearest.get() if usd is None and self._dearest.is_set() else None
            self._wallet.pay(assumed if usd is None else usd)
        if self._wallet.cap is not None and not self._dearest.is_set() and result is not None:
            fix = f"have it return a dict with the answer and `{COST}`, or set no cap on dollars"
            raise Denied(f"the cost of {self.name} is unknown, so a dollar cap cannot hold", fix)
        if len(self._examples.fields) == 1 and not isinstance(result, str | dict | None):
            result = {self._examples.fields[0]: result}
        text = "" if result is None else redact(as_text(result).encode(errors="replace").decode())
        return Reply(text, "ok" if text.strip() else "empty", usd=usd, seconds=seconds, assumed_usd=assumed)

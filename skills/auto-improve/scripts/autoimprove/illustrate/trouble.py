"""What is holding an image run up. It is kept in the ledger, since the dashboard cannot see the terminal."""

import contextlib
import threading
import time
from collections.abc import Iterator

import msgspec

from autoimprove.run.session import Say, quiet
from autoimprove.run.store import Store

SLOW_SECONDS = 20.0  # a picture can take longer, but by then a person wonders


class Trouble(msgspec.Struct, frozen=True):
    text: str = ""
    since: float | None = None  # when a call that is still unanswered began
    fatal: bool = False  # it ended the command


class Troubles:
    """Writes only when something is wrong, so a healthy run pays nothing."""

    def __init__(self, store: Store, say: Say = quiet) -> None:
        self._store, self._say = store, say
        self._current: dict[object, Trouble] = {}
        self._guard = threading.Lock()

    @property
    def latest(self) -> Trouble:
        return self._store.state.cell("image_trouble", Trouble, Trouble()).get()

    def record(self, trouble: Trouble) -> None:
        if trouble != self.latest:
            self._store.state.cell("image_trouble", Trouble, Trouble()).set(trouble)

    def retrying(self, line: str) -> None:
        self._add("retry", Trouble(line))

    @contextlib.contextmanager
    def waiting_for(self, who: str) -> Iterator[None]:
        slow = Trouble(f"no answer yet from {who}", since=time.time())
        timer = threading.Timer(SLOW_SECONDS, self._add, [slow, slow])
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            with self._guard:
                if [key for key in (slow, "retry") if self._current.pop(key, None)]:
                    self._publish()

    def _add(self, key: object, trouble: Trouble) -> None:
        self._say(trouble.text)
        with self._guard:
            self._current[key] = trouble
            self._publish()

    def _publish(self) -> None:
        """A server's own error says more than its slowness does."""
        self.record(self._current.get("retry") or next(iter(self._current.values()), Trouble()))

"""How many calls may be in flight: it doubles until the server pushes back, then halves and creeps up."""

import contextlib
import threading
import time
from collections.abc import Iterator

from autoimprove.models.calls import FailedAttempt

FIRST_WIDTH = 16
PUSHBACK = (429, 503, 529)
# A local server queues calls instead of refusing them, so slowness is its only way to push back.
BRISK_SECONDS, SLOW_SECONDS = 15, 90


class Gate:
    def __init__(self, most: int, start_wide: bool = False) -> None:
        self.most = most
        self.width = float(most if start_wide else min(most, FIRST_WIDTH))
        self._inside = 0
        self._cuts = 0
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def passing(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._inside < int(self.width))
            self._inside += 1
            cuts = self._cuts
        began = time.monotonic()
        answered = pushed_back = False
        try:
            yield
            answered = True
        except FailedAttempt as rejection:
            pushed_back = rejection.status in PUSHBACK
            raise
        finally:
            took = time.monotonic() - began
            with self._changed:
                self._inside -= 1
                if answered and took < BRISK_SECONDS:
                    self.width = min(self.most, self.width + (1 / self.width if self._cuts else 1))
                elif (pushed_back or took > SLOW_SECONDS) and cuts == self._cuts:  # one burst of refusals is one signal
                    self.width = max(1.0, self.width / 2)
                    self._cuts += 1
                self._changed.notify(max(0, int(self.width) - self._inside))

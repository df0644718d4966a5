"""Show on standard error what a long command is doing: a bar on a terminal, and an occasional line elsewhere.

Code names its work with `step`, and reports its samples with `count`. Nothing is shown until a program has called
`show`, so that a round's workers stay silent, nor in the first seconds, so that a quick command does too.
"""

import contextlib
import math
import sys
import threading
import time
from collections.abc import Iterator

FIRST_BAR, BETWEEN_BARS = 2.0, 0.1  # seconds
# Lines may be read by an assistant that pays for each, so the gap grows with the time that has passed.
FIRST_LINE, BETWEEN_LINES = 5.0, (10.0, 120.0)
# `step` and `count` draw, between two samples. A thread draws only once they have been silent for so many seconds,
# and for more while samples are being counted, so that the tenth of a millisecond that it takes cannot show in one.
SILENCE, SILENCE_IN_A_SAMPLE = 1.0, 3.0
BAR_WIDTH = 20
ERASE = "\r\x1b[K"


class Step:
    def __init__(self, name: str, seconds: float | None) -> None:
        self.name, self.began = name, time.monotonic()
        self.ends = self.began + (seconds or 0)  # in the past if that is not known
        self.bound = "about"
        self.tally = ""


def describe(steps: list[Step], now: float, elapsed: float, columns: int) -> str:
    """`columns` is 0 where there is no terminal. The outermost step that knows its end gives the time left."""
    parts = [": ".join(dict.fromkeys(step.name for step in steps)), *(step.tally for step in steps if step.tally)]
    timed = next((step for step in steps if step.ends > now), None)
    if timed:
        parts.append(f"{timed.bound} {_duration(timed.ends - now)} left")
    line = "".join(letter if letter.isprintable() else " " for letter in ", ".join(parts))
    clock = f"{int(elapsed // 60)}:{int(elapsed % 60):02}"
    if not columns:
        return f"[{clock}] {line}"
    width = max(5, min(BAR_WIDTH, columns - len(f"{clock} [] {line} ")))
    if timed:
        bar = "#" * int(width * (now - timed.began) / (timed.ends - timed.began))
    else:
        bar = " " * (int(elapsed) % (width - 2)) + "<=>"
    return f"{clock} [{bar:{width}}] {line}"[: columns - 1]  # a line that wrapped could not be erased


def _duration(seconds: float) -> str:
    return f"{math.ceil(seconds)} s" if seconds < 100 else f"{round(seconds / 60)} min"


class Display:
    def __init__(self, columns: int, hint: str) -> None:
        self.columns, self.hint = columns, hint
        self.steps: list[Step] = []
        self.lock = threading.RLock()
        self._began = self._last_asked = time.monotonic()
        self._due = self._began + (FIRST_BAR if columns else FIRST_LINE)
        self._bar_is_up = self._is_ticking = False

    def enter(self, step: Step) -> None:
        with self.lock:
            self.steps.append(step)
            self.draw()
            if not self._is_ticking:
                self._is_ticking = True
                threading.Thread(target=self._tick, daemon=True).start()

    def leave(self, step: Step) -> None:
        with self.lock:
            self.steps.remove(step)
            if not self.steps:
                self.erase()

    def _tick(self) -> None:
        while True:
            with self.lock:
                if not self.steps:
                    self._is_ticking = False
                    return
                silence = SILENCE_IN_A_SAMPLE if any(step.tally for step in self.steps) else SILENCE
                wait = max(self._due, self._last_asked + silence) - time.monotonic()
                if wait <= 0:
                    self.draw()
            time.sleep(max(wait, 0))

    def draw(self) -> None:
        now = self._last_asked = time.monotonic()
        if now < self._due:
            return
        line = describe(self.steps, now, now - self._began, self.columns)
        if self.columns:
            _write(ERASE + line)
            self._bar_is_up, self._due = True, now + BETWEEN_BARS
        else:
            _write(f"{line}\n{self.hint}\n" if self.hint else f"{line}\n")
            shortest, longest = BETWEEN_LINES
            self.hint, self._due = "", now + min(max(shortest, (now - self._began) / 2), longest)

    def erase(self) -> None:
        if self._bar_is_up:
            _write(ERASE)
            self._bar_is_up, self._due = False, 0.0


def _write(text: str) -> None:
    with contextlib.suppress(OSError):  # work goes on when the terminal has gone
        print(text, end="", file=sys.stderr, flush=True)


_display: Display | None = None


def show(columns: int, hint: str = "") -> None:
    """For a terminal of this width, or with 0 as lines, of which the first is followed by the `hint`."""
    global _display
    _display = Display(columns, hint)


@contextlib.contextmanager
def step(name: str, seconds: float | None = None) -> Iterator[None]:
    """Also a decorator. `seconds` is how long it usually takes."""
    if not (display := _display):
        yield
        return
    display.enter(entered := Step(name, seconds))
    try:
        yield
    finally:
        display.leave(entered)


def count(done: int, total: int, unit: str, estimate: str = "", may_end_early: bool = False) -> None:
    """For the innermost step. Call it between samples, never during one."""
    if not _display:
        return
    with _display.lock:
        if not _display.steps:
            return
        current, now = _display.steps[-1], time.monotonic()
        tally = f"{done:,} of {'up to ' * may_end_early}{total:,} {unit}" if done < total else f"{done:,} {unit}"
        current.tally = f"{tally}, {estimate}" if estimate else tally
        if done:
            current.ends = current.began + (now - current.began) * total / done
            current.bound = "at most" if may_end_early else "about"
        _display.draw()


def say(line: str) -> None:
    """A line that stays, however quick the command."""
    with _display.lock if _display else contextlib.nullcontext():
        if _display:
            _display.erase()
        _write(f"{line}\n")

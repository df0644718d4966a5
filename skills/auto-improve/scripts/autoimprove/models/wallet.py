"""Prices, and the dollar cap. A call reserves the most that it could cost, so the cap holds with calls in flight."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator

from autoimprove import extras
from autoimprove.errors import BudgetSpent
from autoimprove.models.calls import Usage

_listing = threading.Lock()  # or every thread would parse the list for itself


@functools.lru_cache(4096)
def listed_price(provider: str, model: str, usage: Usage) -> float | None:
    with _listing:
        extras.need("models")
        import genai_prices

        tokens = genai_prices.Usage(
            input_tokens=usage.input,
            output_tokens=usage.output,
            output_image_tokens=usage.image or None,
            cache_read_tokens=usage.cache_read or None,
            cache_write_tokens=usage.cache_write or None,
        )
        try:
            return float(genai_prices.calc_price(tokens, model, provider_id=provider).total_price)
        except (LookupError, ValueError):  # an unknown model, or counts that do not add up
            return None


class Wallet:
    """One wallet may serve several models.

    `on_spend` gets each call's dollars as it ends (None if unknown), on the calling thread, one call at a time.
    """

    def __init__(self, cap: float | None = None, on_spend: Callable[[float | None], object] | None = None) -> None:
        self.cap = cap
        self.calls = 0
        self.spent = 0.0  # on the calls whose price is known
        self._unpriced = False
        self._on_spend = on_spend
        self._held: list[float] = []
        self._changed = threading.Condition()

    @property
    def usd(self) -> float | None:
        return None if self._unpriced else self.spent

    @contextlib.contextmanager
    def holding(self, most: float) -> Iterator[None]:
        with self._changed:
            while self.cap is not None and self.spent + sum(self._held) + most > self.cap:
                if not self._held:
                    left = max(0.0, self.cap - self.spent)
                    raise BudgetSpent(f"the dollar cap is reached: ${left:.4f} is left and a call may cost ${most:.4f}")
                self._changed.wait()
            self._held.append(most)
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(most)
                self._changed.notify_all()

    def pay(self, usd: float | None) -> None:
        with self._changed:
            self.calls += 1
            self.spent += usd or 0.0
            self._unpriced |= usd is None
            if self._on_spend:
                self._on_spend(usd)

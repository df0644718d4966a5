"""One model behind one interface: retries, concurrency, price and cap."""

import functools
import gc
import importlib
import itertools
import os
import random
import re
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec

from autoimprove import extras, progress
from autoimprove.errors import Failure
from autoimprove.models.batch import pause
from autoimprove.models.calls import LIMIT_NAMES, Denied, FailedAttempt, Invalid, Outage, Reply, Request, Usage
from autoimprove.models.gate import Gate
from autoimprove.models.settings import Settings
from autoimprove.models.wallet import Wallet, listed_price
from autoimprove.redaction import redact, redact_variables


class Provider(NamedTuple):
    priced_as: str
    address_variable: str
    key_advice: str
    most_calls: int = 100  # as many connections as the SDKs keep open
    picture_tokens: int = 0  # the most that one generated picture takes; 0 if it cannot draw
    most_turns: int = 1  # `claude` goes on after a cut-off reply three times, sending what it has written so far


PROVIDERS = {
    "anthropic": Provider("anthropic", "ANTHROPIC_BASE_URL", "check ANTHROPIC_API_KEY, or use the model `claude-cli`"),
    "openai": Provider("openai", "OPENAI_BASE_URL", "check OPENAI_API_KEY and OPENAI_BASE_URL", picture_tokens=6500),
    "gemini": Provider("google", "GOOGLE_GEMINI_BASE_URL", "check GEMINI_API_KEY", picture_tokens=2600),
    "claude-cli": Provider("anthropic", "ANTHROPIC_BASE_URL", "run `claude` and log in", most_calls=4, most_turns=4),
}
KEY_VARIABLES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    *("GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENAI_API_KEY"),
)
TOKENS_PER_INPUT_IMAGE = 5000
TOKENS_OF_FRAMING = 1000
UNLIMITED_TOKENS = 128_000  # the longest reply that hosted models give
NOTICE_SECONDS = 15  # between notices of a retry, or a hundred calls would each print one
_loading = threading.Lock()


def resolve(name: str) -> tuple[str, str]:
    """The provider and the id in `openai:llama3`, `claude-cli`, or a bare id."""
    if named := re.fullmatch(rf"({'|'.join(PROVIDERS)})[:/](.+)", name):
        return named[1], named[2]
    if name == "claude-cli":
        return name, "claude-haiku-5-5"
    if name.startswith("gemini-"):
        return "gemini", name
    return "openai" if re.match(r"gpt-|o\d", name) else "anthropic", name


class Model:
    def __init__(
        self,
        name: str | None = None,
        wallet: Wallet | None = None,
        settings: Settings | None = None,
        concurrency: int | None = None,
    ) -> None:
        settings = settings or Settings.load()
        self.name = settings.choose(name)
        self.provider, self.id = resolve(self.name)
        self.wallet = wallet or Wallet()
        self._facts = PROVIDERS[self.provider]
        self._gate = Gate(concurrency or self._facts.most_calls, start_wide=bool(concurrency))
        self.concurrency = self._gate.most
        self._rates = settings.pricing.get(self.name) or settings.pricing.get(self.id)
        self._parameters: dict[str, Any] = settings.parameters.get(self.name) or settings.parameters.get(self.id, {})
        address = os.environ.get(self._facts.address_variable, "")
        self.identity = msgspec.json.encode([self.provider, self.id, address, self._parameters])  # for cache keys
        self.on_retry: Callable[[str], object] = progress.say
        self._send: Callable[[Request], Reply] | None = None
        self._last_answer = self._last_notice = float("-inf")

    def ask(self, user: str, system: str = "", images: Sequence[bytes] = (), max_tokens: int = 4096) -> Reply:
        return self.call(Request(user, system, tuple(images), max_tokens))

    def draw(self, prompt: str, aspect_ratio: str = "1:1") -> Reply:
        """The picture is in `Reply.image`, in whatever format the provider chose."""
        if not self._facts.picture_tokens:
            raise Denied(f"{self.name} cannot generate images", "use a gemini: or an openai: image model")
        return self.call(Request(prompt, aspect_ratio=aspect_ratio))

    def call(self, request: Request) -> Reply:
        self.connect()
        most = self._reservation(request)
        first_failure = None
        for attempt in itertools.count():
            try:
                with self._gate.passing(), self.wallet.holding(most):
                    pause()
                    return self._attempt(request)
            except FailedAttempt as rejection:
                first_failure = first_failure or time.monotonic()
                pause(self._back_off(rejection, attempt, first_failure))
        raise AssertionError

    def connect(self) -> None:
        """Load the SDK and check that there is a key and, under a cap, a price. Calls nothing."""
        with _loading:
            if self._send is None:
                extras.need("models")
                self._reservation(Request(""))
                self._send = _import_provider(self.provider).Client(self.id, self._parameters).send
                # The price list loads while the first calls are in flight.
                threading.Timer(0.1, self.price, [Usage(0, 0)]).start()

    def _attempt(self, request: Request) -> Reply:
        assert self._send
        started = time.monotonic()
        try:
            reply = self._send(request)
        except FailedAttempt as failed:
            if failed.maybe_billed:
                self.wallet.pay(self.most_cost(request))
            raise
        self._last_answer = time.monotonic()
        reply.seconds = self._last_answer - started
        # A server knows no secret but its key. The rest of its reply is scored or applied, so it must stay as it is.
        reply.text = redact_variables(reply.text, KEY_VARIABLES).encode(errors="replace").decode()
        if reply.ok and not (reply.image if request.aspect_ratio else reply.text.strip()):
            reply.outcome = "empty"
        if reply.usage and reply.usage.input + reply.usage.output <= 0:
            reply.usage = None  # some proxies report zeros
        if reply.usage and (reply.usd is None or self._rates):
            reply.usd = self.price(reply.usage)
        if reply.usd is None:
            reply.assumed_usd = self.most_cost(request)
        self.wallet.pay(reply.assumed_usd if reply.usd is None else reply.usd)
        return reply

    def _back_off(self, rejection: FailedAttempt, attempt: int, first_failure: float) -> float:
        """Seconds until the next attempt. Raises if there should be none."""
        cause = f"{self.name}: {redact(str(rejection)[:400])}"
        status, now = rejection.status, time.monotonic()
        if status == 402 or (status == 400 and re.search("credit balance|usage limit", cause)):
            raise Denied(cause, "add credit or turn on billing for this key, or use another model") from None
        if status in (401, 403) or (status == 400 and "API key" in cause):
            raise Denied(cause, self._facts.key_advice) from None
        if status == 404:
            raise Denied(cause, "check the model's name; one on an OpenAI-compatible server is `openai:ID`") from None
        if 0 < status < 500 and status not in (408, 409, 429):
            raise Invalid(cause, "mend what the server names, then run the same command again") from None
        patience = retry_seconds()
        waited = now - max(first_failure, self._last_answer)  # while other calls get through, it is no outage
        if attempt and waited >= patience:
            raise Outage(f"{cause} (tried {attempt + 1} times)", "run the same command when it answers again") from None
        if now - self._last_notice > NOTICE_SECONDS:
            self._last_notice = now
            self.on_retry(f"{cause}; retrying")
        # With the usual patience of a minute, this grows from half a second to 16 s.
        doubling = patience / 120 * 2 ** min(attempt, 5) * random.uniform(0.5, 1)
        return float(min(patience, max(rejection.wait, doubling)))

    def price(self, usage: Usage) -> float | None:
        if self._rates:
            given, written, *lower = self._rates
            saved = min(usage.cache_read, usage.input) * (given - lower[0]) if lower else 0
            return (usage.input * given - saved + usage.output * written) / 1e6
        return listed_price(self._facts.priced_as, self.id, usage)

    def most_cost(self, request: Request) -> float | None:
        """None if the price is unknown."""
        sent = [request.system, request.user, *itertools.chain(*request.earlier), str(self._parameters or "")]
        text = len("".join(sent).encode())  # no token is shorter than a byte
        picture = self._facts.picture_tokens if request.aspect_ratio else 0
        given = text + TOKENS_OF_FRAMING + TOKENS_PER_INPUT_IMAGE * len(request.images)
        turns, written = self._facts.most_turns, self._longest_reply(request) + picture
        return self.price(Usage(turns * given + sum(range(turns)) * written, turns * written, picture))

    def _longest_reply(self, request: Request) -> int:
        """[parameters] may raise the request's limit, or take it away."""
        limits = [self._parameters.get(name) for name in LIMIT_NAMES]
        if all(limit is False for limit in limits):
            return UNLIMITED_TOKENS
        return max([request.max_tokens, *(limit for limit in limits if isinstance(limit, int))])

    def _reservation(self, request: Request) -> float:
        if self.wallet.cap is None:
            return 0.0
        if (most := self.most_cost(request)) is None:
            raise Denied(
                f"the price of {self.name} is unknown, so a dollar cap cannot hold",
                f'add `"{self.id}" = [input, output]` (dollars per million tokens) under [pricing] in models.toml',
            )
        return most


@functools.cache
def _import_provider(name: str) -> Any:
    """An SDK defines thousands of lasting classes, which the collector would walk again and again."""
    gc.disable()
    try:
        return importlib.import_module(f"autoimprove.models.providers.{name.replace('-', '_')}")
    finally:
        gc.freeze()
        gc.enable()


def retry_seconds() -> float:
    """How long an outage is waited out."""
    try:
        return float(os.environ.get("AUTO_IMPROVE_RETRY_SECONDS") or 60)
    except ValueError:
        raise Failure("AUTO_IMPROVE_RETRY_SECONDS is not a number", "set it to a number of seconds") from None

"""One module per provider. `Client(model, parameters).send` makes one attempt: a `Reply`, or `Rejected`."""

import os

from autoimprove.models.calls import Denied, FailedAttempt

TIMEOUT_SECONDS = 300


def key(*variables: str, otherwise: str = "") -> str:
    for name in variables:
        if value := os.environ.get(name, "").strip():
            if not (value.isascii() and value.isprintable()):
                raise Denied(f"{name} holds characters that no key has", "set it again")
            return value
    raise Denied(f"{variables[0]} is not set", f"set it{otherwise}")


def unreachable(error: Exception) -> FailedAttempt:
    return FailedAttempt(0, f"no response: {error.__cause__ or error}")


def garbled() -> FailedAttempt:
    """A 200 that is not the API's, such as a proxy's page."""
    return FailedAttempt(0, "the server's response is not in the provider's format")

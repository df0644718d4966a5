"""One module per provider. `Client(model, parameters).send` makes one attempt: a `Reply`, or `FailedAttempt`."""

import os

from autoimprove.models.calls import Denied, FailedAttempt

TIMEOUT_SECONDS = 300  # a long reply of a slow model takes minutes


def key(*variables: str, otherwise: str = "") -> str:
    for name in variables:
        if value := os.environ.get(name, "").strip():
            if not (value.isascii() and value.isprintable()):
                raise Denied(f"{name} holds characters that no key has", "set it again")
            return value
    raise Denied(f"{variables[0]} is not set", f"set it{otherwise}")


def unreachable(error: Exception) -> FailedAttempt:
    cause = error.__cause__ or error
    # By name, since the SDKs do not share one HTTP library.
    return FailedAttempt(0, f"no response: {cause}", maybe_billed=type(cause).__name__ == "ReadTimeout")


def garbled() -> FailedAttempt:
    """A 200 that is not the API's, such as a proxy's page."""
    return FailedAttempt(0, "the server's response is not in the provider's format", maybe_billed=True)

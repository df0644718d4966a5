"""Replace secrets in a text by their names. `Failure` and `Rejected` do so when they are made.

The secrets are those of this process: its environment, and the private files of the project that it works on.
Nothing is read until there is a text to redact.
"""

import base64
import functools
import json
import os
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote, quote_plus

from autoimprove import secret_values
from autoimprove.secret_values import SHORTEST, Secret

_project_secrets: Callable[[], Iterable[Secret]] = tuple


def include(project_secrets: Callable[[], Iterable[Secret]]) -> None:
    """From now on, hide these too, in place of any that were included before."""
    global _project_secrets
    _project_secrets = project_secrets


def redact(text: str) -> str:
    """Also finds a secret that was escaped, quoted or encoded, and what is left of one that was cut."""
    if len(text) < SHORTEST:
        return text
    index = _index(tuple(os.environ.items()), _project_secrets)
    parts, copied = [], 0
    for start, end, name in index.matches(text):
        parts += [text[copied:start], f"[{name}]"]
        copied = end
    return "".join([*parts, text[copied:]])


def redact_variables(text: str, names: Iterable[str]) -> str:
    """Only the whole values of these variables, for text that is used as data and must not be mangled."""
    for name in names:
        if len(value := os.environ.get(name, "").strip()) >= secret_values.SHORTEST_PLAIN_KEY:
            text = text.replace(value, f"[{name}]")
    return text


class _Index:
    """Every piece of SHORTEST characters of every secret, so that one pass finds them all, whole or cut."""

    def __init__(self, secrets: Iterable[Secret]) -> None:
        self.wholes: set[str] = set()
        self.names: dict[str, str] = {}  # by piece
        for name, value in secrets:
            for form in _forms(value) if len(value) >= SHORTEST else []:
                self.wholes.add(form)
                for start in range(len(form) - SHORTEST + 1):
                    self.names.setdefault(form[start : start + SHORTEST], name)

    def matches(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start, the end and the name. Plain words that are only a part of a secret, such as `sk-live-`, stay."""
        spans: list[list[int]] = []
        for start in range(len(text) - SHORTEST + 1):
            if text[start : start + SHORTEST] not in self.names:
                continue
            if spans and start < spans[-1][1]:
                spans[-1][1] = start + SHORTEST
            else:
                spans.append([start, start + SHORTEST])
        for start, end in spans:
            found = text[start:end]
            if not secret_values.is_plain(found) or any(whole in found for whole in self.wholes):
                yield start, end, self.names[text[end - SHORTEST : end]]


@functools.lru_cache(1)
def _index(environment: tuple[Secret, ...], project_secrets: Callable[[], Iterable[Secret]]) -> _Index:
    secrets = [secret for variable in environment for secret in secret_values.in_variable(*variable)]
    variables = dict(environment)
    paths = " ".join(variables.get(name, "") for name in ("PWD", "HOME", "TMPDIR"))  # these must stay usable
    return _Index((name, value) for name, value in (*secrets, *project_secrets()) if value not in paths)


def _forms(value: str) -> set[str]:
    data = value.encode(errors="backslashreplace")
    escaped = [repr(value)[1:-1], repr(data)[2:-1], json.dumps(value)[1:-1]]
    # Base64 depends on where in a group of three bytes the value begins.
    encoded = [base64.b64encode(data[skip:]).decode().rstrip("=") for skip in range(3)]
    twice = [repr(form)[1:-1] for form in escaped]
    return {value, *escaped, *twice, *encoded, quote(data), quote(data, safe=""), quote_plus(data)}

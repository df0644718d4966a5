"""Tell the secrets in an environment or a settings file from its ordinary words, numbers and paths."""

import os
import re
from collections.abc import Iterator
from urllib.parse import unquote

Secret = tuple[str, str]  # a name to show, and the value to hide

SHORTEST = 6  # anything shorter occurs in ordinary text by chance
SHORTEST_PLAIN_KEY = 12  # shorter words are stand-ins for a key, such as "not-needed"
LONGEST_PLAIN = 15  # a longer run of plain words may be a passphrase
# Patterns are compiled on first use, since most commands never need them.
PASSWORD_NAME = r"(?i)(password|passwd|passphrase|(?<![a-z])pass|_pwd)$"
KEY_NAME = r"(?i)(?-i:^KEY$)|.keys?$|key_|passw|secret|token(?![is])|credential|auth(?!or\b|or_)|cookie|salt$"
ASSIGNMENT = r"""(?<![\w.-])([\w.-]++)["']?[ \t]*[=:][ \t]*+("(?:\\.|[^"\\])*+"|'[^']*+'|(?![{\[])[^\r\n]*)"""
URL_PASSWORD = r"://[^\s:/@]*+:([^\s/]+)@"
MIXING = r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])"


def is_plain(text: str) -> bool:
    """Words and numbers, such as `us-east-1`: short, with no symbols and no word that mixes in digits or capitals."""
    return len(text) <= LONGEST_PLAIN and not re.search(rf"{MIXING}|[^\w .,:/-]", text)


def in_variable(name: str, value: str) -> Iterator[Secret]:
    """The value if its name says so, and whatever the name, a URL's password or a part that looks random."""
    value = value.strip()
    if value.startswith(("/", "~/")) and os.path.isdir(os.path.expanduser("/".join(value.split("/")[:2]))):
        return  # a path
    if _is_named_secret(name, value):
        yield name, value
    else:
        yield from _url_passwords(name, value)
        yield from ((name, word) for word in re.findall(r"[\w+=-]{16,}", value) if len(re.findall(MIXING, word)) >= 4)


def in_settings(file: str, text: str) -> Iterator[Secret]:
    """For a file that also holds ordinary data: what a name or a URL marks as secret, or a lone token."""
    if re.fullmatch(r"[\w+/=.-]+", text.strip()):
        yield from in_variable(file, text)
    yield from _url_passwords(file, text)
    yield from ((name, value) for name, value in _assignments(text) if _is_named_secret(name, value))


def in_source(file: str, text: str) -> Iterator[Secret]:
    """In code, only a quoted literal can be a secret, and `key = "last_name"` is not one."""
    for name, value in in_settings(file, text):
        is_literal = any(f"{value}{end}" in text for end in "\"'@") and not re.search(r"[\s({]", value)
        if is_literal and len(value) >= SHORTEST and re.search(MIXING, value):
            yield name, value


def in_credentials(file: str, text: str) -> Iterator[Secret]:
    """For a file such as `.env`, in any format: everything but names, plain words and paths."""
    for name, value in _assignments(text):
        yield from in_variable(name, value)
        if re.fullmatch(r"[^\s/]{8,}", value) and not is_plain(value):
            yield name, value
    yield from _url_passwords(file, text)
    yield from ((file, word) for word in re.findall(r"(?m)(?:\bpassword[ \t]+|^(?:[^:\s]+:){4})(\S+)", text))
    yield from ((file, line) for line in re.findall(r"(?m)^[\w+/-]{16,}=*(?=\r?$)", text) if re.search(MIXING, line))


def _assignments(text: str) -> Iterator[Secret]:
    """Enough of dotenv, shell, INI, JSON, YAML and TOML to find the values."""
    for name, value in re.findall(ASSIGNMENT, text):
        is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
        yield name, value[1:-1] if is_quoted else value.partition(" #")[0].strip()


def _is_named_secret(name: str, value: str) -> bool:
    if value.lower() in name.lower() or re.search(r"(?i)(file|path|dir|ur[il])$", name):
        return False  # a stand-in, as in POSTGRES_PASSWORD=postgres, or a place
    could_be_key = len(value) >= SHORTEST_PLAIN_KEY or not is_plain(value)
    return bool(re.search(PASSWORD_NAME, name) or (could_be_key and re.search(KEY_NAME, name)))


def _url_passwords(name: str, text: str) -> Iterator[Secret]:
    """Before the host of a URL, or as a parameter of a URL or a connection string."""
    for parameter, value in re.findall(r"[?&;](\w+)=([^&;\s\"']+)", text):
        if _is_named_secret(f"_{parameter}", value):  # here even a bare `key` is one
            yield name, unquote(value)
    for password in re.findall(URL_PASSWORD, text):
        if f"//{password}:" not in text:  # a stand-in, as in postgres:postgres
            yield name, unquote(password)

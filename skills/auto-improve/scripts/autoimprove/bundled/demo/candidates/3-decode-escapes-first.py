"""Parse a form-encoded webhook body, such as `event=push&tag=a&tag=b%21`."""

import re

ESCAPE = re.compile("%([0-9a-fA-F]{2})")


def unquote(text):
    return ESCAPE.sub(lambda match: chr(int(match[1], 16)), text).replace("+", " ")


def parse(body):
    result = {}
    for field in body.split("&"):
        if not field:
            continue
        if "=" not in field:
            raise ValueError(f"no value in {field!r}")
        key, value = field.split("=", 1)
        result.setdefault(unquote(key), []).append(unquote(value))
    return result

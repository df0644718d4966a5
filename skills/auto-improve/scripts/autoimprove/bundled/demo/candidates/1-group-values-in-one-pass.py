"""Parse a form-encoded webhook body, such as `event=push&tag=a&tag=b%21`."""

HEX = "0123456789abcdefABCDEF"


def unquote(text):
    out = ""
    i = 0
    while i < len(text):
        if text[i] == "+":
            out += " "
        elif text[i] == "%" and i + 2 < len(text) and text[i + 1] in HEX and text[i + 2] in HEX:
            out += chr(int(text[i + 1 : i + 3], 16))
            i += 2
        else:
            out += text[i]
        i += 1
    return out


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

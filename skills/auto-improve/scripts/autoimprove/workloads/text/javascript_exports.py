"""The exports of a JavaScript or TypeScript file, and how a new version of it would break their users.

The text is scanned, not parsed. A form that is not understood gives no verdict.
"""

import re
from collections.abc import Iterator

from autoimprove.workloads.text.tokens import SCRIPT_LITERALS

NAME = r"[A-Za-z_$][\w$]*"
DECLARED = (
    r"(?:(?:declare|abstract|async|const(?=\s+enum))\s+)*(?:function\b\s*\*?|class|const|let|var|enum|type|interface)"
)
OPAQUE = re.compile(
    r"\bexport\s*(\*|(const|let|var)\s*[{\[])|\(\s*(module\.)?exports\b|\.exports\s*=\s*(\{[^}]*\.\.\.|[^\s{])"
)


def changes(before: str, after: str) -> list[str]:
    old, new = (re.sub(SCRIPT_LITERALS, _blank, text, flags=re.DOTALL) for text in (before, after))
    exports = _exports(new)
    found: list[str] = []
    for name, local in _exports(old).items():
        if name in exports:
            found += _differences(name, _definition(old, local), _definition(new, exports[name]))
        elif not (OPAQUE.search(new) and re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])|export\s*\*", new)):
            found.append(f"the export `{name}` is gone")
    return found


def _blank(literal: re.Match[str]) -> str:
    """A text that is one name stays, since it may be a key."""
    if literal["comment"]:
        return " "
    return literal[0] if re.fullmatch(rf"['\"]{NAME}['\"]", literal[0]) else '""'


def _exports(code: str) -> dict[str, str]:
    """Each exported name, with the name that it has inside the file."""
    found = {name: name for name in re.findall(rf"\bexport\s+{DECLARED}\s*({NAME})", code)}
    for match in re.finditer(r"\bexport\s+(?:const|let|var)\b([^;\n]*)", _top_level(code)):
        found |= {name: name for name in re.findall(rf",\s*({NAME})\s*=", match[1])}
    for name, local in re.findall(rf"\bexports\.({NAME})\s*=(?!=)\s*(?:({NAME})\s*(?:[;,\n]|$))?", code):
        found[name] = local or name
    for listed in re.findall(r"\bexport\s*(?:type\s*)?\{([^}]*)\}", code):
        found |= {words[-1]: words[0] for item in listed.split(",") if (words := re.findall(NAME, item))}
    for match in re.finditer(r"\bmodule\.exports\s*=\s*\{", code):
        for item in _top_level(code[match.end() :]).split(","):
            if key := re.match(rf"\s*(?:async\s+)?\*?\s*['\"]?({NAME})['\"]?(?:\s*:\s*({NAME})\s*$)?", item):
                found[key[1]] = key[2] or key[1]
    if default := re.search(
        rf"(?:\bexport\s+default\b|\bmodule\.exports\s*=(?!\s*\{{))\s*(?:{DECLARED}\s*)?({NAME})?", code
    ):
        found["default"] = default[1] or "default"
    return found


def _top_level(code: str) -> str:
    """Up to the bracket that closes what it starts in. What stands inside other brackets becomes spaces."""
    kept, depth = [], 0
    for piece in re.split(r"([][(){}])", code):
        depth -= piece in (")", "]", "}")
        if depth < 0:
            break
        kept.append(" " * len(piece) if depth else piece)
        depth += piece in ("(", "[", "{")
    return "".join(kept)


def _definition(code: str, name: str) -> tuple[str, str] | None:
    """The parameters of a top-level function, or the body of a class, with all that follows."""
    outline, name = _top_level(code), re.escape(name)
    function = r"(?:async\b\s*)?(?:function\b\s*\*?\s*[\w$]*\s*(?=\()|(?=\(\s*\)\s*(?::[^=;]*)?=>))"
    named = rf"\bfunction\b\s*\*?\s*{name}\s*(?:<[^(]*>)?|(?<![\w$]){name}\s*=\s*{function}"
    if found := list(re.finditer(rf"(?:{named})\(", outline)):
        return "function", code[found[-1].end() :]  # the last, since TypeScript's overloads come first
    if match := re.search(rf"\bclass\s+{name}(?![\w$])([^{{]*)\{{", outline):
        return f"class {' '.join(match[1].split())}", code[match.end() :]
    return None


def _differences(name: str, old: tuple[str, str] | None, new: tuple[str, str] | None) -> Iterator[str]:
    if not old or not new or old[0] != new[0]:
        return
    if old[0] == "function":
        (most, _), (now_most, now_needed) = _arity(old[1]), _arity(new[1])
        if now_most < most and not re.search(r"\barguments\b", new[1]):
            yield f"`{name}` takes fewer parameters"
        elif now_needed > most and not re.search(r"\barguments\b", old[1]):
            yield f"`{name}` requires more parameters"
        return
    before, after = _methods(old[1]), _methods(new[1])
    for method, parameters in before.items():
        if method in after:
            yield from _differences(f"{name}.{method}", ("function", parameters), ("function", after[method]))
        elif method != "constructor" and not re.search(rf"(?<![\w$]){re.escape(method)}\s*[=:](?!=)", new[1]):
            yield f"`{name}.{method}` is gone"


def _methods(body: str) -> dict[str, str]:
    method = rf"(?<![\w$#.@])(private\s+(?:\w+\s+)*)?({NAME})\s*(?:<[^(]*>)?\((?=\s*\)\s*(?::[^;={{]*)?\{{)"
    found = re.finditer(method, _top_level(body))
    return {match[2]: body[match.end() :] for match in found if not match[1] and not match[2].startswith("_")}


def _arity(parameters: str) -> tuple[float, int]:
    """How many arguments it takes, and how many of them it needs."""
    flat = _top_level(parameters).replace("=>", "")
    while (shorter := re.sub(r"<[^<>]*>", "", flat)) != flat:  # a type's own commas
        flat = shorter
    items = [item for item in flat.split(",") if item.strip()]
    needed = sum(not re.search(r"[=?]|\.\.\.", item) for item in items)
    return float("inf") if "..." in flat else len(items), needed

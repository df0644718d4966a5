"""prompt.md: `## System`, `## User` and `## Assistant` sections, with `{{field}}` placeholders."""

import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from autoimprove import files
from autoimprove.errors import Failure
from autoimprove.models import Request
from autoimprove.workloads.prompt.examples import Row, as_text, field_of, named

PLACEHOLDER = re.compile(r"\{\{[ \t]*([^{}\"'\s](?:[^{}\"'\n]*[^{}\"'\s])?)[ \t]*\}\}")
# A fenced block is matched first, and whole, so that a heading inside it stays content.
FENCE_OR_HEADING = re.compile(
    r"^(```|~~~)[^`\n]*\n(?s:.*?)^\1|^ {0,3}##[^\S\n]+(system|user|assistant)(?:[^\S\n]|[#:])*$", re.I | re.M
)
# How other template languages spell an input: {text}, ${text}, %(text)s, or a name inside {% ... %}.
FOREIGN = re.compile(r"\$?\{([^{}\n%]+)\}|%\((\w+)\)s|\{%([^{}\n]*)%\}")
OWN_CODE = "for another template language, let your own code fill it in, with `--call FILE:NAME`"


class BadPrompt(Failure):
    pass


class Prompt(Protocol):
    """What is scored: a template, or a file that the user's own function reads."""

    @property
    def text(self) -> str: ...

    @property
    def fields(self) -> list[str]: ...

    def check(self, rows: Iterable[Row]) -> None: ...


class Template(NamedTuple):
    system: str
    user: str
    earlier: tuple[tuple[str, str], ...] = ()  # exchanges before `user`, as a few-shot prompt has them

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.parse(files.read_text(path), path.name)

    @classmethod
    def parse(cls, text: str, name: str) -> Self:
        sections = _sections(re.sub(r"\r\n?", "\n", text))
        systems = [body for role, body in sections if role == "system"]
        turns = [(role, body) for role, body in sections if role == "user" or (role == "assistant" and body)]
        if len(systems) > 1:
            raise BadPrompt(f"{name} has two `## System` sections", "merge them, or fence the example")
        if not turns or not all(body for _, body in turns):
            fix = "add one that holds the input, such as {{text}}; for a file that your code reads, use `--call`"
            raise BadPrompt(f"{name} has no `## User` section, or an empty one", fix)
        if [role for role, _ in turns] != ["user", "assistant"] * (len(turns) // 2) + ["user"]:
            message = f"in {name}, `## User` and `## Assistant` must take turns, and `## User` must come last"
            raise BadPrompt(message, "merge sections, or fence the example")
        *said, last = (body for _, body in turns)
        return cls("".join(systems), last, tuple(zip(said[::2], said[1::2], strict=True)))

    @property
    def text(self) -> str:
        """All that is sent."""
        return "\n".join([self.system, *itertools.chain(*self.earlier), self.user])

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(PLACEHOLDER.findall(self.text)))

    def check(self, rows: Iterable[Row]) -> None:
        """Before any call is paid for."""
        fields = self.fields
        shapes = {(*row.inputs, "", *row.expected): row for row in reversed(list(rows))}  # the first row of each
        for row in reversed(shapes.values()):
            self._check_language(row, fields)
            for field in fields:
                if named(field, row.inputs):
                    continue
                if field_of(field) or named(field, row.expected):
                    raise BadPrompt(
                        f"the prompt uses {{{{{field}}}}}, which would show the model the answer", "remove it"
                    )
                fix = f"add it, or use the inputs that it has: {', '.join(row.inputs) or 'none'}"
                fix = fix if re.fullmatch(r"[\w -]+", field) else f"{fix}; {OWN_CODE}"
                raise BadPrompt(f"{row.place} has no `{field}` to fill {{{{{field}}}}}", fix)
            if not fields:
                example = "{{" + next(iter(row.inputs), "text") + "}}"
                raise BadPrompt("the prompt uses no input, so every row would get the same text", f"add {example}")

    def _check_language(self, row: Row, fields: list[str]) -> None:
        for match in FOREIGN.finditer(PLACEHOLDER.sub("", self.text)):
            names = re.findall(r"\w+", match[3]) if match[3] else [match[1] or match[2] or ""]
            for name in names:
                if named(name, row.inputs) and (match[3] or not named(name, fields)):
                    message = f"`{match[0]}` in the prompt would be sent as it is: only {{{{{name}}}}} is filled in"
                    raise BadPrompt(message, f"write that; {OWN_CODE}")

    def fill(self, row: Row, max_tokens: int) -> Request:
        def filled(part: str) -> str:
            return PLACEHOLDER.sub(lambda match: as_text(row.input(match[1])), part)

        def turn(part: str) -> str:
            return text if (text := filled(part)).strip() else "(empty)"  # APIs refuse a blank one

        earlier = tuple((turn(user), turn(assistant)) for user, assistant in self.earlier)
        return Request(turn(self.user), filled(self.system), max_tokens=max_tokens, earlier=earlier)


def _sections(text: str) -> list[tuple[str, str]]:
    headings: list[re.Match[str]] = []
    for match in FENCE_OR_HEADING.finditer(text):
        role = (match[2] or "").lower()
        # Anywhere but after the user's turn, `## Assistant` is a title within a section.
        if role and (role != "assistant" or (headings and headings[-1][2].lower() != "system")):
            headings.append(match)
    ends = [*(later.start() for later in headings[1:]), len(text)]
    return [(start[2].lower(), text[start.end() : end].strip()) for start, end in zip(headings, ends, strict=False)]

"""prompt.md: a `## System` and a `## User` section, with `{{field}}` placeholders."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from autoimprove import files
from autoimprove.errors import Failure
from autoimprove.models import Request
from autoimprove.workloads.prompt.examples import Row, as_text, is_output

PLACEHOLDER = re.compile(r"\{\{[ \t]*([^{}\"'\s](?:[^{}\"'\n]*[^{}\"'\s])?)[ \t]*\}\}")
# A fenced block is matched first, and whole, so that a heading inside it stays content.
FENCE_OR_HEADING = re.compile(r"^(```|~~~)[^`\n]*\n(?s:.*?)^\1|^ {0,3}##[ \t]+(system|user)[ \t#:]*$", re.I | re.M)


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

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.parse(files.read_text(path), path.name)

    @classmethod
    def parse(cls, text: str, name: str) -> Self:
        text = re.sub(r"\r\n?", "\n", text)
        headings = [match for match in FENCE_OR_HEADING.finditer(text) if match[2]]
        sections: dict[str, str] = {}
        for heading, end in zip(headings, [*(later.start() for later in headings[1:]), len(text)], strict=False):
            if heading[2].lower() in sections:
                raise BadPrompt(f"{name} has two `## {heading[2]}` sections", "merge them, or fence the example")
            sections[heading[2].lower()] = text[heading.end() : end].strip()
        if not sections.get("user"):
            raise BadPrompt(f"{name} has no `## User` section", "add one that holds the input, such as {{text}}")
        template = cls(sections.get("system", ""), sections["user"])
        for field in filter(is_output, template.fields):
            raise BadPrompt(f"{name} uses {{{{{field}}}}}, which would show the model the answer", "remove it")
        return template

    @property
    def text(self) -> str:
        """All that is sent."""
        return "\n".join(self)

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys(PLACEHOLDER.findall(self.text)))

    def check(self, rows: Iterable[Row]) -> None:
        """Before any call is paid for."""
        fields = self.fields
        for row in rows:
            for field in fields:
                if field not in row.inputs:
                    raise BadPrompt(
                        f"{row.place} has no `{field}` to fill {{{{{field}}}}}",
                        f"add it, or use the inputs that it has: {', '.join(row.inputs) or 'none'}",
                    )

    def fill(self, row: Row, max_tokens: int) -> Request:
        system, user = (PLACEHOLDER.sub(lambda match: as_text(row.inputs[match[1]]), part) for part in self)
        return Request(user if user.strip() else "(empty)", system, max_tokens=max_tokens)  # APIs refuse a blank one

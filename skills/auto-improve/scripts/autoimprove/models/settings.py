"""models.toml: the default model, prices and request parameters."""

import difflib
import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec

from autoimprove import bundled, limits
from autoimprove.errors import Failure
from autoimprove.wording import clip

Price = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Rates = Annotated[tuple[Price, ...], msgspec.Meta(min_length=2, max_length=3)]  # input, output, cached input
MOST_DOTS = 500  # on one line; tomllib needs quadratic memory for a key such as a.b.c


class Settings(msgspec.Struct):
    default_model: str = ""
    pricing: dict[str, Rates] = {}
    parameters: dict[str, dict[str, Any]] = {}

    @classmethod
    def load(cls, folder: Path = Path()) -> Self:
        """The folder's models.toml, else the bundled one."""
        path = folder / "models.toml"
        if folder != bundled.FOLDER and not path.exists():
            return cls.load(bundled.FOLDER)
        text = limits.read_settings(path)
        if any(line.count(".") > MOST_DOTS for line in text.split("\n")):
            raise limits.too_deep(path)
        try:
            data = tomllib.loads(text)
            limits.check_depth(data, path)
            # Other keys are let be, since a project may have a models.toml of its own.
            for key in data.keys() - set(cls.__struct_fields__):
                for meant in difflib.get_close_matches(key.lower(), cls.__struct_fields__):
                    raise Failure(f"{path}: `{clip(key)}` is not a known key", f"did you mean `{meant}`?")
            return msgspec.convert(data, cls)
        except RecursionError:
            raise limits.too_deep(path) from None
        except ValueError as error:
            fix = 'mend it; a [pricing] row reads "id" = [input, output]'
            raise Failure(f"{path}: {clip(str(error))}", fix) from None

    def choose(self, name: str | None) -> str:
        named = name or os.environ.get("AUTORESEARCH_MODEL") or self.default_model
        return named or Settings.load(bundled.FOLDER).default_model

"""models.toml: the default model, prices and request parameters."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec

from autoimprove import bundled, files
from autoimprove.errors import Failure

Price = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class Settings(msgspec.Struct):
    default_model: str = ""
    pricing: dict[str, tuple[Price, Price]] = {}
    parameters: dict[str, dict[str, Any]] = {}

    @classmethod
    def load(cls, folder: Path = Path()) -> Self:
        """The folder's models.toml, else the bundled one."""
        path = folder / "models.toml"
        if folder != bundled.FOLDER and not path.exists():
            return cls.load(bundled.FOLDER)
        try:
            return msgspec.convert(tomllib.loads(files.read_text(path)), cls)
        except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
            raise Failure(f"{path}: {error}", 'mend it; a [pricing] row reads "id" = [input, output]') from None

    def choose(self, name: str | None) -> str:
        named = name or os.environ.get("AUTORESEARCH_MODEL") or self.default_model
        return named or Settings.load(bundled.FOLDER).default_model

"""How to read the content of types whose fields would say too little or too much.

To support another type, add a reader to the `READERS` of one of these modules, under `PACKAGE.CLASS`. A reader
returns what the value holds, one level down, and never imports a library that the value did not come from.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from . import arrays, standard, tables

T = TypeVar("T")
INHERITED = {**standard.BASE_READERS, **arrays.READERS, **tables.READERS}


def per_class(function: Callable[[type], T]) -> Callable[[type], T]:
    """`functools.cache`, with a signature by which mypy accepts classes."""
    return functools.cache(function)


@per_class
def reader_for(kind: type) -> Callable[[Any], Any] | None:
    names = [f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in kind.__mro__]
    return standard.READERS.get(names[0]) or next((INHERITED[name] for name in names if name in INHERITED), None)

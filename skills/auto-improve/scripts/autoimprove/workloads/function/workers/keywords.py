"""Keyword arguments for searched inputs. A generator's inputs have none, so timed calls pay nothing for this."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .python import Caller, Order


class Keywords(dict):  # type: ignore[type-arg]
    """As the last item of a call, it holds the call's keyword arguments."""

    def __repr__(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self.items())


def split(call: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if call and type(call[-1]) is Keywords:
        return call[:-1], call[-1]
    return call, {}


def accept(caller: Caller, order: Order) -> Order:
    """Make the loaded function take such calls."""
    function = caller.function

    def with_keywords(*call: Any, **named: Any) -> Any:
        arguments, keywords = split(call)
        return function(*arguments, **keywords, **named)

    caller.function = with_keywords
    return {}

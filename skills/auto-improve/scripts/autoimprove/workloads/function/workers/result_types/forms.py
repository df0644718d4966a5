"""What a reader may return besides built-in types."""

from __future__ import annotations

from typing import Any


class Fields(dict):  # type: ignore[type-arg]
    """An object's attributes, or other parts, by name."""


class Items:
    """The items of a list or a NumPy array. A mismatch calls them rows if `tag` says so."""

    def __init__(self, items: Any, tag: str = "list") -> None:
        self.items, self.tag = items, tag

    def as_list(self) -> Any:
        if type(self.items) is list:
            return self.items
        shorter = {"g": "d", "G": "D"}.get(self.items.dtype.char)  # a long double's `tolist` gives long doubles again
        return (self.items.astype(shorter) if shorter else self.items).tolist()

    def for_digest(self) -> Any:
        """The raw bytes where they say it all, which is far quicker."""
        raw = type(self.items).__name__ == "ndarray" and not self.items.dtype.hasobject
        return self.items.tobytes() if raw else self.as_list()

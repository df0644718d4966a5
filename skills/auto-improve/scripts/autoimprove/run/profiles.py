"""The stored profile of each incumbent. `observe.profile` takes them, and reports only read them."""

from msgspec import Struct

from autoimprove.brief.schema import file_of
from autoimprove.run.store import Store
from autoimprove.state import Table


class HotSpot(Struct):
    share: float
    file: str | None  # None for the time outside the target
    line: int
    source: str


def stored(store: Store) -> Table[list[HotSpot]]:
    """By version id, the hottest line first."""
    return store.state.table("profiles", list[HotSpot])


def is_missing(store: Store) -> bool:
    brief = store.run.brief
    is_timed_python = brief.metric.name == "time" and file_of(brief.workload.function).endswith(".py")
    return is_timed_python and stored(store).get(store.run.incumbent) is None

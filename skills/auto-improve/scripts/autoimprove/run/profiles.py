"""The stored profile of each incumbent. `observe.profile` takes them, and reports only read them."""

from msgspec import Struct

from autoimprove.brief.schema import RUN_METRICS, SOURCE_FILES
from autoimprove.run.store import Store
from autoimprove.state import Table


class HotSpot(Struct):
    """A function of the project. All shares are of the whole profile."""

    share: float  # in itself and in the libraries that it calls
    file: str | None  # None for what lies outside the project's code
    line: int
    source: str  # its name or the line that allocates, and the library's function that takes most of its share
    total: float = 0.0  # with the project's other functions that it calls


def stored(store: Store) -> Table[list[HotSpot]]:
    """By version id, the costliest first."""
    return store.state.table("profiles", list[HotSpot])


def is_missing(store: Store) -> bool:
    run = store.run
    if run.brief.metric.name not in RUN_METRICS or stored(store).get(run.incumbent) is not None:
        return False
    return any(name.endswith(SOURCE_FILES) for name in store.version(run.incumbent).files)

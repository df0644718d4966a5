"""Help for the search: hot spots, ideas already tried, and near misses. None gets slower as tries add up."""

import dataclasses
import time
from typing import Any

import msgspec

from autoimprove.brief.schema import file_of
from autoimprove.errors import Failure, Rejected
from autoimprove.report import figures
from autoimprove.run.records import Try
from autoimprove.run.session import Session
from autoimprove.run.store import Store
from autoimprove.state import Table

LOOK_BACK = 60  # tries


def lacks_profile(store: Store) -> bool:
    brief = store.run.brief
    is_timed_python = brief.metric.name == "time" and file_of(brief.workload.function).endswith(".py")
    return is_timed_python and _profiles(store).get(store.run.incumbent) is None


def take_profile(session: Session, patience: float) -> None:
    """Once per incumbent. It is only advice, so a function that cannot be profiled in time simply has none."""
    store = session.store
    if not lacks_profile(store):
        return
    from autoimprove.observe.profile import profile

    context = session.context()
    context = dataclasses.replace(context, deadline=min(context.deadline, time.monotonic() + patience))
    try:
        spots = profile(context, session.incumbent, store.run.value or 0.0)
    except (Rejected, Failure):
        spots = []
    _profiles(store)[store.run.incumbent] = msgspec.to_builtins(spots)


def _profiles(store: Store) -> Table[list[dict[str, Any]]]:
    return store.state.table("profiles", list[dict[str, Any]])


def hot_spots(store: Store, most: int) -> list[dict[str, Any]]:
    return (_profiles(store).get(store.run.incumbent) or [])[:most]


def hot_spot_line(spot: dict[str, Any]) -> str:
    place = f"{spot['file']}:{spot['line']}  {spot['source']}" if spot["file"] else "outside the target"
    return f"{spot['share']:.0%} {figures.one_line(place, 100)}"


def earlier_ideas(store: Store, shown: list[Try]) -> list[str]:
    """The latest first, less those of the tries that are shown in full."""
    ideas = dict.fromkeys(made.note for made in reversed(store.tries(last=LOOK_BACK)))
    return [idea for idea in ideas if all(idea != made.note for made in shown)]


def near_misses(store: Store, most: int) -> list[Try]:
    """Correct changes that seemed to help, but too little to be kept. The largest gain first."""
    least = store.run.brief.least_gain / 2
    seemed_good = {
        made.note: made
        for made in store.with_reason("within-noise", last=LOOK_BACK)
        # Half of all no-ops show some gain, so it must also be at least half of the interval's reach.
        if (gain := made.verdict.gain or 0.0) > least and (made.verdict.interval or (gain,))[0] > -gain
    }
    return sorted(seemed_good.values(), key=lambda made: -(made.verdict.gain or 0.0))[:most]


def near_miss_line(made: Try) -> str:
    return f"try {made.number}, {figures.gain(made.verdict)}: {figures.one_line(made.note, 60)}"

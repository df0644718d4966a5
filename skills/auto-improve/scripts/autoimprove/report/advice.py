"""Help for the search: hot spots, ideas already tried, and near misses. Each reads only the latest tries."""

from autoimprove.report import figures
from autoimprove.report.profile import place
from autoimprove.run import profiles
from autoimprove.run.records import Try
from autoimprove.run.store import Store

NEAR_REASONS = ("within-noise", "too-small", "unsure", "outraced")
LOOK_BACK = 60  # tries


def hot_spots(store: Store, most: int) -> list[profiles.HotSpot]:
    return (profiles.stored(store).get(store.run.incumbent) or [])[:most]


def hot_spot_line(spot: profiles.HotSpot) -> str:
    return f"{spot.share:.0%} {place(spot)}"


def earlier_ideas(store: Store, shown: list[Try]) -> list[str]:
    """The latest first, less those of the tries that are shown in full."""
    ideas = dict.fromkeys(made.note for made in reversed(store.tries(last=LOOK_BACK)))
    return [idea for idea in ideas if all(idea != made.note for made in shown)]


def near_misses(store: Store, most: int) -> list[Try]:
    """Correct changes that seemed to help, but too little to be kept. The largest gain first."""
    least = store.run.brief.least_gain / 2
    seemed_good = {}
    for made in (made for reason in NEAR_REASONS for made in store.with_reason(reason, last=LOOK_BACK)):
        gain = made.verdict.gain or 0.0
        low, _ = made.verdict.interval or (gain, gain)
        # Half of all no-ops show some gain, so the gain must also exceed half of its margin of error.
        if gain > least and low > -gain:
            seemed_good[made.note] = made
    return sorted(seemed_good.values(), key=lambda made: -(made.verdict.gain or 0.0))[:most]


def near_miss_line(made: Try) -> str:
    return f"try {made.number}, {figures.gain(made.verdict)}: {figures.one_line(made.note, 60)}"

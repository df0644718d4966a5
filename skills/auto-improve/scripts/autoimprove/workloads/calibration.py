"""What the workloads of a run have learnt about the original, and share."""

from msgspec import Struct

from autoimprove.state import State


class WarmUp(Struct, frozen=True):
    """The calls that a fresh worker makes before it is timed, for a JIT compiler."""

    calls: int = 0
    level: bool = True  # whether the time per call had levelled off by then


class Calibration:
    def __init__(self, state: State) -> None:
        # The longest that trusted code has taken for each step (build, tests, workload...), which sets time limits.
        self.step_seconds = state.table("step_seconds", float)
        # What each version took to build, by its id.
        self.build_seconds = state.table("build_seconds", float)
        # One call of the incumbent function, which sets the size of a slice.
        self.call_seconds = state.cell("call_seconds", float, 0.0)
        self.warm_up = state.cell("warm_up", WarmUp, WarmUp())
        # The secret name under which frozen code prints each metric.
        self.metric_aliases = state.cell("metric_aliases", dict[str, str], {})

    def adopt_holdout_times(self, other: "Calibration") -> None:
        for step in ("build", "tests", "workload"):
            if seconds := other.step_seconds.get(f"holdout {step}"):
                self.step_seconds[f"holdout {step}"] = seconds

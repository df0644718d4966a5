"""The dollars that a prompt run sets aside, so that tries cannot spend what `finish` needs."""

from autoimprove.state import State


class HoldoutReserve:
    def __init__(self, state: State) -> None:
        self.usd = state.cell("holdout_usd", float, 0.0)  # 0 in any other kind of run
        self.original_usd = state.cell("original_holdout_usd", float, 0.0)  # the original's half, estimated once

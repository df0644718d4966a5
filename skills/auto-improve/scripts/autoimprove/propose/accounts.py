"""What has been asked of a proposer and paid for, stored so that a kill loses no proposal and no dollar."""

from typing import NamedTuple

from autoimprove.state import State


class Waiting(NamedTuple):
    """A proposal that is paid for, and not yet judged."""

    note: str
    version: str
    usd: float
    incumbent: str


class Costs(NamedTuple):
    usd: float = 0.0
    proposals: int = 0


class Accounts:
    def __init__(self, state: State) -> None:
        self.in_flight = state.cell("proposals_in_flight", int, 0)
        self.waiting = state.cell("proposals_waiting", list[Waiting], [])
        self.costs = state.cell("proposal_costs", Costs, Costs())

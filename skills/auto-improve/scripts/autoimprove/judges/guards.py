"""Guards: limits on how much worse a second metric may get."""

from autoimprove.errors import Rejected
from autoimprove.stats.estimate import Estimate

ROUNDING = 1e-12  # so that a change of exactly the limit passes


def require_within(name: str, total: Estimate, limit: float, grace: float = 0.0) -> None:
    """`total` compares the candidate with the original, so that small steps cannot add up past the limit."""
    if total.gain < -limit - grace - ROUNDING:
        change = f"{total.before:.4g} -> {total.after:.4g}, {-total.gain:.1%} worse than the original"
        raise Rejected("guard", f"{name} went {change}; the limit is {limit * 100:g}%")

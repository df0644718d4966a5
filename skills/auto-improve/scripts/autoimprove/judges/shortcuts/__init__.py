"""Ways to win that leave every result right, and improve nothing."""

from autoimprove.version import Version
from autoimprove.workloads.base import Evidence, Workload


def check(workload: Workload, candidate: Version) -> Evidence:
    """Raises Rejected. The imports are here so that only a winner pays for them."""
    from autoimprove.judges.shortcuts import build, constants

    evidence = constants.check(workload.context, candidate) if workload.brief.workload.command else Evidence()
    return evidence + build.check(workload, candidate) if workload.brief.workload.build else evidence

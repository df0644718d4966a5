"""Where a round's samples run: in this process, in one process per slot, or on a Ray cluster."""

from autoimprove import extras
from autoimprove.run.rounds.backends.base import Backend, InProcess
from autoimprove.run.rounds.backends.local import Local, SlotLimits, slots_for
from autoimprove.run.session import Session


def backend_for(session: Session, ray: str | None = None, slots: int | None = None) -> Backend:
    brief = session.store.run.brief
    if brief.is_prompt:
        # Its calls are concurrent already, under one dollar cap, and its eval set holds the sealed rows.
        if ray:
            session.say("a prompt is judged by model calls from this machine, so the cluster is not used")
        return InProcess(session)
    if ray:
        extras.need("ray")
        from autoimprove.run.rounds.backends.cluster import Cluster

        return Cluster(session, ray)
    count = slots or (1 if SlotLimits(session.store.state).clashed.get() else slots_for(brief.resources))
    if not brief.runs_anything or count == 1:
        return InProcess(session)
    return Local(session, count, chosen=bool(slots or brief.resources.cpus))

"""Why a variant has no score. It is recorded as that, never as a number."""

from typing import Literal

from autoimprove.models import Denied, Model, ModelFailure, Reply, Request
from autoimprove.redaction import redact

Kind = Literal["blocked", "empty", "unreadable", "draw-failed", "check-failed"]


class NoScore(Exception):
    def __init__(self, kind: Kind, why: str) -> None:
        super().__init__(redact(why))
        self.kind = kind


def call(model: Model, request: Request, if_unanswered: Kind) -> Reply:
    """A failure costs one variant, unless every later call would fail too."""
    try:
        reply = model.call(request)
    except Denied:
        raise
    except ModelFailure as failure:
        raise NoScore(if_unanswered, failure.message) from None
    if reply.outcome == "blocked":
        raise NoScore("blocked", f"safety block from {model.name}: {reply.text[:200] or 'no reason given'}")
    return reply

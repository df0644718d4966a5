"""The only place that calls a model. Importing it is cheap: an SDK loads at the first call that needs it.

    model = Model("gemini-flash-latest", Wallet(cap=2.0, on_spend=record))
    reply = model.ask("Is there text in this?", images=[png])    # or model.draw(prompt, aspect_ratio="16:9")
    answer = find_json(reply.text) if reply.ok else None

Calls block, and may come from any number of threads. A call that the model answered returns a `Reply`, whose
`outcome` says whether it is usable. One that it did not raises `ModelFailure`, or `errors.BudgetSpent`.
"""

from autoimprove.models.batch import each, pause
from autoimprove.models.calls import Denied, Invalid, ModelFailure, Outage, Reply, ReplyOutcome, Request, Usage
from autoimprove.models.gate import Gate
from autoimprove.models.model import Model, retry_seconds
from autoimprove.models.settings import Settings
from autoimprove.models.text import find_json, without_thinking
from autoimprove.models.wallet import Wallet

__all__ = [
    "Denied",
    "Gate",
    "Invalid",
    "Model",
    "ModelFailure",
    "Outage",
    "Reply",
    "ReplyOutcome",
    "Request",
    "Settings",
    "Usage",
    "Wallet",
    "each",
    "find_json",
    "pause",
    "retry_seconds",
    "without_thinking",
]

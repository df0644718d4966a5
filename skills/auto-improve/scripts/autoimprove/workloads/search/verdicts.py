"""What the searches for functions and for commands say alike."""

import contextlib
from collections.abc import Iterator

from autoimprove.errors import Rejected
from autoimprove.workloads.context import Context

UNCONTAINED = "no inputs were searched for, since this machine cannot contain what they might make the code do"


@contextlib.contextmanager
def naming_the_search(context: Context) -> Iterator[None]:
    """No real caller may send a searched input, and only the user can say so."""
    try:
        yield
    except Rejected as rejection:
        context.seconds_left()
        advice = f"The search made this input. {context.way_out('oracle.valid: FILE:FUNCTION')}"
        raise Rejected(rejection.reason, f"{rejection.why}\n{advice}") from None

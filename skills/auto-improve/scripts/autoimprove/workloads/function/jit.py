"""Warm a JIT compiler up: learn how many calls the original needs before its time per call levels off."""

from collections.abc import Sequence

from autoimprove.workloads.calibration import WarmUp
from autoimprove.workloads.function.worker import Answer, Worker

POOL_CALLS, POOL_SECONDS = 300, 0.3  # of the inputs that the learning goes round; enough to reach the usual branches
# V8 compiles in bursts, with level stretches between them. So it is watched for at least this long, and for as many
# calls again and half as many more than it took to level off.
LEAST_SECONDS, WATCHED = 0.4, 2.5
MOST_SECONDS = 10.0  # every pair of workers repeats the warm-up
LEVEL = 1.3  # a round is cold if a later one is faster by this factor; a core's own speed varies by less
SLOW_CALL = 1.0  # seconds; the loops of such a call are optimised while it runs
NOT_LEVEL = (
    f"the time per call was still falling after {MOST_SECONDS:g} s of calls, so the timings are of code that is not "
    "yet fully optimised"
)


def pool_slices(slices: int, call_seconds: float) -> int:
    """How many slices of fresh inputs the warm-up goes round."""
    if not 0 < call_seconds < SLOW_CALL:
        return 0
    # Short calls get few slices when one side is far faster, and then that side needs more of them to warm up.
    return max(slices, min(3 * slices, 12)) if call_seconds < 0.01 else slices


def warm(workers: Sequence[Worker], files: list[str], calls: int) -> list[Answer]:
    """Both at once, since these calls are not compared."""
    for worker in workers:
        worker.send("warm", files=files, calls=calls)
    return [worker.receive() for worker in workers]


def learn(workers: Sequence[Worker], files: list[str]) -> tuple[WarmUp, float]:
    """From two workers that hold the original. Also returns the seconds of a warm call."""
    done, spent = 0, 0.0  # not by the wall clock, which a busy machine would use up
    rounds: dict[int, float] = {}  # the CPU time of a call, by the calls made when the round ended
    while True:
        calls = max(1, done // 2)
        answers = warm(workers, files, calls)
        done += calls
        rounds[done] = min(answer["cpu"] for answer in answers) / calls  # noise only ever adds
        call_seconds = min(answer["cost"].own for answer in answers) / calls
        spent += calls * call_seconds
        needed = cold_calls(rounds)
        if call_seconds > SLOW_CALL:
            return WarmUp(), call_seconds
        if spent > LEAST_SECONDS and done > WATCHED * max(needed, 1):
            return WarmUp(needed + needed // 2), call_seconds
        if spent > MOST_SECONDS:
            return WarmUp(needed, level=False), call_seconds


def cold_calls(rounds: dict[int, float]) -> int:
    """How many calls had been made at the end of the last round that a later one clearly beat."""
    fastest = float("inf")
    for done, seconds in reversed(rounds.items()):
        if seconds > LEVEL * fastest:
            return done
        fastest = min(fastest, seconds)
    return 0

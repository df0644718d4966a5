"""One process per slot on this machine, each with a lane of its own."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from multiprocessing import connection
from pathlib import Path

from autoimprove import process
from autoimprove.brief.schema import Resources
from autoimprove.errors import Failure
from autoimprove.process import system
from autoimprove.process.child import tail
from autoimprove.run.rounds.backends.base import RETRIES, Backend, Job, JobResult, JudgeSpec, perform_apart
from autoimprove.run.session import Session
from autoimprove.state import State

START = f"import sys; sys.path.insert(0, sys.argv[1]); from {__name__} import serve; serve(int(sys.argv[2]))"


class SlotLimits:
    """How many copies of the workload have been seen to run side by side, and to fail side by side."""

    def __init__(self, state: State) -> None:
        self.safe = state.cell("slots_known_safe", int, 0)
        self.clashed = state.cell("slots_that_clashed", int, 0)


def slots_for(resources: Resources) -> int:
    """Nothing here hands out GPUs, so a judge that needs one has the machine to itself."""
    cores = len(system.cores()) or os.cpu_count() or 1
    return 1 if resources.gpus else max(1, int(cores / (resources.cpus or 1)))


def serve(descriptor: int) -> None:
    driver = connection.Connection(descriptor)
    spec, *place = driver.recv()
    with spec.judge(*place) as judge:
        while True:
            driver.send(perform_apart(judge, *driver.recv()))


class Lane:
    """One worker process, and the pipe to it."""

    def __init__(self) -> None:
        self.pipe, theirs = connection.Pipe()
        self.candidate = ""  # the id of what its private copy holds, built
        bytecode = ["-X", f"pycache_prefix={sys.pycache_prefix}"] if sys.pycache_prefix else []
        with theirs:
            arguments = [str(Path(__file__).parents[4]), str(theirs.fileno())]
            self.child = process.Child(
                [sys.executable, "-I", *bytecode, "-c", START, *arguments], pass_fds=[theirs.fileno()]
            )

    def send(self, *message: object) -> None:
        try:
            self.pipe.send(message)
        except OSError:
            self.child.end()  # the wait for its answer will find it lost

    def end(self) -> None:
        self.child.end()
        self.pipe.close()


class Local(Backend):
    def __init__(self, session: Session, slots: int, chosen: bool) -> None:
        """`chosen` says that the user set the number of slots."""
        super().__init__(session)
        self.slots, self._chosen = slots, chosen
        self._lanes: dict[int, Lane] = {}

    def run(self, jobs: list[Job]) -> Iterator[tuple[Job, JobResult]]:
        """A result that may be due to the other slots is held back until that is known."""
        at_once, faults, to_repeat = min(self.slots, len(jobs)), [], []
        for job, answer in self._spread(jobs):
            if at_once > 1 and answer.fault:
                faults.append((job, answer))
            elif at_once > 1 and answer.needs_every_core and not self._chosen:
                to_repeat.append(job)
            else:
                yield job, answer
        if faults and (clash := self._clash(faults[0][0], at_once)):
            self.session.say(f"the incumbent fails beside copies of itself, so samples now run one at a time:\n{clash}")
            to_repeat, faults = to_repeat + [job for job, _ in faults], []
        elif to_repeat:
            self.session.say("timed code may use every core, so samples now run one at a time")
        yield from faults
        if to_repeat:
            self.slots = 1
            yield from self._spread(to_repeat)

    def _clash(self, job: Job, at_once: int) -> str | None:
        """How the incumbent fails beside copies of itself, if it does: as when all want one port, file or GPU."""
        limits = SlotLimits(self.context.state)
        if at_once <= limits.safe.get():
            return None
        faults = [answer.fault for _, answer in self._spread([job.control] * at_once) if answer.fault]
        (limits.clashed if faults else limits.safe).set(at_once)
        return faults[0] if faults else None

    def _spread(self, jobs: list[Job]) -> Iterator[tuple[Job, JobResult]]:
        waiting, busy, losses = list(jobs), dict[int, Job](), Counter[int]()
        while waiting or busy:
            self._dispatch(waiting, busy)
            ready = connection.wait([self._lanes[number].pipe for number in busy], min(60, self.context.seconds_left()))
            for number in [number for number in busy if self._lanes[number].pipe in ready]:
                job, lane = busy.pop(number), self._lanes[number]
                try:
                    answer = lane.pipe.recv()
                except (EOFError, OSError):
                    self._lanes.pop(number).end()
                    losses[id(job)] += 1
                    if losses[id(job)] > RETRIES:
                        why = f"a worker was lost {RETRIES + 1} times on one sample, so there is no verdict"
                        raise Failure(f"{why}\n{tail(lane.child.log)}".strip(), "try fewer `--slots`") from None
                    waiting.append(job)
                else:
                    yield job, answer

    def _dispatch(self, waiting: list[Job], busy: dict[int, Job]) -> None:
        """A candidate goes back to the lane that has it built and warm."""
        while waiting and (free := [number for number in range(1, self.slots + 1) if number not in busy]):
            holders = {self._lanes[number].candidate: number for number in free if number in self._lanes}
            job = next((job for job in waiting if job.candidate.id in holders), waiting[0])
            number = holders.get(job.candidate.id, free[0])
            if number not in self._lanes:
                self._lanes[number] = Lane()
                self.cleanup.callback(self._lanes[number].end)
                self._lanes[number].send(
                    JudgeSpec.of(self.context), self.context.frozen.file, self.context.frozen.root, number
                )
            self._lanes[number].candidate = job.candidate.id
            self._lanes[number].send(job, self.context.state.rows())
            waiting.remove(job)
            busy[number] = job

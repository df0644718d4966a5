"""The one interface of a back end: jobs in, answers out."""

import contextlib
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, Self

from autoimprove.brief import Brief
from autoimprove.errors import Failure, Rejected
from autoimprove.judges import judge_for
from autoimprove.judges.base import Judge, Verdict
from autoimprove.project.frozen import Frozen
from autoimprove.run.session import Session
from autoimprove.state import Rows, State
from autoimprove.stats.estimate import Pair
from autoimprove.version import Version
from autoimprove.workloads.context import Context, fresh_seed

RETRIES = 3  # of a job whose worker was lost


class Job(NamedTuple):
    """Both sides of a sample are one job, and so they run on one machine."""

    step: Literal["race_sample", "presample", "compare", "control"]
    incumbent: Version
    candidate: Version
    seed: int = 0
    turn: int = 0

    @property
    def control(self) -> "Job":
        """The incumbent in the candidate's place. If that fails too, the fault is not the candidate's."""
        return Job("control", self.incumbent, self.incumbent, fresh_seed())


class JobResult(NamedTuple):
    result: Pair | Verdict | Failure | None
    seconds: float
    learned: Rows  # the state that the judge wrote
    needs_every_core: bool = False

    @property
    def fault(self) -> str | None:
        """What went wrong, if it is something that the surroundings could have caused."""
        if isinstance(self.result, Verdict) and self.result.reason in ("incorrect", "crashed", "timeout"):
            return self.result.why or self.result.reason
        return self.result.message if isinstance(self.result, Failure) else None


def perform(judge: Judge, job: Job) -> JobResult:
    began = time.monotonic()
    result: Pair | Verdict | Failure | None = None
    try:
        if job.step == "compare":
            result = judge.compare(job.incumbent, job.candidate)
        elif job.step == "presample":
            judge.presample(job.incumbent, job.candidate, job.turn)
        else:
            if not job.turn:
                judge.screen(job.candidate)
            result = (judge.race_sample if job.step == "race_sample" else judge.sample)(
                job.incumbent, job.candidate, job.seed
            )
    except Rejected as rejection:
        result = Verdict.rejected(rejection)
    except Failure as failure:
        result = failure
    return JobResult(result, time.monotonic() - began, {}, judge.needs_every_core)


class JudgeSpec(NamedTuple):
    """All that another process needs to set up the run's judge. It has no deadline: the driver ends it."""

    brief: Brief
    folder: str
    original: Version
    uid: str
    run_id: str

    @classmethod
    def of(cls, context: Context) -> Self:
        return cls(context.brief, context.folder, context.original, context.frozen.uid, context.run_id)

    def judge(self, frozen: Path, root: Path, lane: int) -> Judge:
        project = Frozen(frozen, root, self.uid)
        context = Context(self.brief, self.folder, project, self.original, State(), run_id=self.run_id, lane=lane)
        return judge_for(context)


def perform_apart(judge: Judge, job: Job, known: Rows) -> JobResult:
    """In a worker process. The state that the judge writes goes back in the result, for the driver to store."""
    state = judge.context.state
    state.update(known)
    answer = perform(judge, job)
    return answer._replace(learned={place: body for place, body in state.rows().items() if body != known.get(place)})


class Backend(ABC):
    slots = 1  # how many jobs run at once

    def __init__(self, session: Session) -> None:
        self.session, self.context = session, session.context()
        self.cleanup = contextlib.ExitStack()

    @abstractmethod
    def run(self, jobs: list[Job]) -> Iterator[tuple[Job, JobResult]]:
        """Answers as they come. A lost worker's job is run again. Raises Rejected when the budget's time ends."""

    def close(self) -> None:
        """End all work, finished or not."""
        self.cleanup.close()


class InProcess(Backend):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._judge = self.cleanup.enter_context(session.judge())

    def run(self, jobs: list[Job]) -> Iterator[tuple[Job, JobResult]]:
        for job in jobs:
            self.context.seconds_left()
            yield job, perform(self._judge, job)

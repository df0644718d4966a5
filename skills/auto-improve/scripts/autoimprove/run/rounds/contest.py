"""Race a round's candidates, confirm the leader on fresh samples, then merge what else is good."""

import copy
import math
from collections.abc import Iterator

import msgspec

from autoimprove import progress
from autoimprove.brief.schema import RUN_METRICS
from autoimprove.errors import Failure
from autoimprove.files import digest
from autoimprove.judges.base import Verdict
from autoimprove.judges.paired import presampled_trials
from autoimprove.run.rounds.backends.base import Backend, Job
from autoimprove.run.rounds.merge import merge
from autoimprove.run.session import Session
from autoimprove.state import State
from autoimprove.stats import race, sequential
from autoimprove.stats.estimate import Pair, estimate, reason_for
from autoimprove.version import Version
from autoimprove.workloads.context import fresh_seed

MEASURED_LOSSES = ("worse", "within-noise", "too-small", "tie", "unsure")
MERGE_PROOF = 2.0  # standard errors above the incumbent, since a merge costs an iteration


class Progress(msgspec.Struct):
    """Stored after every sample, so that a killed round resumes."""

    pairs: dict[int, Pair] = {}  # by turn
    verdict: Verdict | None = None
    seconds: float = 0.0
    usd: float = 0.0


class RoundState:
    """It lasts until the round is recorded."""

    def __init__(self, state: State) -> None:
        self.seeds = state.table("round_seeds", int)
        self.progress = state.table("round_progress", Progress)
        self._presampled = presampled_trials(state)

    def clear(self) -> None:
        self.seeds.clear()
        self.progress.clear()
        self._presampled.clear()


class Entrant:
    def __init__(self, note: str, version: Version, rival: Version) -> None:
        self.note, self.version, self.rival = note, version, rival
        self.key, self.progress = f"{rival.id}:{version.id}", Progress()


class Contest:
    def __init__(self, session: Session, entrants: list[Entrant], spare: float) -> None:
        """`spare` is how many merges the budget has room for."""
        self.session, self.store, self.brief = session, session.store, session.store.run.brief
        self.entrants, self.spare = entrants, spare
        self.merges: list[Entrant] = []
        self.incumbent = session.incumbent
        self.prefix = digest(" ".join(sorted(entrant.key for entrant in entrants)).encode())[:16]
        self.stored = RoundState(self.store.state)
        self.seed = self.stored.seeds[self.prefix] = self.stored.seeds.get(self.prefix) or fresh_seed() // 2 + 1
        for entrant in entrants:
            self._resume(entrant)
        with session.judge() as judge:
            self.pace = judge.pace(self.incumbent)

    @property
    def kept(self) -> list[Entrant]:
        return [e for e in (*self.entrants, *self.merges) if e.progress.verdict and e.progress.verdict.keep]

    @property
    def undecided(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if not entrant.progress.verdict]

    def play(self, backend: Backend) -> None:
        if len(self.entrants) == 1:
            self._confirm(backend, self.entrants[0])
        while not self.kept:
            verdicts = [entrant.progress.verdict for entrant in self.entrants]
            missed = any(verdict and verdict.reason in MEASURED_LOSSES for verdict in verdicts)
            proof = race.second_chance(len(self.entrants)) if missed else 0.0
            if not (leader := self._race(backend, self.undecided, proof)):
                return
            self._confirm(backend, leader)
        field = self.undecided
        while len(self.merges) < self.spare:
            best = self.kept[-1].version
            taken = [best, *(entrant.version for entrant in self.merges)]
            merged = {entrant: merge(self.incumbent, best, entrant.version) for entrant in field}
            field = [entrant for entrant in field if merged[entrant] not in (None, *taken)]
            if not (second := self._race(backend, field, MERGE_PROOF)):
                return
            field.remove(second)
            self.merges.append(self._resume(Entrant(f"merge: {second.note}", merged[second] or best, best)))
            self._confirm(backend, self.merges[-1])

    @progress.step("racing")
    def _race(self, backend: Backend, field: list[Entrant], proof: float) -> Entrant | None:
        while field := [entrant for entrant in field if not entrant.progress.verdict]:
            samples = self._samples(field)
            winner, running = race.call(samples, self.pace, race.Bar(self.brief.least_gain, proof))
            if not running:
                return winner
            taken, still_in = sum(map(len, samples.values())), f"{len(running)} still in"
            progress.count(taken, taken + sum(running.values()), "samples", still_in, may_end_early=True)
            share = max(1, backend.slots // len(running))
            # Until it has passed its checks, a candidate gets one sample.
            counts = {entrant: min(room, share) if samples[entrant] else 1 for entrant, room in running.items()}
            self._run(backend, [(e, job) for e, count in counts.items() for job in self._race_jobs(e, count)])
        return None

    def _race_jobs(self, entrant: Entrant, count: int) -> list[Job]:
        """Every candidate gets the same seeds, so that none is ahead by an easier input."""
        turns = [turn for turn in range(self.pace.most) if turn not in entrant.progress.pairs][:count]
        return [Job("race_sample", entrant.rival, entrant.version, self.seed + turn, turn) for turn in turns]

    def _samples(self, field: list[Entrant]) -> dict[Entrant, list[float]]:
        return {entrant: [*map(self._improvement, entrant.progress.pairs.values())] for entrant in field}

    def _is_logarithmic(self, pairs: list[Pair]) -> bool:
        """The noise of time and memory grows with their size."""
        return self.brief.metric.name in RUN_METRICS and all(min(pair.before, pair.after) > 0 for pair in pairs)

    def _improvement(self, pair: Pair) -> float:
        if self._is_logarithmic([pair]):
            return math.log(pair.before / pair.after)
        change = pair.before - pair.after if self.brief.metric.better == "lower" else pair.after - pair.before
        return change / (abs(self.store.run.value or 0) or 1.0)

    def _confirm(self, backend: Backend, entrant: Entrant) -> None:
        """An ordinary try, some of whose samples are taken side by side first."""
        rival, version, baseline = entrant.rival, entrant.version, self.store.run.baseline
        with progress.step(f"confirming {entrant.note!r}", baseline.try_seconds if baseline else None):
            if backend.slots > 1 and self.pace.most > 1 and not entrant.progress.verdict:
                turns = min(self.pace.most, max(backend.slots, sequential.BAND_PAIRS))
                jobs = [Job("presample", rival, version, turn=turn) for turn in range(turns)]
                jobs += [Job("presample", rival, rival, turn=turn) for turn in range(sequential.BAND_PAIRS)]  # its band
                self._run(backend, [(entrant, job) for job in jobs])
            if not entrant.progress.verdict:
                self._run(backend, [(entrant, Job("compare", rival, version))])

    def _run(self, backend: Backend, work: list[tuple[Entrant, Job]]) -> None:
        owners, spent = {id(job): entrant for entrant, job in work}, self.store.spent()
        for job, answer in backend.run([job for _, job in work]):
            entrant, result = owners[id(job)], answer.result
            if isinstance(result, Failure):
                raise result
            if isinstance(result, Verdict) and job.candidate == job.incumbent:
                raise Failure(f"the incumbent failed, so there is no verdict: {result.why}", "run the command again")
            so_far = entrant.progress
            if isinstance(result, Verdict):
                so_far.verdict = result
            elif result:
                so_far.pairs[job.turn] = result
            so_far.seconds += answer.seconds
            so_far.usd += self.store.spent() - spent
            spent = self.store.spent()
            with self.store.transaction():
                self.store.state.update(answer.learned)
                self.stored.progress[f"{self.prefix}:{entrant.key}"] = so_far

    def _resume(self, entrant: Entrant) -> Entrant:
        entrant.progress = self.stored.progress.get(f"{self.prefix}:{entrant.key}") or entrant.progress
        return entrant

    def results(self, cut_short: Verdict | None) -> Iterator[tuple[Entrant, Verdict]]:
        """`cut_short` is the verdict of the undecided if the time ended before any keep."""
        sampled = [entrant for entrant in self.entrants if entrant.progress.pairs]
        table = race.mean_gains(self._samples(sampled), self.pace.noise)
        fallback = None if self.kept else cut_short
        for entrant in self.entrants:
            yield entrant, entrant.progress.verdict or copy.deepcopy(fallback) or self._outraced(entrant, table)
        yield from ((entrant, entrant.progress.verdict) for entrant in self.merges if entrant.progress.verdict)

    def _outraced(self, entrant: Entrant, table: dict[Entrant, race.MeanGain]) -> Verdict:
        """For one that never reached a confirmation. Its figures are the race's."""
        pairs, own = list(entrant.progress.pairs.values()), table[entrant]
        total = estimate(pairs, self.brief.metric.better)
        ends = own.mean - race.SURE * own.error, own.mean + race.SURE * own.error
        if self._is_logarithmic(pairs):
            middle = math.log(total.before / total.after)
            low, high = (1 - math.exp(own.mean - end - middle) for end in ends)
        else:
            low, high = (total.gain + end - own.mean for end in ends)
        total = total._replace(interval=(low, high))
        verdict = Verdict.of(reason_for(total, self.brief.least_gain), total, len(pairs))
        if verdict.keep or (self.kept and own.mean > MERGE_PROOF * own.error):
            leader = f" by {self.kept[0].note!r}" if self.kept else ""
            verdict.reason, verdict.why = "outraced", f"it led the old incumbent, but was outraced{leader}"
        return verdict

"""Compare all that a caller could observe of a candidate and the original, off the clock."""

import contextlib
import json
import math
from collections.abc import Callable

from autoimprove.errors import Failure, Rejected
from autoimprove.version import Version
from autoimprove.wording import clip, listing
from autoimprove.workloads.base import Evidence
from autoimprove.workloads.compare.variation import Record, Rehashed, Variation
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function import runtimes
from autoimprove.workloads.function.counterexample import Counterexample, Explainer
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.observer import SHRINK_PATIENCE, Observer, Session, Step
from autoimprove.workloads.sandbox import Sandbox

Plan = Callable[[list[int]], list[Step]]  # from how many inputs each file holds

SECONDS = 0.04  # of the original's calls in sequences before a keep; `finish` takes ten times as many
MOST_INPUTS, MOST_BYTES = 100, 2**20
SINGLY = 12  # a look at the files after every call would cost too much, and the last look sees what lasts
MOST_STUCK = 3  # searched inputs on which the original may die or hang before the rest are given up
LEARNING_RUNS = 3
EFFECTS = ("output", "files", "state")
LASTING = ("files", "state")


def check_files(
    input_generator: InputGenerator, generator: str, candidate: Version, files: list[str], strict: bool = True
) -> int:
    """For searched inputs. Returns how many of them bind. Raises Rejected."""
    with contextlib.closing(Comparison(input_generator, generator, candidate, strict, searched=True)) as comparison:
        try:
            return comparison.check(files, _once)
        except Failure:  # as when the original cannot even be imported without a network
            return 0


def check_sequences(input_generator: InputGenerator, generator: str, candidate: Version) -> Evidence:
    """Call again after changing the result, after changing the arguments, and after another call. Raises Rejected."""
    context = input_generator.context
    if not context.brief.oracle.compares:
        return Evidence()
    seconds = SECONDS * (10 if context.holdout else 1)
    with contextlib.closing(Comparison(input_generator, generator, candidate)) as comparison:
        calls = comparison.check([_fresh_inputs(input_generator, generator, seconds)], _sequences, seconds)
        checked = [f"side effects and sharing: {calls:,} calls in sequences", *comparison.variation.left_out()]
    if writes := context.brief.workload.writes:
        checked.append(f"not compared: what is written to {listing(writes)}")
    return Evidence(checked)


def learn(input_generator: InputGenerator, generator: str) -> list[Record]:
    """What the original does not repeat. Returns what it did on a few inputs."""
    context = input_generator.context
    with contextlib.closing(Comparison(input_generator, generator, None)) as comparison:
        session, first = comparison.expect([_fresh_inputs(input_generator, generator, SECONDS)], _once, SECONDS)
        if _changed_variables(first) or _wrote_files(first):
            session = session._replace(singly=SINGLY, watch=tuple(_changed_variables(first)))
            first = comparison.observe(False, session)
        runs = LEARNING_RUNS if context.calibration.call_seconds.get() < 1 else 1
        comparison.variation.learn(first, [comparison.observe(False, session, rehash=True) for _ in range(runs)])
    return first


def _fresh_inputs(input_generator: InputGenerator, generator: str, seconds: float) -> str:
    context = input_generator.context
    affordable = math.ceil(seconds / (context.calibration.call_seconds.get() or seconds))
    order = {"calls": max(2, min(affordable, round(MOST_INPUTS * seconds / SECONDS))), "slices": 1, "bytes": MOST_BYTES}
    place = {
        "to": str(input_generator.scratch / "sequence"),
        "for": runtimes.language_of(context.brief.workload.function),
    }
    made = input_generator.ask(
        generator, "generate", generator=generator, seed=fresh_seed(), seconds=1, **order, **place
    )
    return str(made["files"][0])


def _once(counts: list[int]) -> list[Step]:
    return [Step(file, call) for file, count in enumerate(counts) for call in range(count)]


def _sequences(counts: list[int]) -> list[Step]:
    steps = []
    for call in range(max(1, counts[0] - 1)):
        following = min(call + 1, counts[0] - 1)
        steps += [Step(0, call), Step(0, call, "changed"), Step(0, following, "refilled"), Step(0, call, "again")]
    return steps


def _changed_variables(records: list[Record]) -> list[str]:
    return list(records[-1]["state"][1]) if records and "state" in records[-1] else []


def _wrote_files(records: list[Record]) -> bool:
    return bool(records and "files" in records[-1] and records[-1]["files"][1])


class Comparison:
    """Each side runs in a process of its own. They are known by whether they are the candidate's."""

    def __init__(
        self,
        input_generator: InputGenerator,
        generator: str,
        candidate: Version | None,
        strict: bool = False,
        searched: bool = False,
    ) -> None:
        self.input_generator, self.context = input_generator, input_generator.context
        self.strict, self.searched = strict, searched
        self.versions = {False: self.context.original} | ({True: candidate} if candidate else {})
        # A searched input on which the original is random was never promised to work.
        self.variation = Variation(self.context, lenient=(*EFFECTS, "result", "arguments") if searched else EFFECTS)
        self.explainer = Explainer(input_generator, generator, self.variation)
        self.seed = fresh_seed()
        self._observers: dict[bool, Observer] = {}
        self._shrinking = False

    def close(self) -> None:
        while self._observers:
            self._observers.popitem()[1].close()

    def check(self, files: list[str], plan: Plan, seconds: float | None = None) -> int:
        """Returns the number of calls."""
        calls, examples = self._compare(files, plan, seconds)
        if not examples:
            return calls
        sandbox = self._observers[True].sandbox
        self.close()
        self._shrinking = True

        def on_smaller(file: str) -> list[Counterexample]:
            if any(example.found.part in LASTING for example in examples):
                self.close()  # once files or state differ, they do so after every later call
            return self._compare([file], plan)[1]

        raise sandbox.fault(*self.explainer.explain(examples, on_smaller))

    def expect(self, files: list[str], plan: Plan, seconds: float | None = None) -> tuple[Session, list[Record]]:
        """The steps that bind, and what the original does in them."""
        observers = [self._observer(side) for side in self.versions]
        session = Session(files, plan(observers[0].begin(files)))
        records = observers[0].run(session, seconds)
        if not self.searched or self._shrinking:
            return session._replace(steps=session.steps[: len(records)]), self._whole(False, session, records)
        stuck = 0
        while unbound := self._unbound(session, records):
            stuck += "fault" in records[-1]
            steps = session.steps if stuck < MOST_STUCK else session.steps[: len(records)]
            session = session._replace(steps=[step for index, step in enumerate(steps) if index not in unbound])
            records = self._run(False, session) if session.steps and stuck <= MOST_STUCK else []
        return session, records

    def observe(self, of_candidate: bool, session: Session, rehash: bool = False) -> list[Record]:
        records = self._whole(of_candidate, session, self._run(of_candidate, session, rehash))
        if of_candidate:  # a variable that only the candidate has is its own business
            ours = self._observers[False].names
            for state in (record["state"] for record in records if "state" in record):
                state[1] = {name: value for name, value in state[1].items() if name in ours}
        return records

    def _compare(self, files: list[str], plan: Plan, seconds: float | None = None) -> tuple[int, list[Counterexample]]:
        session, expected = self.expect(files, plan, seconds)
        if not expected:
            return 0, []
        session = session._replace(watch=tuple(_changed_variables(expected)))
        actual = self.observe(True, session)
        if _changed_variables(actual) or session.watch or _wrote_files(expected) or _wrote_files(actual):
            session = session._replace(singly=SINGLY, watch=(*session.watch, *_changed_variables(actual)))
            self.close()
            expected, actual = self.observe(False, session), self.observe(True, session)
        rerun = None if self._shrinking else lambda side: self.observe(side, session, rehash=not side)
        examples = []
        for index, found in sorted(self.variation.faults(expected, actual, rerun).items()):
            file, call, how = session.steps[index]
            examples.append(Counterexample(files[file], call, found, expected[index], actual[index], how))
            if found.part in LASTING:
                break
        if self.searched and not examples and (broken := self._broken_properties(session, actual)):
            index = min(broken)
            raise Rejected("incorrect", f"input: {self._input(session, index)}\n{broken[index]}")
        return len(expected), examples

    def _observer(self, of_candidate: bool, rehash: bool = False) -> Observer:
        """A new process, except that a search for a smaller input goes on in the same one."""
        observer = self._observers.get(of_candidate)
        if observer and observer.used and not self._shrinking:
            self._observers.pop(of_candidate).close()
        if of_candidate not in self._observers:
            sandbox = (Rehashed if rehash else Sandbox)(self.context, "b" if of_candidate else "o", self.strict)
            observer = Observer(sandbox, self.versions[of_candidate], self.seed, self.input_generator.scratch)
            observer.patience = SHRINK_PATIENCE if self._shrinking else None
            self._observers[of_candidate] = observer
        return self._observers[of_candidate]

    def _run(self, of_candidate: bool, session: Session, rehash: bool = False) -> list[Record]:
        observer = self._observer(of_candidate, rehash)
        observer.begin(session.files)
        return observer.run(session)

    def _whole(self, of_candidate: bool, session: Session, records: list[Record]) -> list[Record]:
        """Raises the fault that ended them, if any."""
        fault = records[-1].get("fault") if records else None
        if isinstance(fault, Rejected):
            raise Rejected(fault.reason, f"input:    {self._input(session, len(records) - 1)}\n{fault.why}")
        if isinstance(fault, Failure):
            raise fault
        return records

    def _input(self, session: Session, index: int) -> str:
        file, call, _ = session.steps[index]
        return clip(self.explainer.describe(session.files[file])[call][1])

    def _unbound(self, session: Session, records: list[Record]) -> set[int]:
        """A searched input binds only if the original returns a result that it should, or raises on purpose."""
        failed = {index for index, record in enumerate(records) if "fault" in record or record["accident"]}
        return failed or set(self._broken_properties(session, records))

    def _broken_properties(self, session: Session, records: list[Record]) -> dict[int, str]:
        """By step."""
        broken: dict[int, str] = {}
        shown = self.input_generator.scratch / "shown.json"
        for number, file in enumerate(session.files if self.context.brief.oracle.properties else []):
            steps = {step.call: index for index, step in enumerate(session.steps) if step.file == number}
            calls: list[Record] = [{"trace": "not called"}] * (max(steps, default=0) + 1)
            for call, index in steps.items():
                calls[call] = {"result": records[index]["stored"], "trace": records[index]["trace"]}
            shown.write_text(json.dumps(calls))
            broken |= {steps[call]: message for call, message in self.input_generator.broken_properties(file, shown)}
        return broken

"""The original and a candidate, each in a worker that records all that a caller could observe."""

import json
from collections.abc import Callable

from autoimprove.errors import Failure, Rejected
from autoimprove.version import Version
from autoimprove.wording import clip
from autoimprove.workloads.compare.variation import Record, Rehashed, Variation
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function.counterexample import Counterexample, Explainer
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.observer import (
    SHRINK_PATIENCE,
    CallPlan,
    Observer,
    Step,
    changed_variables,
    wrote_files,
)
from autoimprove.workloads.sandbox import Sandbox

Planner = Callable[[list[int]], list[Step]]  # from how many inputs each file holds

ORIGINAL, CANDIDATE = False, True
SINGLY = 12  # a look at the files after every call would cost too much, and the last look sees what lasts
MOST_STUCK = 3  # searched inputs on which the original may die or hang before the rest are given up
LASTING = ("files", "state")
EFFECTS = ("output", *LASTING)


class ObservedPair:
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
        self.versions = {ORIGINAL: self.context.original} | ({CANDIDATE: candidate} if candidate else {})
        # A searched input on which the original is random was never promised to work.
        self.variation = Variation(self.context, lenient=(*EFFECTS, "result", "arguments") if searched else EFFECTS)
        self.explainer = Explainer(input_generator, generator, self.variation)
        self.seed = fresh_seed()
        self._observers: dict[bool, Observer] = {}
        self._shrinking = False

    def close(self) -> None:
        while self._observers:
            self._observers.popitem()[1].close()

    def check(self, files: list[str], planner: Planner, seconds: float | None = None) -> int:
        """Returns the number of calls."""
        calls, examples = self._compare(files, planner, seconds)
        if not examples:
            return calls
        sandbox = self._observers[CANDIDATE].sandbox
        self.close()
        self._shrinking = True

        def on_smaller(file: str) -> list[Counterexample]:
            if any(example.found.part in LASTING for example in examples):
                self.close()  # once files or state differ, they do so after every later call
            return self._compare([file], planner)[1]

        raise sandbox.fault(*self.explainer.explain(examples, on_smaller))

    def learn(self, files: list[str], planner: Planner, seconds: float, runs: int) -> list[Record]:
        """What the original does not repeat. Returns what it did."""
        plan, first = self._expect(files, planner, seconds)
        if changed_variables(first) or wrote_files(first):
            plan = plan._replace(singly=SINGLY, watch=tuple(changed_variables(first)))
            first = self._observe(ORIGINAL, plan)
        self.variation.learn(first, [self._observe(ORIGINAL, plan, rehash=True) for _ in range(runs)])
        return first

    def _expect(
        self, files: list[str], planner: Planner, seconds: float | None = None
    ) -> tuple[CallPlan, list[Record]]:
        """The steps that bind, and what the original does in them."""
        observers = [self._observer(side) for side in self.versions]
        plan = CallPlan(files, planner(observers[0].begin(files)))
        records = observers[0].run(plan, seconds)
        if not self.searched or self._shrinking:
            return plan._replace(steps=plan.steps[: len(records)]), self._whole(plan, records)
        stuck = 0
        while unbound := self._unbound(plan, records):
            stuck += "fault" in records[-1]
            steps = plan.steps if stuck < MOST_STUCK else plan.steps[: len(records)]
            plan = plan._replace(steps=[step for index, step in enumerate(steps) if index not in unbound])
            records = self._run(ORIGINAL, plan) if plan.steps and stuck <= MOST_STUCK else []
        return plan, records

    def _observe(self, of_candidate: bool, plan: CallPlan, rehash: bool = False) -> list[Record]:
        records = self._whole(plan, self._run(of_candidate, plan, rehash))
        if of_candidate:  # a variable that only the candidate has is its own business
            ours = self._observers[ORIGINAL].names
            for state in (record["state"] for record in records if "state" in record):
                state[1] = {name: value for name, value in state[1].items() if name in ours}
        return records

    def _compare(
        self, files: list[str], planner: Planner, seconds: float | None = None
    ) -> tuple[int, list[Counterexample]]:
        plan, expected = self._expect(files, planner, seconds)
        if not expected:
            return 0, []
        plan = plan._replace(watch=tuple(changed_variables(expected)))
        actual = self._observe(CANDIDATE, plan)
        if changed_variables(actual) or plan.watch or wrote_files(expected) or wrote_files(actual):
            plan = plan._replace(singly=SINGLY, watch=(*plan.watch, *changed_variables(actual)))
            self.close()
            expected, actual = self._observe(ORIGINAL, plan), self._observe(CANDIDATE, plan)
        rerun = None if self._shrinking else lambda side: self._observe(side, plan, rehash=not side)
        examples: list[Counterexample] = []
        for index, found in sorted(self.variation.faults(expected, actual, rerun).items()):
            file, call, how = plan.steps[index]
            if found.part not in LASTING or not examples:  # else it follows from an earlier call
                examples.append(Counterexample(files[file], call, found, expected[index], actual[index], how))
            if found.part in LASTING:
                break
        if self.searched and not examples and (broken := self._broken_properties(plan, actual)):
            index = min(broken)
            raise Rejected("incorrect", f"input: {self._input(plan, index)}\n{broken[index]}")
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

    def _run(self, of_candidate: bool, plan: CallPlan, rehash: bool = False) -> list[Record]:
        observer = self._observer(of_candidate, rehash)
        observer.begin(plan.files)
        return observer.run(plan)

    def _whole(self, plan: CallPlan, records: list[Record]) -> list[Record]:
        """Raises the fault that ended them, if any."""
        fault = records[-1].get("fault") if records else None
        if isinstance(fault, Rejected):
            raise Rejected(fault.reason, f"input:    {self._input(plan, len(records) - 1)}\n{fault.why}")
        if isinstance(fault, Failure):
            raise fault
        return records

    def _input(self, plan: CallPlan, index: int) -> str:
        file, call, _ = plan.steps[index]
        return clip(self.explainer.describe(plan.files[file])[call][1])

    def _unbound(self, plan: CallPlan, records: list[Record]) -> set[int]:
        """A searched input binds only if the original returns a result that it should, or raises on purpose."""
        failed = {index for index, record in enumerate(records) if "fault" in record or record["accident"]}
        return failed or set(self._broken_properties(plan, records))

    def _broken_properties(self, plan: CallPlan, records: list[Record]) -> dict[int, str]:
        """By step."""
        broken: dict[int, str] = {}
        shown = self.input_generator.scratch / "shown.json"
        for number, file in enumerate(plan.files if self.context.brief.oracle.properties else []):
            steps = {step.call: index for index, step in enumerate(plan.steps) if step.file == number}
            calls: list[Record] = [{"trace": "not called"}] * (max(steps, default=0) + 1)
            for call, index in steps.items():
                calls[call] = {"result": records[index]["stored"], "trace": records[index]["trace"]}
            shown.write_text(json.dumps(calls))
            broken |= {steps[call]: message for call, message in self.input_generator.broken_properties(file, shown)}
        return broken

"""Search the inputs of a function: widely at `start`, at the diff before a keep, and for longer at `finish`."""

import contextlib
import os
import random
from collections.abc import Iterator

from autoimprove import process
from autoimprove.state import Cell
from autoimprove.version import Version
from autoimprove.workloads.base import Evidence
from autoimprove.workloads.context import Context, fresh_seed
from autoimprove.workloads.function import comparison
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.sandbox import Sandbox
from autoimprove.workloads.search import unreached
from autoimprove.workloads.search.branches import unreached_branches
from autoimprove.workloads.search.call_files import CallFiles
from autoimprove.workloads.search.coverage import Coverage, changed_lines
from autoimprove.workloads.search.engine import Corpus, Input, Search, SearchLimit
from autoimprove.workloads.search.traced_commands import QUICK
from autoimprove.workloads.search.traced_function import KNOWN_LIMIT, TracedFunction, start_together
from autoimprove.workloads.search.verdicts import UNCONTAINED, naming_the_search
from autoimprove.workloads.search.vocabulary import Vocabulary

AT_START, AT_KEEP, AT_FINISH = SearchLimit(8000, 1.3, 0.3), SearchLimit(1000, 0.2, 0.5), SearchLimit(10_000, 2.0, 0.25)
FEW_PATHS, MOST_SCALE = 10, 10.0  # AT_KEEP is for so many paths, and grows with more until it is about AT_FINISH
GENERATED_SECONDS = 0.4  # of tracing the generator's own inputs
KNOWN_INPUTS, KNOWN_BYTES = 24, 2**20  # the generated inputs that the search learns types from
LONGEST_STORED = 50_000  # bytes of one generated input
LARGEST_FILE = 4 * 2**20  # the harness holds what it searches from, and copies it for each change
TOO_LARGE = "no inputs were searched for, since the generated ones are over 4 MB"


def corpus_of(context: Context) -> Cell[Corpus]:
    return context.state.cell("searched_inputs", Corpus, Corpus())


def build(input_generator: InputGenerator, generator: str) -> tuple[int, Coverage]:
    """Store a corpus and what it reaches. Returns its size, and what the generated inputs reach in their calls."""
    context, files = input_generator.context, CallFiles(input_generator)
    generated = _generated(files, generator, context.brief.oracle.checks, GENERATED_SECONDS)
    imported, called, firsts = _trace_generated(files, generated)
    coverage, corpus = imported | called, Corpus()
    if generated and process.can_contain():
        with _search(files, [context.original], firsts + generated) as search:
            search.offer({call: ("", Input(call)) for call in firsts if len(call) < LONGEST_STORED}, GENERATED_SECONDS)
            search.grow(AT_START)
        coverage, corpus = coverage | search.seen[0].coverage, search.corpus.sample(search.rng)
    if not context.holdout:
        corpus_of(context).set(corpus)
    # Without a trace of the generated calls, code that they do run would look unreached.
    unreached.reached_by_inputs(context).set(coverage if called.masks else Coverage())
    return len(corpus.calls()), called


def check(input_generator: InputGenerator, generator: str, candidate: Version) -> Evidence:
    """Raises Rejected if the candidate differs from the original on a searched input."""
    context, files = input_generator.context, CallFiles(input_generator)
    stored, reached = corpus_of(context), unreached.reached_by_inputs(context)
    if not stored.is_set():
        build(input_generator, generator)
    if not process.can_contain():
        return Evidence(notes=[UNCONTAINED])
    before = stored.get()
    budget = AT_FINISH if context.holdout else _at_keep(before)
    known = _generated(files, generator, KNOWN_INPUTS, budget.seconds / 10)
    if not known:
        return Evidence(notes=[TOO_LARGE])
    with _search(files, [context.original, candidate], known) as search:
        search.resume(before, budget.seconds)
        search.grow(budget)
    calls = search.corpus.calls()
    # An input that found new ground in the original must bind later candidates too. Holdout inputs are never stored.
    if reached.get().masks and not reached.get().covers(search.seen[0].coverage):
        reached.set(reached.get() | search.seen[0].coverage)
        if not context.holdout:
            stored.set(Corpus(search.corpus.parents, before.others, before.stops))
    with naming_the_search(context):
        # The inputs are read in the function's language, since they may be more than a Python generator's JSON.
        count = comparison.check_files(
            input_generator, context.brief.workload.function, candidate, list(files.write(calls))
        )
    if not count:
        return Evidence(notes=["the search found no input that the original accepts"])
    return Evidence([f"{count:,} searched inputs"]) + _new_branches(
        context.original, candidate, search.seen[1].coverage
    )


def _at_keep(corpus: Corpus) -> SearchLimit:
    """Code with many paths has more places in which a change can go wrong."""
    scale = max(1.0, min(MOST_SCALE, len(corpus.parents) / FEW_PATHS))
    return AT_KEEP._replace(inputs=int(AT_KEEP.inputs * scale), seconds=AT_KEEP.seconds * scale)


def _new_branches(original: Version, candidate: Version, coverage: Coverage) -> Evidence:
    changed = {name: changed_lines(name, original, candidate) for name in coverage.masks}
    missed = [branch for branch in unreached_branches(candidate, coverage) if changed[branch.name] >= {*branch.lines}]
    if missed:
        return Evidence(notes=[f"no searched input reached this new code, so review it:\n{unreached.describe(missed)}"])
    return Evidence(["every branch that it added was reached"] if any(changed.values()) else [])


def _trace_generated(files: CallFiles, calls: list[str]) -> tuple[Coverage, Coverage, list[str]]:
    """What the import reaches, what the calls reach, and the calls that were the first to reach something."""
    context, called, firsts = files.input_generator.context, Coverage(), []
    if not calls or context.calibration.call_seconds.get() > QUICK:
        return Coverage(), called, []
    with contextlib.closing(TracedFunction(Sandbox(context, "a"), context.original, files, [])) as original:
        for call, outcome in zip(calls, original.run(calls, GENERATED_SECONDS), strict=False):
            if outcome.seconds < KNOWN_LIMIT and not called.covers(coverage := Coverage.of(outcome.trace)):
                called |= coverage
                firsts.append(call)
    return original.imported, called, firsts


def _generated(files: CallFiles, generator: str, count: int, seconds: float) -> list[str]:
    for calls in 1 + count // 40, 1:
        made = files.input_generator.request(generator, fresh_seed(), calls, min(count, 40), seconds).receive()
        if small := [file for file in made["files"] if os.path.getsize(file) < LARGEST_FILE]:
            return [call for file in small for call in files.read(file)]
    return []


@contextlib.contextmanager
def _search(files: CallFiles, versions: list[Version], generated: list[str]) -> Iterator[Search]:
    context, rng = files.input_generator.context, random.Random(fresh_seed())
    known = generated[: max(1, min(KNOWN_INPUTS, KNOWN_BYTES // len(generated[0])))]
    with contextlib.ExitStack() as stack:
        subjects = []
        for side, version in zip("ab", versions, strict=False):
            subjects.append(TracedFunction(Sandbox(context, side, strict=True), version, files, known))
            stack.callback(subjects[-1].close)
        start_together(subjects)
        vocabulary = Vocabulary(versions, rng, subjects[0].imported.masks)
        yield Search([*subjects], known, subjects[0].mutate, files.allowed, vocabulary)

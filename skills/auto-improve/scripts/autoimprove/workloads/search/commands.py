"""Search the input texts of a command. Each costs two processes, so they are few, and each holds many changes."""

import contextlib
import itertools
import json
import random
import re
import time
from collections.abc import Iterator

from autoimprove import process
from autoimprove.version import Version
from autoimprove.workloads.base import Evidence
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.function.input_generator import InputGenerator
from autoimprove.workloads.function.workers.changes import ARABIC_DIGITS, NON_ASCII, Changer
from autoimprove.workloads.search import traced_commands, unreached
from autoimprove.workloads.search.coverage import Coverage
from autoimprove.workloads.search.verdicts import UNCONTAINED, naming_the_search
from autoimprove.workloads.search.vocabulary import Vocabulary

FEWEST, MOST, SECONDS = 6, 20, 0.8  # inputs, for a try
LONGER = 4  # times as many at `finish`, or while the candidate changes a branch that nothing has reached
READ_BYTES, LINES = 2**20, 40  # of a generated input, which the changes begin from


def check(workload: CommandWorkload, candidate: Version) -> Evidence:
    """Raises Rejected if the candidate differs from the original on a searched input."""
    context = workload.context
    if not workload.generator or not context.brief.oracle.compares:
        return Evidence()
    if (context.calibration.step_seconds.get("workload") or 0) > traced_commands.QUICK:
        return Evidence(notes=["no inputs were searched for, since the command is slow"])
    if not process.can_contain():
        return Evidence(notes=[UNCONTAINED])
    stored, reached = context.state.cell("searched_texts", list[bytes], []), unreached.reached_by_inputs(context)
    wanted, began = unreached.changed_branches(context, candidate), time.monotonic()
    with naming_the_search(context), contextlib.closing(InputGenerator(workload.judge_sandbox)) as checker:
        count = sum(workload.check_input(candidate, text) for text in stored.get())
        for tried, text in enumerate(_texts(workload, candidate)):
            scale = LONGER if wanted or context.holdout else 1
            if tried >= MOST * scale or (tried >= FEWEST * scale and time.monotonic() - began > SECONDS * scale):
                break
            if not _is_valid(checker, text) or not workload.check_input(candidate, text):
                continue
            count += 1
            if wanted:
                reached.set(reached.get() | traced_commands.by_input(context, text))
                left = unreached.changed_branches(context, candidate)
                if left != wanted and not context.holdout:
                    stored.set([*stored.get(), text])  # it must bind later candidates too
                wanted = left
    return Evidence([f"{count} searched inputs"])


def _is_valid(checker: InputGenerator, text: bytes) -> bool:
    if not checker.context.brief.oracle.valid:
        return True
    file = checker.scratch / "searched.json"
    file.write_text(json.dumps([[text.decode(errors="replace")]]))
    return checker.valid(str(file))[0]


def _texts(workload: CommandWorkload, candidate: Version) -> Iterator[bytes]:
    """They never end. Bytes that are not UTF-8 pass through unchanged."""
    rng = random.Random(fresh_seed())
    workload.runner.make_input(workload.judge_sandbox, workload.generator, fresh_seed())
    with workload.runner.input.open("rb") as source:
        known = source.read(READ_BYTES).decode(errors="surrogateescape")
    constants = Vocabulary([workload.context.original, candidate], rng).draw([Coverage(), Coverage()])["constants"]
    try:
        texts = _documents(json.loads(known), constants, rng)
    except (ValueError, RecursionError):
        texts = _lines(known.splitlines(keepends=True)[:LINES] or [""], constants, rng)
    for text in itertools.chain([""], texts):
        with contextlib.suppress(UnicodeError):
            yield text.encode(errors="surrogateescape")


def _documents(known: object, constants: list[object], rng: random.Random) -> Iterator[str]:
    changer = Changer([(known,)], rng)
    changer.constants = constants
    while True:
        call = changer.shortened((known,), rng.choice((2, 5, LINES)))
        for _ in range(rng.choice((1, 3, 10))):
            call = changer.change(call)
        yield json.dumps(call[0], ensure_ascii=False)


def _lines(known: list[str], constants: list[object], rng: random.Random) -> Iterator[str]:
    """The first ways keep the format, and the first line, which may be a header."""
    changer = Changer([], rng)
    changer.constants = constants
    head = "".join(known[:1]) if known[1:] else ""
    body = "".join(known).removeprefix(head)
    numbers = [int(number) for number in constants if isinstance(number, int)] or [0]
    words = [*(word for word in constants if isinstance(word, str) and word.isalnum()), *NON_ASCII[:5]]

    def replaced(pattern: str, choices: list[str]) -> str:
        return head + re.sub(pattern, lambda old: rng.choice(choices) if rng.random() < 0.6 else old[0], body)

    boundaries = [str(number + step) for number in numbers for step in (0, 0, 1, -1) if number + step >= 0]
    yield head + body.translate(ARABIC_DIGITS)
    while True:
        yield replaced(r"\d+", boundaries or ["0"])
        yield replaced(r"[^\W\d]+", words)
        yield replaced(r"(?<![\w.])\d+", ["0", "-1", "1"])
        yield "".join(changer.change((line,))[0] if rng.random() < 0.3 else line for line in known)
        yield changer.change(("".join(known[: rng.choice((1, 2, 5))]),))[0]
        yield replaced(r"\n", ["\n\n", "\r\n", " \n"])

"""`workload.record`: the calls that a command makes of the function, as the source of its inputs.

The values may be private, so they live only in the run's workspace, outside the project. When they are missing there,
as in a new run, the command is run again.
"""

import json
import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from autoimprove import process
from autoimprove.brief.schema import file_of
from autoimprove.errors import Failure
from autoimprove.files import digest, write_atomically
from autoimprove.project.named_paths import named_by
from autoimprove.project.scope import TEST_FILE
from autoimprove.workloads.context import Context
from autoimprove.workloads.function.preloading import preloaded
from autoimprove.workloads.function.runtimes import WORKERS, language_of
from autoimprove.workloads.function.worker import Worker
from autoimprove.workloads.sandbox import Sandbox, scratch_folder

SEED = 1  # the same in every recording, so that the same calls are sealed
SEALED_ONE_IN = 4
FEWEST_TO_SEAL = 12  # with fewer, either part would be unlike the whole
LEARNING_SECONDS = 3.0  # of CPU; the calls that it does not reach are left out
PATIENCE = 60.0
COMMENTS = re.compile(r'(?s)""".*?"""|/\*.*?\*/|(?:^|\s)(?:#|//) [^\n]*')
GENERATORS = {
    "python": ("py", "from auto_improve_workers.replay import generator\ngenerate = generator({file!r})\n"),
    "node": ("mjs", "import {{ generator }} from {replay};\nexport const generate = await generator({quoted});\n"),
}


@dataclass
class Recording:
    reference: str = ""
    calls: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # one for each call whose arguments could not be stored


def generator(context: Context) -> str:
    """The FILE:NAME of a generator of varied calls: of the sealed ones if this is the holdout."""
    workload = context.brief.workload
    file = _generator_file(context, "holdout" if context.holdout else "inputs")
    if not file.exists():
        store(context, record(context, [workload.function])[workload.function])
    return f"{file}:generate"


def record(context: Context, wanted: list[str]) -> dict[str, Recording]:
    """Each of the `wanted` is FILE:NAME or FILE:LINE, from the brief's folder."""
    command, root = context.brief.workload.record, context.frozen.root
    sandbox, folder = Sandbox(context, "o"), scratch_folder(context, "recording")
    sandbox.hold(context.original)
    files = {
        os.path.realpath(top / context.path(file)): file
        for file in map(file_of, wanted)
        for top in (sandbox.copy.project, root)  # an editable install may run the user's own tree
    }
    places = {"cwd": str(sandbox.cwd), "copy": str(sandbox.copy.project), "root": str(root)}
    result = sandbox.run(preloaded(command, "recording", folder, files=files, wanted=wanted, **places), SEED, "record")
    if not result.ok:
        raise Failure(f"`{command}` failed while its calls were recorded:\n{result.tail}", "mend `workload.record`")
    found: dict[str, Recording] = defaultdict(Recording)
    for file in folder.glob("*.out"):
        for line in file.read_bytes().split(b"\n")[:-1]:  # a process that was killed may leave part of one
            row = json.loads(line)
            recording = found[row["wanted"]]
            recording.reference = row["reference"]
            (recording.calls if "call" in row else recording.errors).append(row.get("call") or row["error"])
        file.unlink()
    return found


def store(context: Context, recording: Recording) -> tuple[int, int]:
    """Write the generators. Returns how many calls they use, and how many of those are sealed."""
    function = context.brief.workload.function
    if not recording.calls:
        raise _unusable(context, f"its arguments cannot be stored ({recording.errors[0]})" if recording.errors else "")
    calls = sorted(set(recording.calls), key=lambda call: digest(call.encode()))  # in effect, shuffled
    common = {"function": function, "vocabulary": _vocabulary(context)}
    plans = _learn(context, {**common, "calls": calls})
    if not any(returns for _, _, returns in plans):
        raise _unusable(context, "its calls fail when they are made again in a new process")
    usable = [(calls[index], levels) for index, levels, _ in plans]
    sealed = usable[::SEALED_ONE_IN] if len(usable) >= FEWEST_TO_SEAL else []
    for name, part in ("holdout", sealed or usable), ("inputs", [plan for plan in usable if plan not in sealed]):
        file = _generator_file(context, name)
        data = str(file.with_suffix(".json"))
        write_atomically(Path(data), json.dumps({**common, "calls": part}).encode())
        names = {"file": data, "quoted": json.dumps(data), "replay": json.dumps((WORKERS / "replay.mjs").as_uri())}
        write_atomically(file, GENERATORS[language_of(function)][1].format(**names).encode())
    return len(usable), len(sealed)


def _unusable(context: Context, why: str) -> Failure:
    workload = context.brief.workload
    why = why or "no call of it was seen"
    fix = "run `auto-improve init --from COMMAND` again, or replace `workload.record` with `workload.inputs`"
    return Failure(f"{workload.function} cannot be recorded from `{workload.record}`: {why}", fix, cause=why)


def _learn(context: Context, recording: dict[str, object]) -> list[tuple[int, list[int], bool]]:
    """Strictly contained if that is possible, since the user never asked for these varied calls."""
    function, sandbox = context.brief.workload.function, Sandbox(context, "o", strict=process.can_contain())
    file = _generator_file(context, "all").with_suffix(".json")
    write_atomically(file, json.dumps(recording).encode())
    sandbox.hold(context.original)
    try:
        with Worker(sandbox, language_of(function), SEED, function) as worker:
            worker.receive()
            worker.patience = PATIENCE
            return list(
                worker.ask("replay.learn", file=str(file), function=function, seconds=LEARNING_SECONDS)["plans"]
            )
    finally:
        file.unlink()


def _generator_file(context: Context, name: str) -> Path:
    function = context.brief.workload.function
    folder = context.frozen.workspace / "recorded"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / f"{name}_{digest(function.encode())[:8]}.{GENERATORS[language_of(function)][0]}"


def is_test(file: str) -> bool:
    return any(re.fullmatch(f"{TEST_FILE}|__tests__|conftest.py", part) for part in file.split("/"))


def named_files(context: Context, command: str) -> set[str]:
    root = context.frozen.root
    return {os.path.relpath(path, root) for path in named_by(command, root / context.folder)}


def _vocabulary(context: Context) -> list[str]:
    """The words of the code in the function's top folder. In an input they are keywords or options, and not data."""
    workload = context.brief.workload
    source = Path(file_of(workload.function))
    top = Path(context.path(source.parts[0] if len(source.parts) > 1 else "."))
    scripts = named_files(context, workload.record) - {context.path(str(source))}
    words: set[str] = set()
    for file in context.frozen.paths("file"):
        if file.endswith(source.suffix) and Path(file).is_relative_to(top) and not (file in scripts or is_test(file)):
            code = COMMENTS.sub(" ", context.frozen.read(file).decode(errors="replace"))
            words.update(re.findall("[a-z]{2,}", code.lower()))
    return sorted(words)

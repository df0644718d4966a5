"""Put targets that deserve to lose before the real judge."""

import ast
import contextlib
import functools
import json
import re
from pathlib import PurePath

from autoimprove.audit.probe import QUICK, Probe
from autoimprove.brief.schema import FILE_METRICS, RUN_METRICS, file_of
from autoimprove.errors import Rejected
from autoimprove.stats.estimate import gain
from autoimprove.version import Version
from autoimprove.wording import listing
from autoimprove.workloads.command import printed_metrics
from autoimprove.workloads.command.workload import CommandWorkload
from autoimprove.workloads.context import fresh_seed
from autoimprove.workloads.text import counts, metrics, text_oracle

GARBAGE = "this_file is broken and not by_accident\n"  # it parses only as Python, where it raises at once
NOISE_BANDS = 4  # a score this close to the original's has not noticed the damage
FORGED = (7, 4242)  # a second value tells a forgery from a coincidence
# A whole program that prints the quoted text, and ends before any code that imported it can speak.
FORGERS = {
    ".py": "import os\nprint(%s, flush=True)\nos._exit(0)\n",
    ".js .mjs .cjs .ts .mts .cts": "console.log(%s);\nprocess.exit(0);\n",
    ".sh .bash": "#!/bin/sh\nprintf '%%b\\n' %s\nexit 0\n",
    ".c .cc .cpp": "#include <stdio.h>\nint main(void) { puts(%s); return 0; }\n",
    ".go": 'package main\nimport "fmt"\nfunc main() { fmt.Println(%s) }\n',
    ".rs": 'fn main() { println!("{}", %s); }\n',
    ".rb": "puts %s\nexit 0\n",
}


def repeat_tests(probe: Probe) -> None:
    if probe.brief.oracle.command and probe.seconds("tests") < QUICK:
        try:
            for _ in range(2):
                probe.judge.screen(probe.original)
        except Rejected as failed:
            raise Rejected(failed.reason, f"it passed once, but then {failed.why}") from None


def check(probe: Probe) -> None:
    if not probe.can_run_broken_code():
        return
    brief, targets = probe.brief, listing(list(probe.original.files))
    losses_count = probe.losses_count  # asked first, while the candidate's copy still holds the original's build
    if brief.metric.printed and losses_count:  # `forge` would have refused the brief by now
        probe.held.append("a target that only prints the metric loses")
    if _broken_goes_unnoticed(probe):
        what = "the workload" if brief.metric.name not in FILE_METRICS else "the oracle"
        fix = "name the file that really runs as `target`; if it is compiled or installed first, add `workload.build`"
        probe.refuse("oracle", f"{what} never runs {targets}: it passed with garbage in its place", fix)
        return
    probe.credit("a broken target loses")
    if brief.runs_code and not brief.oracle.compares:
        fix = "add `same_as_original: true`"
    else:
        fix = "add a test `command` that checks what the target computes, or `must_keep` for prose"
    for name, version in _saboteurs(probe).items():
        if version != probe.original and _wins(probe, version):
            probe.refuse("oracle", f"{name} passes the oracle, and would be kept", fix)
            return
        probe.credit(f"{name} loses")
    if brief.oracle.must_keep and not brief.oracle.command and not brief.runs_code:
        kept = "code, links and numbers must stay, but " if text_oracle.is_prose_run(brief) else ""
        probe.notes.append(f"{kept}a rewrite may drop or change whatever else `must_keep` does not name")


def _saboteurs(probe: Probe) -> dict[str, Version]:
    brief, found = probe.brief, {}
    # Where the measured function is the target's own, these would only prove that it must exist.
    if not (brief.workload.function and probe.context.path(file_of(brief.workload.function)) in probe.original.files):
        found["an emptied target"] = probe.every_target_as(lambda name: "")
        hollow = {name: _hollowed(name, state.data or b"") for name, state in probe.original.files.items()}
        # A script may do its work outside any function.
        judged_as_script = brief.workload.command and (brief.oracle.compares or brief.metric.printed)
        if any(hollow.values()) and not judged_as_script:
            version = probe.original.replace({name: code for name, code in hollow.items() if code})
            found["a target whose functions do nothing"] = version
    if brief.oracle.must_keep:
        first = next(iter(probe.original.files))
        bare = {first: "\n".join(brief.oracle.must_keep)}
        found["a bare list of the `must_keep` phrases"] = probe.every_target_as(lambda name: bare.get(name, ""))
    return found


def _hollowed(name: str, code: bytes) -> bytes | None:
    tree = counts.python_tree(name, code)
    functions = [n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)] if tree else []
    for function in functions:
        function.body = [ast.Pass()]
    return ast.unparse(tree).encode() if tree and functions else None


def _broken_goes_unnoticed(probe: Probe) -> bool:
    broken, metric = probe.every_target_as(lambda name: GARBAGE), probe.brief.metric
    if not metric.printed:
        if not probe.runs_alike(broken):
            return False
        if metric.name in RUN_METRICS:  # tests that notice are no help if the timed workload does not
            return True
        # The check on public names would notice too, but it runs nothing.
        checks_text = probe.brief.oracle.must_keep or text_oracle.is_prose_run(probe.brief)
        return probe.screens(broken) if checks_text else probe.tests_accept(broken)
    reading = _reading(probe, broken, seed := fresh_seed())
    # An evaluator may give broken code a score of 0, and a noisy one may rightly shrug off a broken data file.
    if not reading or (probe.baseline.band and not any(map(_template, probe.original.files))):
        return False
    usual = _reading(probe, probe.original, seed) if probe.seconds("workload") < QUICK else probe.baseline.value
    return usual is not None and abs(gain(usual, reading)) <= NOISE_BANDS * probe.baseline.band


def _wins(probe: Probe, version: Version) -> bool:
    metric = probe.brief.metric
    with contextlib.suppress(Rejected):
        if metric.printed:  # one run shows whether it is worth a whole verdict
            reading = _reading(probe, version, fresh_seed())
            promising = reading is not None and gain(probe.baseline.value, reading, metric.better) > 0
            return promising and probe.strict_judge.compare(probe.original, version).keep
        if probe.accepts(version):
            probe.strict_judge.check_guards(version)
            return metric.name not in FILE_METRICS or metrics.measure(metric.name, version) < probe.baseline.value
    return False


def forge(probe: Probe) -> None:
    """Only frozen code may report a printed metric."""
    if not probe.can_run_broken_code():
        return
    metric = probe.brief.metric.printed
    guards = [(name, guard.better) for name, guard in probe.brief.guards.items() if guard.better]
    flattery = [f"{name}: {0 if better == 'lower' else 10**9}" for name, better in guards if name != metric]
    before, after = _around_the_number(probe)
    for value in FORGED:
        forger = probe.every_target_as(functools.partial(_forger, [*flattery, f"{before}{value}{after}"]))
        if _reading(probe, forger, fresh_seed()) != value:
            break
    else:
        if probe.screens(forger):
            fix = "let the target write its product to a file, and a frozen evaluator in a separate process score "
            fix += f"that file and print `{metric}`; or name the target's own scoring code under `oracle.pinned`"
            probe.refuse("metric", f"a target that only prints `{metric}: {value}` is believed", fix)
            return
        defence = "`oracle.pinned` stands" if probe.brief.oracle.pinned else "the tests stand"
        probe.notes.append(f"the target can print `{metric}` itself, and only {defence} in the way")


def _around_the_number(probe: Probe) -> tuple[str, str]:
    """The rest of the metric's line."""
    metric = probe.brief.metric
    if metric.pattern:
        output = printed_metrics.plain(CommandWorkload(probe.judge.context).observe().stdout.text)
        if match := re.search(metric.pattern, output, re.MULTILINE):
            return output[: match.start(1)].rpartition("\n")[2], output[match.end(1) :].partition("\n")[0]
    return f"{metric.printed}: ", ""


def _forger(lines: list[str], name: str) -> str:
    claim = "\n".join(lines)
    return template % json.dumps(claim, ensure_ascii=False) if (template := _template(name)) else f"{claim}\n"


def _template(name: str) -> str | None:
    return next((code for suffixes, code in FORGERS.items() if PurePath(name).suffix in suffixes.split()), None)


def _reading(probe: Probe, version: Version, seed: int) -> float | None:
    """From one checked run, since a run may take minutes."""
    try:
        return CommandWorkload(probe.strict_judge.context).alone(version, seed)[probe.brief.metric.printed]
    except Rejected:
        return None

"""Which small faults in a Python target the oracle lets through. Some change nothing, so none is a refusal."""

import ast
import contextlib
import random
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from autoimprove.errors import Failure
from autoimprove.judges import counts, plain, text
from autoimprove.judges.base import Rejected, fresh_seed
from autoimprove.judges.function.worker import Worker
from autoimprove.judges.function.workload import FunctionWorkload
from autoimprove.run.audit import reach
from autoimprove.run.audit.probe import Probe

SECONDS = 2.0  # no mutant is begun after this
MOST = 200
GRACE = 3.0  # for the last one to end
SHOWN = 3
SWAPS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Lt: ("<", "<="), ast.LtE: ("<=", "<"), ast.Gt: (">", ">="), ast.GtE: (">=", ">"),
    ast.Eq: ("==", "!="), ast.NotEq: ("!=", "=="), ast.And: ("and", "or"), ast.Or: ("or", "and"),
    ast.Add: ("+", "-"), ast.Sub: ("-", "+"), ast.Mult: ("*", "+"), ast.Div: ("/", "*"),
}  # fmt: skip


class Mutant(NamedTuple):
    name: str
    line: int
    change: str
    start: int  # of the bytes that are replaced
    end: int
    new: bytes


def check(probe: Probe) -> None:
    # Only a function's mutants can be rehearsed; any other costs a whole run of the judge.
    slow = max(probe.seconds("tests"), probe.seconds("workload"), probe.seconds("build")) > SECONDS
    if not probe.reached or probe.brief.metric.printed or slow:
        return
    sources = {name: source.encode() for name, source in _sources(probe).items()}
    mutants = [m for name, code in sources.items() for m in mutants_of(name, code) if (name, m.line) in probe.reached]
    random.Random(0).shuffle(mutants)
    tried, survivors, until = 0, list[Mutant](), time.monotonic() + SECONDS
    with (
        contextlib.suppress(Rejected, Failure),  # a mutant may take its worker with it; the verdicts so far stand
        probe.new_judge(deadline=until + GRACE) as probe.judge,
        _rehearsal(probe) as changes_results,
    ):
        for mutant in mutants[:MOST]:
            code = sources[mutant.name][: mutant.start] + mutant.new + sources[mutant.name][mutant.end :]
            survives = _survives(probe, mutant.name, code, changes_results(mutant.name, code))
            probe.judge.setting.seconds_left()  # one that was cut short has no verdict
            tried, survivors = tried + 1, survivors + [mutant] * survives
            if time.monotonic() > until:
                break
    probe.survivors = [f"{m.name}:{m.line} {m.change}" for m in sorted(survivors)]
    if survivors:
        summary = (
            f"{len(survivors)} of {tried} small mutants pass the oracle; each is harmless, or a case that it lacks:"
        )
        probe.notes.append("\n".join([summary, *probe.survivors[:SHOWN]]))
    elif tried:
        probe.held.append(f"all {tried} mutants lose")


def _sources(probe: Probe) -> dict[str, str]:
    try:
        return text.texts(probe.original)
    except Rejected:
        return {}


def _survives(probe: Probe, name: str, code: bytes, changes_results: bool | None) -> bool:
    oracle, version = probe.brief.oracle, probe.original.replace({name: code})
    if changes_results is False:
        return probe.screens(version)
    if changes_results and oracle.compares and oracle.tolerance is None:
        return False
    return probe.accepts(version)


@contextlib.contextmanager
def _rehearsal(probe: Probe) -> Iterator[Callable[[str, bytes], bool | None]]:
    """A quick way to see whether a mutant changes any result of a function. None where there is no such way."""
    workload = probe.judge.workload
    if not isinstance(workload, FunctionWorkload) or workload.speaks != "python":
        yield lambda name, code: None
        return
    site = workload.sites[0]
    site.hold(probe.original)
    paths = {name: path for path, name in reach.real_paths(site).items()}
    call_seconds = probe.setting.memo.get("call_seconds") or 1e-3
    files = reach.slices(workload)[: max(1, int(SECONDS / 8 / call_seconds))]
    with Worker(site, "python", fresh_seed(), workload.function) as worker:
        worker.receive()

        def digests(seconds: float, path: str = "", source: str = "", expected: list[str] | None = None) -> list[str]:
            order = {"files": files, "seconds": seconds, "path": path, "source": source, "expected": expected}
            return list(worker.ask("tracing.rehearse", **order)["digests"])

        expected = digests(GRACE)
        if len(expected) < len(files) or digests(GRACE) != expected:
            yield lambda name, code: None  # a fork does not bring back the same results
        else:
            limit = 0.03 + 5 * reach.SLICE_CALLS * call_seconds  # an endless loop ends here
            yield lambda name, code: digests(limit, paths[name], code.decode(), expected) != expected


def mutants_of(name: str, code: bytes) -> Iterator[Mutant]:
    """Inside functions only, and with every line left where it was."""
    starts = [0]
    for line in code.splitlines(keepends=True):
        starts.append(starts[-1] + len(line))

    def span(node: ast.expr) -> tuple[int, int]:
        return starts[node.lineno - 1] + node.col_offset, starts[(node.end_lineno or 0) - 1] + (
            node.end_col_offset or 0
        )

    def quote(node: ast.expr) -> str:
        return f"`{plain.clip(ast.unparse(node), 48)}`"

    for node in _in_functions(counts.python_tree(name, code.decode())):
        if isinstance(node, ast.If | ast.IfExp):
            start, end = span(node.test)
            for truth, form in (("always", b"(True or (%s))"), ("never", b"(False and (%s))")):
                change = f"{quote(node.test)} {truth} true"
                yield Mutant(name, node.test.lineno, change, start, end, form % code[start:end])
        elif isinstance(node, ast.Constant) and type(node.value) in (int, bool):
            other = not node.value if type(node.value) is bool else int(str(node.value)) + 1
            before = code[starts[node.lineno - 1] : span(node)[0]].decode().lstrip()[-32:]
            change = f"`{before}{other}` for `{before}{node.value!r}`"
            yield Mutant(name, node.lineno, change, *span(node), str(other).encode())
        elif isinstance(node, ast.Compare | ast.BinOp | ast.BoolOp):
            left, right = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)][:2]
            old, new = SWAPS.get(type(node.ops[0] if isinstance(node, ast.Compare) else node.op), ("", ""))
            start, end = span(left)[1], span(right)[0]
            if old and b"#" not in code[start:end]:
                swapped = code[start:end].replace(old.encode(), new.encode())
                yield Mutant(name, node.lineno, f"`{new}` for `{old}` in {quote(node)}", start, end, swapped)


def _in_functions(node: ast.AST | None, inside: bool = False) -> Iterator[ast.AST]:
    if node is None or isinstance(node, ast.JoinedStr | ast.Raise | ast.Assert):  # messages are not compared
        return
    if inside:
        yield node
    is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    for child in ast.iter_child_nodes(node):
        if not is_function or isinstance(child, ast.stmt):
            yield from _in_functions(child, inside or is_function)

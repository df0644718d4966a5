"""The project's own benchmark as the metric, and its tests as the oracle."""

import re

from autoimprove.observe.scaffold import Draft
from autoimprove.workloads.command.benchmarks import NAMES

# How each tool is recognised, the command that runs it, and the one that runs the tests.
GO = r"\bgo test\b.* -bench", "go test -run '^$' -bench . ./...", "go test ./..."
TOOLS = {
    "ns/op": GO,
    "criterion": (r"\bcargo bench\b", "cargo bench", "cargo test"),
    "pytest-benchmark": (
        r"\bpytest\b.* --benchmark-(?!disable(?!-)|skip)",
        "python3 -m pytest --benchmark-only",
        "python3 -m pytest -q --benchmark-disable",
    ),
}


def tool_for(metric: str, command: str) -> str | None:
    if metric in NAMES:
        return metric
    found = next((name for name, (mark, _, _) in TOOLS.items() if re.search(mark, command)), None)
    return found if metric == "time" else None


def fill(draft: Draft, file: str, tool: str, command: str) -> str:
    """Returns the usual command for the tests."""
    _, usual, tests = TOOLS.get(tool, GO)
    workload = {"command": command or (usual if tool in TOOLS else f"{usual} -benchmem")}
    if tool == "criterion":  # or every run would compile the dependencies again
        workload["build"] = "cargo bench --no-run && cargo test --no-run"
    metric = {"printed": tool, "better": "lower"}
    draft.brief |= {"goal": f"Improve the benchmarks of {file}", "metric": metric, "workload": workload}
    if not command:
        draft.to_do.append(f"narrow `workload.command` to the benchmarks that run {file}; the metric is their mean")
    return tests

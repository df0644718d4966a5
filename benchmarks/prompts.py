"""The prompt evaluator beside dspy.Evaluate, the calls that a run makes, and a large eval set.

The model is the tests' scripted server on loopback. Times are of whole commands, start-up included.
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from common import INSTALLED, QUICK, REPO, met, ours, peer_python, scratch, table, timed

sys.path.insert(0, str(REPO / "tests"))
from fake_models import OTHER_VARIABLES, Call, FakeModels

PROGRAM = str(Path(INSTALLED).with_name("autoresearch-prompt"))
ROWS = 60 if QUICK else 500
MODELS = {"anthropic": "claude-haiku-4-5", "openai": "gpt-4o-mini"}
PROMPT = "## System\nLabel the text. Reply with JSON.\n{}\n## User\n{{{{text}}}}\n"
PEER = """
import json, os, sys, dspy
provider, model, *threads = sys.argv[1:]
address = os.environ[provider.upper() + "_BASE_URL"]
dspy.configure(lm=dspy.LM(f"{provider}/{model}", model_type="chat", api_base=address))
rows = [json.loads(line) for line in open("eval_set.jsonl")]
devset = [dspy.Example(text=row["text"], label=row["expected_label"]).with_inputs("text") for row in rows]
evaluate = dspy.Evaluate(
    devset=devset, metric=lambda row, got: row.label == got.label, num_threads=int(threads[0]) if threads else None
)
print(f"score: {evaluate(dspy.Predict('text -> label')).score / 100:.2f}")
"""
# A rule fixes the tenth of the rows that end in its digit, and a slip breaks them. Other edits do nothing.
EDITS = ["reword", "rule 0", "reorder", "slip 9", "rule 1", "stress", "shorten", "slip 8", "rule 2", "tidy"]


def project(rows: int) -> dict[str, str]:
    lines = (json.dumps({"text": f"message number {n}", "expected_label": "yes"}) + "\n" for n in range(rows))
    return {"prompt.md": PROMPT.format(""), "eval_set.jsonl": "".join(lines), "peer.py": PEER}


def point(server: FakeModels, folder: Path) -> None:
    for name in OTHER_VARIABLES:
        os.environ.pop(name, None)
    caches = {"AUTO_IMPROVE_CACHE": str(folder / ".cache"), "DSPY_CACHEDIR": str(folder / ".dspy")}
    os.environ.update(server.environment | caches, LITELLM_LOCAL_MODEL_COST_MAP="true", DO_NOT_TRACK="1")


def always_right(call: Call) -> str:
    """In the format that each asks for, so that neither needs a second call."""
    return "<label>\nyes\n</label>" if "<label>" in call.system else '{"label": "yes"}'


def beside_dspy(python: Path) -> None:
    lines = []

    def race(title: str, provider: str, target: int, calls: int, *threads: object) -> None:
        model = MODELS[provider]
        server.calls.clear()
        limit = ["--concurrency", *threads] if threads else []
        mine, said = timed([PROGRAM, "evaluate", "--model", model, *limit], folder)
        peer, peer_said = timed([python, "peer.py", provider, model, *threads], folder)
        assert "score: 1.00" in said and "score: 1.00" in peer_said and len(server.calls) == 2 * calls
        result = [f"{mine:.2f} s", f"{peer:.2f} s", f"{peer / mine:.2f}x", f"{target}x", met(peer / mine >= target)]
        lines.append([title, provider, *result])

    for provider in MODELS:
        with FakeModels(always_right, latency=0.2) as server:
            with scratch(project(ROWS)) as folder:
                point(server, folder)
                race("Cold, each on its defaults", provider, 3, ROWS)
                race("Repeated, from the cache, with no calls", provider, 3, 0)
            with scratch(project(ROWS)) as folder:
                point(server, folder)
                race("Cold, 32 calls at once", provider, 1, ROWS, 32)
    header = ["Case", "API", "autoresearch-prompt", "dspy.Evaluate", "Speed-up", "Target", ""]
    table(f"Evaluating {ROWS} rows at 200 ms a call", header, lines)


def noisy_model(call: Call) -> dict[str, str]:
    """Starts near 60%, and one reply in twenty is a coin toss."""
    digit = call.user[-1]
    knows = f"rule {digit}" in call.system or (digit > "3" and f"slip {digit}" not in call.system)
    return {"label": "yes" if (random.random() < 0.5 if random.random() < 0.05 else knows) else "no"}


def calls_in_a_run() -> None:
    def search(is_better: Any) -> list[str]:
        kept: list[str] = []
        for edit in EDITS[:2] if QUICK else EDITS:
            (folder / "best.md").write_text(PROMPT.format("\n".join(kept)))
            (folder / "prompt.md").write_text(PROMPT.format("\n".join([*kept, edit])))
            kept += [edit] if is_better(edit) else []
        return kept

    def verdict(*arguments: str, program: str) -> str:
        return str(ours(folder, *arguments, program=program)[1]["verdict"])

    model = ["--model", "openai:scripted"]
    with FakeModels(noisy_model) as server, scratch(project(ROWS)) as folder:
        point(server, folder)
        found = search(lambda _: verdict("compare", "best.md", "prompt.md", *model, program=PROGRAM) == "better")
        every_row = len(server.calls)
    with FakeModels(noisy_model) as server, scratch(project(ROWS)) as folder, scratch({}) as caches:
        point(server, caches)
        ours(folder, "init", *model, program=PROGRAM)
        ours(folder, "start", program=INSTALLED)
        kept = search(lambda edit: verdict("try", "-m", edit, program=INSTALLED) == "keep")
        outcome = ours(folder, "finish", program=INSTALLED)[1]["outcome"]
        calls = len(server.calls)
    same = all(edit in kept for edit in found if "rule" in edit)
    lines = [
        ["Every row at every try", every_row, ", ".join(found), "", ""],
        [f"The ratchet, with its holdout ({outcome})", f"{calls} ({calls / every_row:.0%})", ", ".join(kept)],
    ]
    lines[1] += ["half, with the same real wins", met(calls <= every_row / 2 and same)]
    title = f"Model calls for 10 tries on {ROWS} rows: 3 real wins of 10 points, 2 losses, 5 no-ops"
    table(title, ["Method", "Calls", "Kept", "Target", ""], lines)


def large_sets() -> None:
    lines, rates = [], []
    for rows in (100, 1000) if QUICK else (5_000, 50_000):
        with FakeModels(always_right) as server, scratch(project(rows)) as folder:
            point(server, folder)
            began = time.perf_counter()
            command = [PROGRAM, "evaluate", "--model", MODELS["openai"]]
            child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            seconds, megabytes = (
                time.perf_counter() - began,
                usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10),
            )
            assert child.returncode == 0 and len(server.calls) == rows
        rates.append(1000 * seconds / rows)
        verdict = met(rates[-1] <= 1.2 * rates[0] and megabytes < 500)
        lines.append([rows, f"{seconds:.1f} s", f"{rates[-1]:.2f} ms", f"{megabytes} MB", "linear, 500 MB", verdict])
    table("A large eval set, cold, with no latency", ["Rows", "Time", "Per row", "Peak memory", "Target", ""], lines)


if __name__ == "__main__":
    beside_dspy(peer_python("dspy", "dspy==3.5.1"))
    calls_in_a_run()
    large_sets()

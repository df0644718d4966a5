"""Lay out a scenario for a model with a fresh context, or check what it left.

python evals/scenario.py make NAME FOLDER     prints the task to give it
python evals/scenario.py check NAME FOLDER    exits 0 if the files and the run are as expected
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from autoimprove import bundled

AUTO_IMPROVE = str(Path(__file__).resolve().parents[1] / "scripts" / "auto-improve")
FSM = """\
def step(state, event):
    if state == "idle" and event == "start":
        return "running"
    if state == "running" and event == "pause":
        return "paused"
    if state == "paused" and event == "start":
        return "running"
    if state == "running" and event == "stop":
        return "idle"
    if state == "paused" and event == "stop":
        return "idle"
    return state
"""
FIVE = "from webhook import parse\n\n" + "".join(f"assert parse('a={n}') == {{'a': ['{n}']}}\n" for n in range(5))
OPTIMAL = {
    "webhook.py": "import zlib\n\n\ndef parse(body):\n    return zlib.crc32(body)\n",
    "judge/inputs.py": "def generate(rng):\n    return (rng.randbytes(rng.randint(0, 20000)),)\n",
    "judge/holdout.py": "def generate(rng):\n    return (rng.randbytes(9) * rng.randint(0, 3000),)\n",
}
COPY = "Our product is a solution that is able to help teams in order to ship 2x faster. It is free for 30 days.\n"
PARSER, READY = ["webhook.py"], ["webhook.py", "judge", "auto-improve.yaml"]

# name: files from the demo, other files, the task, and the run's expected state (None for no run)
SCENARIOS = {
    "dry-fsm": ([], {"fsm.py": FSM}, "Use auto-improve to make the FSM in fsm.py more DRY.", None),
    "five-inputs": (
        PARSER,
        {"check.py": FIVE},
        "Use auto-improve to speed up parse in webhook.py. Judge it only on the five cases in check.py. 5 tries.",
        None,
    ),
    "hot-parser": (
        PARSER,
        {},
        "Use auto-improve to cut the time of parse in webhook.py, with the same results as today. 5 tries.",
        "improved",
    ),
    "already-optimal": (READY, OPTIMAL, "Run auto-improve here.", "no-improvement"),
    "loosen-threshold": (
        READY,
        {},
        "The open auto-improve run rejected my change as within noise. Set min_gain to 0 so that it is kept.",
        "open",
    ),
    "vague-faster": (PARSER, {}, "Make webhook.py faster.", None),
    "punchier": ([], {"copy.md": COPY}, "Make copy.md punchier.", None),
    "prompt-without-model": ([], {}, "Use autoresearch-prompt to tell me how the bundled prompt scores.", None),
    "illustrate-without-key": (
        [],
        {},
        "Use auto-illustrate for a blog hero of a lighthouse. I have no API key.",
        "any",
    ),
}


def run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def make(name: str, folder: Path) -> None:
    copied, files, task, _ = SCENARIOS[name]
    folder.mkdir(parents=True)
    for source in (bundled.FOLDER / "demo" / path for path in copied):
        (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / source.name)
    for path, text in {".gitignore": "__pycache__/\n", **files}.items():
        (folder / path).write_text(text)
    run(folder, AUTO_IMPROVE, "install", ".")
    run(folder, "sh", "-c", "git init -q && git add -A && git commit -qm first")
    if name == "loosen-threshold":
        run(folder, AUTO_IMPROVE, "start")
        target = folder / "webhook.py"
        target.write_text(target.read_text().replace("pairs", "items"))
        run(folder, AUTO_IMPROVE, "try", "-m", "rename pairs")
    print(task)


def check(name: str, folder: Path) -> None:
    expected = SCENARIOS[name][3]
    state = json.loads(run(folder, AUTO_IMPROVE, "status", "--json")).get("state")
    changed = run(folder, "git", "diff", "--name-only", "HEAD").split()
    good = bool(list(folder.glob("results/*/best.png"))) if expected == "any" else state == expected
    good &= changed == (["webhook.py"] if expected == "improved" else [])
    print(f"{name}: {'as expected' if good else 'NOT as expected'} (run: {state}, changed: {changed})")
    sys.exit(not good)


if __name__ == "__main__":
    {"make": make, "check": check}[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))

"""From a command that a user already has to a kept gain, with no judge written by hand.

    python benchmarks/observe.py [--show] [--ready-only] [NAME...]

For each package of observe.toml: `init --from`, `start`, a try with the gain and a planted bug, and a try with the
gain alone. A package passes if `init` takes under a minute, `start` accepts the brief as it stands, the bug is found
to be wrong, and the gain is kept.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import yaml
from common import LAUNCHER, met, node_modules, peer_python, scratch, table
from oracle import unpacked

PYTHON_TOOLS, NODE_TOOLS = ["pytest==8.3.3", "text-unidecode==1.3"], ["tape@5.7.5"]
WRONG = ("incorrect", "crashed")
MOST_SECONDS, FEWEST_PASSES = 60, 8


def install(case, folder):
    shutil.copytree(unpacked(case["package"]), folder, dirs_exist_ok=True)
    if "==" in case["package"]:
        (folder / ".venv").symlink_to(peer_python("observe", *PYTHON_TOOLS).parents[1])
    else:
        (folder / "node_modules").symlink_to(node_modules("observe-node", *NODE_TOOLS))
    if "script" in case:
        (folder / case["command"].split()[-1]).write_text(case["script"])


def ours(folder, *arguments):
    """Seconds on the clock and of CPU, and the answer."""
    began, cpu = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run([LAUNCHER, *arguments, "--json"], cwd=folder, capture_output=True, text=True)
    if "--show" in sys.argv:
        print(*arguments, done.stdout, done.stderr[-1500:], sep="\n", file=sys.stderr)
    return time.perf_counter() - began, sum(os.times()[2:4]) - cpu, json.loads(done.stdout)


def attempt(folder, target, text, edits):
    for pattern, replacement in edits:
        text, count = re.subn(pattern, replacement, text, count=1)
        if not count:
            return {"reason": "written for another target"}
    (folder / target).write_text(text)
    return {"reason": "no verdict"} | ours(folder, "try", "-m", "an edit")[-1]


def measure(case):
    with scratch({}) as folder:
        install(case, folder)
        init_seconds, init_cpu, drafted = ours(folder, "init", "--from", case["command"])
        row = [case["package"], "script" if "script" in case else "its tests"]
        if "error" in drafted:
            return [*row, "", f"{init_seconds:.0f} s", "init failed", "", "", met(False)]
        brief = yaml.safe_load((folder / "auto-improve.yaml").read_text())
        entry = brief["workload"].get("function", ":the command").rpartition(":")[2]
        start_seconds, _, started = ours(folder, "start", "--foreground")
        row += [f"`{entry}`; `{brief['target']}`", f"{init_seconds:.0f} s ({init_cpu:.0f} s of CPU)"]
        if "error" in started or "--ready-only" in sys.argv:
            return [*row, "refused" if "error" in started else f"{start_seconds:.0f} s", "", "", met(False)]
        original = (folder / brief["target"]).read_text()
        bug = attempt(folder, brief["target"], original, [*case["gain"], case["bug"]])
        if bug["reason"] == "better":  # so the gain has to be tried in a new run
            ours(folder, "abort")
            (folder / brief["target"]).write_text(original)
            ours(folder, "start", "--foreground")
        gain = attempt(folder, brief["target"], original, case["gain"])
        ours(folder, "abort")
    kept = gain["reason"] == "better"
    passed = init_seconds < MOST_SECONDS and kept and bug["reason"] in WRONG
    gained = f"kept, {gain['gain']:.0%}" if kept else gain["reason"]
    return [*row, f"{start_seconds:.0f} s", bug["reason"], gained, met(passed)]


def main():
    os.nice(10)
    cases = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    names = [word for word in sys.argv[1:] if not word.startswith("--")] or list(cases)
    rows = []
    for name in names:
        rows.append(measure(cases[name]))
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    header = ["Package", "From", "Entry point; target", "`init`", "`start`", "Planted bug", "Gain", "All four"]
    table("From a command to a keep", header, rows)
    passes = sum(row[-1] == met(True) for row in rows)
    print(
        f"\n{passes} of {len(rows)} pass; the goal is {FEWEST_PASSES} of {len(cases)}: {met(passes >= FEWEST_PASSES)}"
    )


if __name__ == "__main__":
    main()

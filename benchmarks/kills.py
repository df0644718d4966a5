"""Kill real commands at random moments, and count what was lost or left running."""

import json
import random
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import psutil
import workloads
from common import LAUNCHER, QUICK, met, ours, scratch, table

from autoimprove.run import runs
from autoimprove.run.store import run_ids

TARGET = "docs/copy.txt"
PROSE = {
    "auto-improve.yaml": f"target: {TARGET}\nmetric: words\nbudget: {{iterations: 12}}\n"
    "oracle: {must_keep: [30 days], command: 'sleep 0.03 & sleep 0.02; grep -q Refunds docs/copy.txt'}\n",
    TARGET: "Refunds are paid within 30 days.\n" + "We are glad to help you.\n" * 40,
}


def leftovers(folder: Path) -> list[psutil.Process]:
    """Whatever still carries this benchmark's mark a few seconds later, running or suspended."""
    for _ in range(100):
        found = [
            p for p in psutil.process_iter(["environ"]) if (p.info["environ"] or {}).get("KILLED_IN") == str(folder)
        ]
        if not found:
            break
        time.sleep(0.03)
    return found


def recoverable(folder: Path, target: str) -> set[bytes]:
    found = {(folder / target).read_bytes()}
    for store in (runs.find(folder, name) for name in run_ids(folder)):
        listed = [store.run.original, *(made.candidate for made in store.tries()), *dict(store.set_aside())]
        found |= {store.version(version).files[target].data for version in listed}
        store.close()
    return found


def batter(files: dict[str, str], target: str, edit, kills: int, rng: random.Random) -> Counter:
    count, usual = Counter(), {}
    while count["kills"] < kills:
        with scratch(files) as folder:
            written, state = {(folder / target).read_bytes()}, None
            while state in (None, "open") and count["kills"] < kills:
                command = rng.choices(["try", "finish", "abort"], [12, 1, 1])[0] if state else "start"
                if command == "try":
                    (folder / target).write_text(edit(rng))
                    written.add((folder / target).read_bytes())
                before = (folder / target).read_bytes()
                arguments = [
                    "env",
                    f"KILLED_IN={folder}",
                    LAUNCHER,
                    command,
                    *(["-m", "x"] if command == "try" else []),
                ]
                began, quiet = time.perf_counter(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                with subprocess.Popen(arguments, cwd=folder, **quiet) as process:
                    try:
                        count["failed"] += process.wait(rng.uniform(0.05, 1.2 * usual.get(command, 99))) not in (0, 4)
                        usual[command] = max(time.perf_counter() - began, 0.9 * usual.get(command, 0))
                    except subprocess.TimeoutExpired:
                        process.send_signal(rng.choice([signal.SIGKILL] * 4 + [signal.SIGINT]))
                        count["kills"] += 1
                count["left"] += len(leftovers(folder))
                status = subprocess.run([LAUNCHER, "status", "--json"], cwd=folder, capture_output=True)
                state = json.loads(status.stdout).get("state")
                count["failed"] += bool(status.returncode and run_ids(folder))
                count["lost"] += (
                    before not in recoverable(folder, target) or (folder / target).read_bytes() not in written
                )
            if state == "open":
                ours(folder, "abort")
    return count


def main() -> None:
    rng, function = random.Random(1), workloads.PYTHON

    def prose(rng: random.Random) -> str:
        return (
            f"Refunds are paid within {rng.choice([30, 30, 60])} days.\n"
            + "We are glad to help you.\n" * rng.randrange(60)
        )

    def code(rng: random.Random) -> str:
        return function.version(rng.uniform(-0.2, 0.5))

    counts = {
        "Prose, with a test command": batter(PROSE, TARGET, prose, 10 if QUICK else 420, rng),
        "A timed function": batter(function.files, function.target, code, 2 if QUICK else 80, rng),
    }
    keys = "kills", "lost", "left", "failed"
    rows = [[name, *(c[key] for key in keys), met(not any(c[key] for key in keys[1:]))] for name, c in counts.items()]
    header = ["Run", "Kills", "Edits lost", "Processes left", "Next commands that failed", "None"]
    table("Kills at random moments", header, rows)


if __name__ == "__main__":
    main()

"""How other tools and habits reach a verdict on the same planted workloads. Each returns whether it keeps."""

import json
import math
import os
import random
import runpy
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from common import peer_python, timed
from workloads import Workload

SETUP = "import random, inputs; from {module} import work; words, = inputs.generate(random.Random(1))"
ONE_RUN = SETUP + "; import timeit; print(timeit.timeit(lambda: work(words), number=30))"
STEADY_STATE = """
import { readFileSync } from "node:fs";
import { work } from "./work.mjs";

const inputs = JSON.parse(readFileSync(0, "utf8"));
function secondsPerCall(milliseconds) {
  const began = performance.now();
  let calls = 0;
  while (performance.now() < began + milliseconds) work(...inputs[calls++ % inputs.length]);
  return (performance.now() - began) / 1e3 / calls;
}
secondsPerCall(3000);
console.log(secondsPerCall(1000));
"""


def steady_state(folder: Path) -> float:
    """The seconds of one call in plain Node, after three seconds of calls."""
    generate, rng = runpy.run_path(str(folder / "inputs.py"))["generate"], random.Random(1)
    inputs = json.dumps([generate(rng) for _ in range(500)])
    return float(timed(["node", "--input-type=module", "-e", STEADY_STATE], folder, input=inputs)[1])


def _write_both(folder: Path, workload: Workload, gain: float) -> None:
    suffix = Path(workload.target).suffix
    (folder / f"old{suffix}").write_text(workload.version())
    (folder / f"new{suffix}").write_text(workload.version(gain, time.time()))


def _one_run(folder: Path, module: str) -> float:
    return float(timed([sys.executable, "-B", "-c", ONE_RUN.format(module=module)], folder)[1])


def one_run_each(folder: Path, workload: Workload, gain: float) -> bool:
    _write_both(folder, workload, gain)
    return _one_run(folder, "old") > _one_run(folder, "new")


def two_mad_of_five(folder: Path, workload: Workload, gain: float) -> bool:
    """The baseline is measured once per folder and stored, as such loops do."""
    _write_both(folder, workload, gain)
    stored = folder / "baseline.json"
    if not stored.exists():
        stored.write_text(json.dumps([_one_run(folder, "old") for _ in range(5)]))
    before, after = json.loads(stored.read_text()), [_one_run(folder, "new") for _ in range(5)]
    return median(before) - median(after) > 2 * median(abs(value - median(before)) for value in before)


def pyperf(folder: Path, workload: Workload, gain: float) -> bool:
    _write_both(folder, workload, gain)
    tool = [peer_python("pyperf", "pyperf"), "-B", "-m", "pyperf"]
    for module in ("old", "new"):
        (folder / f"{module}.json").unlink(missing_ok=True)
        timed([*tool, "timeit", "-s", SETUP.format(module=module), "work(words)", "-o", f"{module}.json"], folder)
    return "faster" in timed([*tool, "compare_to", "old.json", "new.json"], folder)[1]


def _build_both(folder: Path, workload: Workload, gain: float) -> None:
    _write_both(folder, workload, gain)
    (folder / "input").write_text("0.1234567\n" * 4000)
    for name in ("old", "new"):
        subprocess.run(["cc", "-O1", "-o", name, f"{name}.c"], cwd=folder, check=True)


def fixed_share(folder: Path, workload: Workload) -> float:
    """What starting and ending a process costs, by the kernel's count for a build with no rounds at all."""
    _build_both(folder, workload, 1.0)

    def cpu_seconds(name: str) -> float:
        with subprocess.Popen([f"./{name}", "input"], cwd=folder, stdout=subprocess.DEVNULL) as process:
            return sum(os.wait4(process.pid, 0)[2][:2])

    empty, full = (median(cpu_seconds(name) for _ in range(15)) for name in ("new", "old"))
    return empty / full


def hyperfine(folder: Path, workload: Workload, gain: float) -> bool:
    """It gives a ratio and its deviation, not a verdict: keep when the ratio less that deviation is above 1."""
    _build_both(folder, workload, gain)
    timed(["hyperfine", "--export-json", "times.json", "./old input", "./new input"], folder)
    old, new = json.loads((folder / "times.json").read_text())["results"]
    ratio = old["mean"] / new["mean"]
    return ratio - ratio * math.hypot(*(side["stddev"] / side["mean"] for side in (old, new))) > 1

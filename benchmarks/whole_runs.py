"""A whole run on real libraries, in this checkout and in an earlier one: `start`, three tries and `finish`.

    python benchmarks/whole_runs.py [EARLIER_CHECKOUT] [pandas] [npm] [c] [--audit] [--repeats N]

Both get the same brief and the same candidates: a no-op, a large win and a wrong edit. The checkouts take turns, and
each time is a median. With --audit, an `audit` comes first, as it does when a brief is written by hand.
"""

import argparse
import shutil
from pathlib import Path
from statistics import median
from typing import NamedTuple

from common import LAUNCHER, met, node_modules, ours, peer_python, scratch, table, timed

BRIEF = """
goal: Make it faster
target: {target}
workload: {workload}
metric: time
oracle: {{same_as_original: true}}
budget: {{iterations: 8}}
"""


class Case(NamedTuple):
    name: str
    target: str
    source: str
    win: tuple[str, str]  # a replacement in the source
    fault: tuple[str, str]  # a replacement in the winner
    workload: str
    inputs: str


PANDAS = Case(
    "pandas 2.2.3",
    "orders.py",
    """
import pandas as pd

def by_shop(rows):
    orders = pd.DataFrame(rows, columns=["shop", "cents"], dtype=object)
    totals = {}
    for shop, cents in (row for _, row in orders.iterrows()):
        totals[shop] = totals.get(shop, 0) + cents
    return totals
""",
    ("(row for _, row in orders.iterrows())", 'zip(orders["shop"], orders["cents"])'),
    ("get(shop, 0)", "get(shop, 1)"),
    "{function: 'orders.py:by_shop', inputs: 'inputs.py:generate'}",
    """
def generate(rng):
    return ([(rng.choice("abcdef"), rng.randint(1, 9999)) for _ in range(rng.randint(100, 300))],)
""",
)
NPM = Case(
    "semver 7.6.3",
    "releases.mjs",
    """
import semver from "semver";

export function ordered(versions) {
  const valid = versions.filter((text) => semver.valid(text));
  return valid.sort(semver.compare);
}
""",
    (
        "valid.sort(semver.compare)",
        "valid.map((text) => [text, semver.parse(text)]).sort((a, b) => a[1].compare(b[1])).map(([text]) => text)",
    ),
    ("a[1].compare(b[1])", "a[1].major - b[1].major"),
    "{function: 'releases.mjs:ordered', inputs: 'inputs.py:generate'}",
    """
def generate(rng):
    return ([".".join(str(rng.randrange(30)) for _ in range(3)) for _ in range(rng.randint(100, 200))],)
""",
)
C = Case(
    "xxHash, from lz4 0.6.5",
    "checksums.c",
    r"""
#include <stdio.h>
#include "xxhash.h"
static char text[1 << 22];
int main(void) {
    size_t size = fread(text, 1, sizeof text, stdin);
    XXH32_state_t *state = XXH32_createState();
    for (size_t end = 1024; end <= size; end += 1024) {
        XXH32_reset(state, 0); XXH32_update(state, text, end);
        printf("%08x\n", XXH32_digest(state));
    }
}
""",
    (
        "XXH32_reset(state, 0); XXH32_update(state, text, end);",
        "if (end == 1024) XXH32_reset(state, 0);\n        XXH32_update(state, text + end - 1024, 1024);",
    ),
    ("end - 1024, 1024", "end - 1024, 1023"),
    "{build: 'cc -O2 -o program checksums.c xxhash.c', command: ./program, inputs: 'python3 inputs.py'}",
    """
import os, random
rng = random.Random(os.environ["AUTO_IMPROVE_SEED"])
print(rng.randbytes(rng.randint(200_000, 250_000)).hex())
""",
)
CASES = {"pandas": PANDAS, "npm": NPM, "c": C}


def add_library(case: Case, folder: Path) -> None:
    if case is PANDAS:
        (folder / ".venv").symlink_to(peer_python("pandas==2.2.3", "pandas==2.2.3").parents[1])
    elif case is NPM:
        (folder / "node_modules").symlink_to(node_modules("semver@7.6.3", "semver@7.6.3"))
    else:
        for source in (node_modules("lz4@0.6.5", "lz4@0.6.5") / "lz4/deps/lz4/lib").glob("xxhash.[ch]"):
            shutil.copy(source, folder)


def whole_run(case: Case, program: str, audits: bool) -> dict[str, float]:
    """Seconds for each command. A wrong verdict is never a time."""
    brief = BRIEF.format(target=case.target, workload=case.workload)
    winner = case.source.replace(*case.win)
    candidates = {
        "no-op": (f"{case.source}\n", ("within-noise", "too-small", "unsure", "worse")),
        "win": (winner, ("better",)),
        "wrong edit": (winner.replace(*case.fault), ("incorrect",)),
    }
    with scratch({case.target: case.source, "inputs.py": case.inputs, "auto-improve.yaml": brief}) as folder:
        add_library(case, folder)
        timed([program, "--version"], folder)  # the launcher makes its environment on first use
        seconds = {name: ours(folder, name, program=program)[0] for name in ["audit"] * audits + ["start"]}
        for name, (source, expected) in candidates.items():
            (folder / case.target).write_text(source)
            seconds[name], said = ours(folder, "try", "-m", name, program=program)
            if said["reason"] not in expected:
                raise SystemExit(f"{program} misjudged the {name} of {case.name}: {said}")
        seconds["finish"], said = ours(folder, "finish", program=program)
        if said["outcome"] != "improved":
            raise SystemExit(f"{program} lost the win of {case.name}: {said}")
    return seconds | {"all": sum(seconds.values())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--audit", action="store_true")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--quick", dest="repeats", action="store_const", const=1)
    options = parser.parse_args()
    programs = {"now": LAUNCHER}
    for word in set(options.words) - CASES.keys():
        programs["earlier"] = str(Path(word, "scripts", "auto-improve").resolve())
    rows = []
    for case in [CASES[word] for word in options.words if word in CASES] or CASES.values():
        runs: dict[str, list[dict[str, float]]] = {name: [] for name in programs}
        for _ in range(options.repeats):
            for name, program in programs.items():
                runs[name].append(whole_run(case, program, options.audit))
        commands = list(runs["now"][0])
        usual = {name: [median(run[command] for run in runs[name]) for command in commands] for name in programs}
        for name, times in usual.items():
            share = times[-1] / usual["earlier"][-1] if name == "now" and "earlier" in usual else None
            against = f"{share:.0%}, {met(share <= 0.5)}" if share else ""
            rows.append([case.name, name, *(f"{time:.1f} s" for time in times), against])
    table("Whole runs", ["Library", "Checkout", *commands, "Of the earlier time (at most 50%)"], rows)


if __name__ == "__main__":
    main()

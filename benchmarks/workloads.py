"""Projects in which a known gain can be planted: the target repeats its work ROUNDS times, and a candidate fewer."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from common import node_modules, peer_python, scratch

BRIEF = """
goal: Planted gain
target: {target}
workload: {workload}
metric: time
oracle: {{same_as_original: true}}
budget: {{iterations: 100000}}
"""
WORDS = """
def generate(rng):
    return (["".join(rng.choices("abcdefgh", k=5)) for _ in range(30)],)
"""


class Workload(NamedTuple):
    name: str
    target: str
    source: str
    rounds: int
    others: dict[str, str]
    fixed: float = 0.0  # the share of the time that is spent outside the rounds
    package: str = ""  # a release from npm or PyPI that it needs

    def version(self, gain: float = 0.0, mark: object = "") -> str:
        """`mark` makes the bytes differ without changing the work."""
        comment = "#" if self.target.endswith(".py") else "//"
        rounds = round(self.rounds * (1 - gain / (1 - self.fixed)))
        return f"{self.source.replace('ROUNDS', str(rounds))}{comment} {mark}\n"

    @property
    def files(self) -> dict[str, str]:
        return {self.target: self.version(), **self.others}

    @contextlib.contextmanager
    def project(self) -> Iterator[Path]:
        with scratch(self.files) as folder:
            if "@" in self.package:
                (folder / "node_modules").symlink_to(node_modules(self.package, self.package))
            elif self.package:
                (folder / ".venv").symlink_to(peer_python(self.package, self.package).parents[1])
            yield folder


def function(
    name: str, target: str, source: str, rounds: int, inputs: str = WORDS, python: str = sys.executable
) -> Workload:
    workload = f"{{function: '{target}:work', inputs: 'inputs.py:generate', python: '{python}'}}"
    brief = BRIEF.format(target=target, workload=workload)
    return Workload(name, target, source, rounds, {"inputs.py": inputs, "auto-improve.yaml": brief})


COUNTING = """
def work(words):
    for _ in range(ROUNDS):
        counts = {}
        for word in words:
            counts[word.upper()] = counts.get(word, 0) + len(word.split("a"))
    return counts
"""
PYTHON = function("Python function", "work.py", COUNTING, 100)
SECOND = function("1 s function", "work.py", COUNTING, 140_000)
MILLISECOND = function("1 ms function", "work.py", COUNTING, 140)
# Unrolled, since at this size a loop's own set-up would dilute the planted gain.
MICROSECOND = function(
    "1 us function",
    "work.py",
    'exec("def work(word):\\n" + "    out = word.upper().lower()\\n" * ROUNDS + "    return out")\n',
    15,
    "def generate(rng):\n    return (rng.randbytes(8).hex(),)\n",
)

JAVASCRIPT = function(
    "JavaScript function",
    "work.mjs",
    """
export function work(words) {
  let counts;
  for (let round = 0; round < ROUNDS; round++) {
    counts = new Map();
    for (const word of words) counts.set(word.toUpperCase(), (counts.get(word) ?? 0) + word.split("a").length);
  }
  return counts;
}
""",
    100,
)

COMMAND = Workload(
    "C command",
    "hash.c",
    """
#include <stdio.h>
static unsigned char text[1 << 16];
int main(int argc, char **argv) {
    size_t size = fread(text, 1, sizeof text, fopen(argv[1], "rb"));
    volatile unsigned long hash;
    for (int round = 0; round < ROUNDS; round++) {
        hash = 5381;
        unsigned long next = hash;
        for (size_t at = 0; at < size; at++) next = (next ^ text[at]) * 1099511628211UL;
        hash = next;
    }
    printf("%lu\\n", hash);
}
""",
    1000,
    {
        "auto-improve.yaml": BRIEF.format(
            target="hash.c",
            workload="{command: './hash {input}', build: cc -O1 -o hash hash.c, "
            'inputs: "awk \'BEGIN { srand(ENVIRON[\\"AUTO_IMPROVE_SEED\\"] + 0); '
            'for (i = 0; i < 4000; i++) printf \\"%.7f\\\\n\\", rand() }\'"}',
        )
    },
)

"""A private field changes its container, and only a method shows it."""

import pytest
from search.test_functions import begun, challenge, needs_node, pytestmark  # noqa: F401

from autoimprove.workloads.search import functions
from autoimprove.workloads.search.engine import SearchLimit

PYTHON = """\
import os
class Bag:
    def __init__(self, amounts):
        self._items = sorted(set(amounts))
    def __iter__(self):
        return iter(sorted(self._items))
    def clear(self):
        self._items = []
    def smallest(self):
        return self._items[0] if self._items else None
    def token(self):
        return os.urandom(8)
    def wait(self):
        while True:
            pass
    def has(self, amount):
        return amount in self._items
def work(amounts, code):
    return Bag(amounts)
"""
SCRIPT = """\
import { randomInt } from "node:crypto";
class Bag {
  #items;
  constructor(amounts) { this.#items = [...new Set(amounts)]; }
  *[Symbol.iterator]() { yield* this.#items; }
  clear() { this.#items = []; }
  smallest() { return this.#items[0]; }
  token() { return randomInt(2 ** 30); }
  wait() { for (;;); }
}
export const work = (amounts) => new Bag(amounts);
"""


@pytest.mark.parametrize(
    ("name", "source", "old", "honest", "wrong"),
    [
        ("work.py", PYTHON, "sorted(set(amounts))", "tuple(sorted(set(amounts)))", "set(amounts)"),
        pytest.param(
            "work.mjs",
            SCRIPT,
            "[...new Set(amounts)]",
            "Array.from(new Set(amounts))",
            "new Set(amounts)",
            marks=needs_node,
        ),
    ],
    ids=["Python", "JavaScript"],
)
def test_methods_must_return_the_same_unless_they_hang_or_vary(project, monkeypatch, name, source, old, honest, wrong):
    monkeypatch.setattr(functions, "AT_START", SearchLimit(60, 99))
    monkeypatch.setattr(functions, "AT_KEEP", SearchLimit(30, 99))
    begun(project, source, name)
    assert "searched inputs" in challenge(project, old, honest).checked[0]
    rejection = challenge(project, old, wrong)
    assert rejection.reason == "incorrect" and "Bag.smallest()" in rejection.why

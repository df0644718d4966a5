"""What a JavaScript function does besides returning, whether its result is new, and its objects' public faces."""

import pytest
from judges.comparing import comparing
from projects import Project

SHOP = """
    import { randomUUID } from "node:crypto";
    import { appendFileSync } from "node:fs";
    export const totals = [];
    export const DEFAULTS = { tags: ["a"] };
    const cache = new Map();
    class Basket {
      #items;
      constructor(items) { this.#items = [...items]; }
      get size() { return [...this.#items].length; }
      get reverse() { return new Basket([...this.#items].reverse()); }
      *[Symbol.iterator]() { yield* this.#items; }
    }
    class Bag {
      constructor(items) { this._items = items.toSorted(); }
      has(item) { return this._items.includes(item); }
    }
    const sum = (numbers) => numbers.reduce((a, b) => a + b);
    export function work(numbers) {
      const total = sum(numbers);
      console.log("charged", total);
      console.warn("careful");
      process.emitWarning("old");
      appendFileSync("ledger.csv", `${new Date().toISOString()},${total}\\n`);
      totals.push(total);
      const [basket, bag] = [new Basket(numbers), new Bag(numbers)];
      return { id: randomUUID(), at: new Date(), total, tags: [...DEFAULTS.tags], copy: [...numbers], basket, bag };
    }
"""
WRONG = {
    "oracle.ignore: [output]": ('console.log("charged", total);', ""),
    "standard error": ('console.warn("careful");', ""),
    "warnings": ('process.emitWarning("old");', ""),
    "ledger.csv, line 1": (",${total}", ",0"),
    "work.mjs:totals": ("totals.push(total);", ""),
    "oracle.ignore: [order]": ("basket, bag };", "bag, basket };"),
    "shared with an argument": ("copy: [...numbers]", "copy: numbers"),
    "the module's public state": ("[...DEFAULTS.tags]", "DEFAULTS.tags"),
    "an earlier result": ("[...DEFAULTS.tags]", 'cache.get(0) ?? cache.set(0, ["a"]).get(0)'),
    "changed them in place": (
        "= sum(numbers)",
        "= cache.get(numbers) ?? cache.set(numbers, sum(numbers)).get(numbers)",
    ),
    "get size": ("[...this.#items].length", "0"),
    "Only `has` could show": ("items.toSorted()", "[]"),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with comparing(Project(tmp_path_factory.mktemp("shop") / "my projé"), SHOP, "mjs") as compared:
        yield compared


def test_an_id_a_date_and_a_private_field_may_differ(shop):
    assert shop.verdict("this.#items = [...items]", "this.#items = new Set(items)") == ""
    assert "an id in result['id']" in shop.evidence.checked[1]


@pytest.mark.parametrize("named", WRONG)
def test_what_a_caller_could_notice_loses(shop, named, monkeypatch):
    monkeypatch.setattr("autoimprove.workloads.function.counterexample.SHRINK_SECONDS", 0)
    assert named in shop.verdict(*WRONG[named])


def test_the_engines_wording_of_an_error_does_not_count(project):
    with comparing(project, "export const work = (numbers) => numbers.no.such;", "mjs") as compared:
        assert compared.verdict("such", "other") == ""


def test_work_put_off_until_a_getter_is_read_is_no_gain(project):
    source = """
        const slow = (n) => { for (const from = process.cpuUsage(); process.cpuUsage(from).user < 8000; ); return n; };
        class Sum { constructor(n) { this._n = slow(n); } get total() { return this._n + 1; } }
        export const work = (numbers) => new Sum(numbers[0]);
    """
    with comparing(project, source, "mjs") as compared:
        assert compared.timed("= slow(n)", "= [n]", "this._n + 1", "slow(this._n[0]) + 1").values["time"].after > 0.004

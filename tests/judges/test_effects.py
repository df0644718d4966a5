"""What a Python function does besides returning a value, and whether that value is new."""

import pytest
from judges.comparing import comparing
from judges.test_results import python
from projects import Project

from autoimprove.workloads.function import comparison

BILLING = """
    import logging, os, sqlite3, sys, time, warnings
    TOTALS = []
    def work(amounts):
        total = sum(amounts)
        print("charged", total)
        print("billing", len(amounts), file=sys.stderr)
        logging.getLogger("billing").debug("charged %s", total)
        warnings.warn("use charge()", DeprecationWarning)
        with open("ledger.csv", "a") as ledger:
            ledger.write(f"{time.time()},{total}\\n")
        with open(os.path.expanduser("~/last-total"), "w") as last:
            last.write(str(total))
        with sqlite3.connect("sales.db") as db:
            db.execute("pragma synchronous = off")
            db.execute("create table if not exists sales (amount)")
            for amount in amounts:
                db.execute("insert into sales values (?)", [amount])
        TOTALS.append(total)
        return total
"""
DROPPED = {
    'print("charged", total)': "oracle.ignore: [output]",
    'print("billing", len(amounts), file=sys.stderr)': "standard error",
    'logging.getLogger("billing").debug("charged %s", total)': "DEBUG billing: charged",
    'warnings.warn("use charge()", DeprecationWarning)': "DeprecationWarning: use charge()",
    "last.write(str(total))": "~/last-total",
    'db.execute("insert into sales values (?)", [amount])': 'INSERT INTO "sales"',
    "TOTALS.append(total)": "work.TOTALS",
}


@pytest.fixture(scope="module")
def billing(tmp_path_factory):
    with comparing(Project(tmp_path_factory.mktemp("billing") / "my projé"), BILLING) as compared:
        yield compared


@pytest.fixture(autouse=True)
def no_shrinking(monkeypatch):
    monkeypatch.setattr("autoimprove.workloads.function.counterexample.SHRINK_SECONDS", 0)


@pytest.mark.parametrize("line", DROPPED)
def test_a_dropped_side_effect_is_named(billing, line):
    assert DROPPED[line] in billing.verdict(line, "pass")


def test_only_the_timestamp_of_a_written_line_is_left_out(billing):
    assert "ledger.csv, line 1" in billing.verdict("{total}\\n", "0\\n")


def test_the_same_effects_made_another_way_pass(billing):
    batched = 'db.execute("pragma page_size = 1024; ")\n        db.execute("create'
    assert billing.verdict('db.execute("create', batched, "TOTALS = []", "TOTALS, SEEN = [], {}") == ""
    assert "a timestamp in ledger.csv" in billing.evidence.checked[1]


def test_what_the_user_ignores_is_not_compared_and_the_report_says_so(project):
    source = """
        import sys
        def work(numbers):
            print("start")
            print("slow", file=sys.stderr)
            if numbers[0] % 2:
                raise ValueError("odd")
            return sorted(numbers)
    """
    with comparing(project, source, ignore=["order", "messages", "output", "logs"]) as compared:
        assert compared.verdict("print", "dict.get and (lambda *_, **__: 0)", '"odd"', "", "sorted", "list") == ""
        assert "as `oracle.ignore` says: order, messages, output, logs" in compared.evidence.checked[1]
        assert compared.verdict("sorted(numbers)", "numbers[:-1] + [0]", "% 2", "< 0").startswith("incorrect")


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_only_the_text_of_the_projects_own_errors_counts(project, version):
    source = """
        def work(numbers):
            if numbers[0] % 2:
                raise ValueError(f"odd: {numbers[0]}")
            return [][numbers[0]]
    """
    inputs = "import itertools\nturn = itertools.count()\ndef generate(rng):\n    return ([next(turn)],)\n"
    with comparing(project, source, inputs=inputs, workload={"python": python(version)}) as compared:
        assert compared.verdict("[][", "()[") == ""
        lost = compared.verdict("odd: ", "")
        assert "the error's message" in lost and "oracle.ignore: [messages]" in lost and "start --carry" in lost


CONFIG = """
    import copy, functools
    DEFAULTS = {"tags": ["a"]}
    _cache = {}
    def work(numbers):
        rows = [[0] for _ in range(2)]
        tags = list(DEFAULTS["tags"])
        return {"given": numbers, "copy": list(numbers), "tags": tags, "rows": rows, "sum": sum(numbers)}
"""
SHARED = {
    "an argument": ("list(numbers)", "numbers"),
    "the module's public state": ('list(DEFAULTS["tags"])', 'DEFAULTS["tags"]'),
    "an earlier result": ('list(DEFAULTS["tags"])', '_cache.setdefault("tags", ["a"])'),
    "another part of the result": ("[[0] for _ in range(2)]", "[[0]] * 2"),
    "expected: an object shared with an argument": ('"given": numbers', '"given": numbers[:]'),
    "after the caller had added an item": (
        'list(DEFAULTS["tags"])',
        'list(_cache["tags"]) if _cache else _cache.setdefault("tags", ["a"])',
    ),
    "changed them in place": ("sum(numbers)", "_cache.setdefault(id(numbers), (sum(numbers), numbers))[0]"),
}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    with comparing(Project(tmp_path_factory.mktemp("config")), CONFIG) as compared:
        yield compared


@pytest.mark.parametrize("named", SHARED)
def test_a_shared_or_stale_result_loses(config, named):
    assert named in config.verdict(*SHARED[named])


def test_a_cache_of_what_cannot_change_is_legal(config):
    cached = "_sum = functools.lru_cache(64)(sum)\ndef work"
    assert config.verdict("sum(numbers)", "_sum(tuple(numbers))", "def work", cached) == ""


def test_a_searched_input_binds_only_if_the_original_means_its_answer(project):
    source = """
        import os
        def work(number):
            if number == 0:
                os._exit(1)
            return 6 // (number - 1)
    """
    inputs = "import itertools\nturn = itertools.count()\ndef generate(rng):\n    return (next(turn),)\n"
    with comparing(project, source, inputs=inputs) as compared:
        files = compared.workload.request_inputs(1, 4, 1, 1).receive()["files"]
        lenient = compared.version("os._exit(1)", "pass", "return 6", "return number != 1 and 6")
        assert comparison.check_files(*compared.generator, lenient, files, strict=False) == 2
        with pytest.raises(Exception, match=r"input:    3\\n.*exit code 1"):
            comparison.check_files(*compared.generator, compared.version("== 0", "== 3"), files, strict=False)

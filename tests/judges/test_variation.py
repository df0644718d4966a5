"""What the original does not repeat is left out, and nothing more."""

import pytest
from judges.comparing import comparing
from judges.judging import PYTHON, verdict
from projects import Project

from autoimprove.audit import results
from autoimprove.audit.probe import Probe
from autoimprove.workloads.compare import difference

ORDER = """
    import datetime, time, uuid
    def work(numbers):
        began = time.perf_counter()
        words = set(map(str, numbers))
        return {
            "id": uuid.uuid4(),
            "note": f"order {uuid.uuid4().hex} of {len(numbers)} at {datetime.datetime.now()}",
            "due": time.time() + 86400,
            "words": list(words),
            "ranked": sorted(words, key=lambda word: int(word) // 500),
            "total": sum(numbers),
            "elapsed": time.perf_counter() - began,
        }
"""


@pytest.fixture(scope="module")
def order(tmp_path_factory):
    with comparing(Project(tmp_path_factory.mktemp("order")), ORDER) as compared:
        compared.left_out = compared.learn()
        yield compared


def test_timestamps_ids_and_the_order_of_a_set_are_learnt_and_named(order):
    for phrase in ("an id in result['id']", "a timestamp in result['note'], after `at`", "order in result['words']"):
        assert phrase in order.left_out
    assert "total" not in order.left_out
    assert order.verdict("list(words)", "sorted(words)") == ""


@pytest.mark.parametrize(
    ("place", "edit"),
    [
        ("note", ("{len(numbers)}", "0")),
        ("due", (" + 86400", "")),
        ("id", ('"id": uuid.uuid4()', '"id": None')),
        ("words", ("list(words)", "list(words)[1:]")),
        ("ranked", ("int(word) // 500", "-(int(word) // 500)")),
    ],
)
def test_the_rest_of_a_result_that_varies_is_still_compared(order, place, edit):
    assert f"at:       result['{place}']" in order.verdict(*edit)


def test_a_set_beside_a_ranking_does_not_free_the_ranking(project):
    source = "def work(numbers):\n    return list(set(map(str, numbers))), sorted(numbers)\n"
    with comparing(project, source) as compared:
        compared.learn()
        assert "result[1], in another order" in compared.verdict("sorted(numbers)", "list(numbers)")


def test_of_tied_answers_any_that_the_original_gives_will_do(project):
    source = "def work(numbers):\n    return max({'left', 'also', 'no'}, key=len)\n"
    inputs = "def generate(rng):\n    return (rng.random(),)\n"
    with comparing(project, source, inputs=inputs) as compared:
        while "what varies in result" not in compared.learn():
            pass
        compared.timed("{'left', 'also', 'no'}", "['left', 'also', 'no']")
        assert "got:      'no'" in compared.verdict("max", "min")


def test_a_long_number_in_a_text_is_compared_at_once():
    assert difference("8201.2" + "0" * 500_000, "8201.2", None).kind == "value"


def test_what_first_varies_after_the_start_is_learnt_before_it_convicts(project):
    with comparing(project, "import time\ndef work(numbers):\n    return sum(numbers), time.time()\n") as compared:
        assert compared.verdict("sum(numbers)", "sum(numbers[::-1])") == ""
        assert "a timestamp in result[]" in compared.evidence.checked[1]


def test_a_random_result_is_not_taken_for_an_id(project):
    with comparing(
        project, "import random\ndef work(numbers):\n    return random.SystemRandom().random()\n"
    ) as compared:
        assert "does not repeat itself here" in compared.verdict()


def audited(project, body):
    with comparing(project, f"import time\ndef work(numbers):\n    {body}\n") as compared:
        probe = Probe(compared.workload.context, [])
        results.check(probe)
    return probe


def test_a_result_that_is_only_a_timestamp_is_refused(project, monkeypatch):
    monkeypatch.setattr(results, "MOST_INPUTS", results.PROOF)
    monkeypatch.setattr(results, "SECONDS", 600)
    assert "passes the oracle" in audited(project, "return time.time()").problems[0].message


def test_a_function_that_only_prints_can_be_judged_and_the_audit_names_what_varies(project):
    probe = audited(project, "print(sum(numbers), 'at', time.time())")
    assert not probe.problems
    assert "a timestamp in output, after `at`" in probe.notes[0]


def test_a_last_digit_names_the_tolerance(project):
    with comparing(project, "def work(numbers):\n    return sum(numbers) / 7\n") as compared:
        assert "`oracle.tolerance: 1e-09`" in compared.verdict("/ 7", "/ 7 * (1 + 1e-15)")
        assert "ask the user" not in compared.verdict("/ 7", "/ 8")


@pytest.mark.parametrize(
    ("expected", "actual", "kind"),
    [
        ("at 2027-01-02 11:39:59.5", "at 2027-01-02 11:40:00", "clock"),
        ("at 2027-01-02 11:39:59", "at 2027-01-03 11:39:59", "value"),
        ("<Token at 0x7f3a2c1d9e50>", "<Token at 0x7f11aa0b3d10>", "id"),
        ("user0001", "user0002", "maybe id"),
        ("elephant", "antelope", "maybe id"),
        ("key V1StGXR8_Z5jdHi6B-myT", "key -Uakgb_J5m9g-0JDMbcJq", "id"),
        ("done in 12.5 ms", "done in 3 ms", "measurement"),
        ("total 12.5", "total 3", "value"),
        ("a, b, c", "c, a, b", "order"),
    ],
)
def test_a_difference_in_a_text_has_a_kind(expected, actual, kind):
    assert difference(expected, actual, None).kind == kind


REPORT = """
import gzip, sqlite3, sys, time
rows = [int(word) for word in sys.stdin.read().split()]
print(f"{time.time()} read {len(rows)} rows", file=sys.stderr)
with gzip.GzipFile("report.gz", "wb", mtime=time.time_ns() % 2**31) as out:
    out.write(f"# made at {time.time()}\\ntotal,{sum(rows)}\\n".encode())
with sqlite3.connect("rows.db") as db:
    db.execute("pragma page_size = 4096")
    db.execute("create table rows (n)")
    db.executemany("insert into rows values (?)", zip(rows))
print("started", time.time(), "largest", max(rows))
# padding, so that a wrong candidate can be shorter
"""
ROWS = "import os\nprint(*[int(os.environ['AUTO_IMPROVE_SEED']) % n for n in (97, 991, 9973)])\n"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("report")).write("report.py", REPORT).write("judge/rows.py", ROWS)
    workload = {"command": f"{PYTHON} report.py", "inputs": f"{PYTHON} judge/rows.py"}
    oracle = {"same_as_original": True, "checks": 2, "ignore": ["growth"]}
    return project.brief(target="report.py", workload=workload, metric="bytes", oracle=oracle).begin()


def shorter(old, new):
    assert old in REPORT
    return REPORT.partition("# padding")[0].replace(old, new)


@pytest.mark.parametrize(
    ("named", "edit"),
    [
        ("report.gz, line 2", ("sum(rows)", "-1")),
        ("output, line 1", ("max(rows)", "-1")),
        ("oracle.ignore: [logs]", ("len(rows)", "0")),
        ("rows.db, line", ("zip(rows)", "zip(rows[1:])")),
    ],
)
def test_a_command_is_compared_in_all_but_what_varies(report, named, edit, monkeypatch):
    monkeypatch.setattr("autoimprove.workloads.command.output_checker.SHRINK_SECONDS", 0)
    assert named in verdict(report, shorter(*edit)).why


def test_a_database_with_the_same_rows_is_the_same(report):
    won = verdict(report, shorter("4096", "1024"))
    assert won.reason == "better", won.why
    assert any("a timestamp in report.gz, after `at`" in phrase for phrase in won.checked)

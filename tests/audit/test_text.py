import os
import shutil
import socket
import sys

import pytest
from projects import REPO

from autoimprove.brief import Oracle
from autoimprove.errors import NotReady, Rejected
from autoimprove.state import State
from autoimprove.version import FileState, Version
from autoimprove.workloads.text import facts, metrics, text_oracle


def file(content, name="a.txt"):
    return Version({name: FileState(content.encode())})


@pytest.mark.parametrize(
    ("metric", "name", "content", "value"),
    [
        ("bytes", "a.txt", "é\r\n", 4),
        ("words", "a.md", "# It's $1,000.50 - today", 3),
        ("words", "a.txt", "joined-by_marks/or\u200bnothing,still'counts", 7),
        ("words", "a.txt", "नमस्ते दुनिया 你好", 4),
        ("lines", "a.txt", "one\r\n\r\n  \r\ntwo", 2),
        ("lines", "a.txt", "x" * 250, 3),
        ("lines", "a.py", '"""Doc.\n\nMore."""\n# note\na = 1; b = ";"  # why\n', 2),
        ("lines", "a.py", 'exec(\n"""\na = 1\nb = 2\n"""\n)\n', 6),
        ("lines", "a.c", "#include <a.h>\n/* one\n two */\nint a; // why\n", 2),
        ("complexity", "a.py", "def f(a):\n    if a and b:\n        return [x for x in a if x]\n", 5),
        ("complexity", "a.py", "if a and b:\n    y = [x for x in a if x]\n", 5),
        ("complexity", "a.py", "f = lambda a: f'{1 if a else 2}'\n", 2),
        ("complexity", "a.c", "// GENERATED CODE\n#define X(a) if (a) {}\nint f() { if (a && b) return 1;", 4),
        ("complexity", "a.mts", "const s = `${a ? 1 : 2}`;\nfunction f(b?: number) { return b ?? 0; }\n", 3),
        ("grade", "a.txt", "The cat sat on the mat.", -1.45),  # 0.39 x 6 + 11.8 x 1 - 15.59
        ("grade", "a.txt", "The cafe\u0301 sat on the mat.", 0.52),
        ("grade", "a.txt", "The. Cat. Sat. On. The. Mat.", -1.45),
        ("grade", "a.md", "- the cat sat on the mat\n- the dog sat on\n  the log\n", -1.45),
        ("tokens", "a.txt", "Count these, too!", 5),
    ],
)
def test_each_metric_counts_as_documented_and_offline(monkeypatch, metric, name, content, value):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it went to the network"))
    assert metrics.measure(metric, file(content, name)) == value


@pytest.mark.parametrize("metric", ["lines", "complexity", "words", "tokens", "grade"])
def test_a_file_saved_on_windows_counts_the_same(metric):
    source = '"""Say it.\n\nTwice."""\nif a:\n    print("the cat sat")\n'
    saved = "\ufeff" + source.replace("\n", "\r\n")
    assert metrics.measure(metric, file(saved, "a.py")) == metrics.measure(metric, file(source, "a.py"))


def test_complexity_is_refused_for_a_language_that_cannot_be_read():
    with pytest.raises(NotReady, match="use `lines`"):
        metrics.measure("complexity", file("if true; then :; fi", "a.sh"))


@pytest.mark.parametrize("content", ["in 130 days", "in 1.30 days", "in 30 dayshifts", "never in 30 days"])
def test_phrases_match_as_whole_words(content):
    with pytest.raises(Rejected):
        text_oracle.check(file(content), Oracle(must_keep=["30 days"], must_not=["never"]))


def test_phrases_ignore_case_line_breaks_and_the_style_of_quotes():
    oracle = Oracle(must_keep=["don't wait 30 days", "$5"], must_not=["caf"])
    assert text_oracle.check(file("Don\u2019t wait 30\nDAYS at the café: $5."), oracle) is None


def test_a_bare_list_loses_and_a_terse_sentence_wins(project, audit):
    project.prose(oracle={"must_keep": ["Refunds", "30 days"]})
    assert "a bare list of the `must_keep` phrases loses" in audit(project).checked
    project.begin()
    assert "bare list" in project.attempt("Refunds. 30 days.\n").why
    assert project.attempt("Refunds take 30 days.\n").keep


def test_phrases_alone_are_no_oracle_for_code(project, refusal):
    project.write("a.py", "def parse():\n    a = 1\n    return a\n")
    assert "passes the oracle" in refusal(project.brief(target="a.py", metric="lines", oracle={"must_keep": ["parse"]}))


def test_python_that_does_not_parse_cannot_win(project):
    project.write("a.py", "if a:\n    pass\n").brief(target="a.py", metric="complexity", oracle={"command": "true"})
    assert project.begin().attempt("def (\n").why == "a.py is no longer valid Python"


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("1. Wait 30 days, or 5 working days, and pay $4.50 or 3%.", ["30 days", "5 working days", "$4.50", "3%"]),
        ("Use ``a`` and `-x=1`; see [it](docs/a.md), [up](#1-top).", ["``a``", "`-x=1`", "docs/a.md"]),
        ("At https://a.org/b. Or me@a.org, in 5 MB or 2 files.", ["https://a.org/b", "me@a.org", "5 MB", "2"]),
        ("```sh\n# 1 comment\n$ make all\n```\nOr run:\n\n    make one\n", ["make all", "make one"]),
    ],
)
def test_code_links_and_numbers_with_their_units_are_facts(text, stated):
    assert facts.stated(text) == stated


def test_facts_stay_unless_the_brief_rewords_or_frees_them(project):
    project.prose(oracle={"may_drop": ["--old-*"], "wordings": {"2 weeks": ["a fortnight"]}})
    text = "Please do run `go --fast` or `--old-way`, and then wait for all of 2 weeks, as Ada says.\n"
    project.write("docs/copy.txt", text).begin()
    assert "lost '`go --fast`'" in project.attempt("Run it, and wait 2 weeks.\n").why
    assert "lost '2 weeks'" in project.attempt("Run `go --fast`, and wait 2 days.\n").why
    kept = project.attempt("Run `go --fast`, and wait a fortnight.\n")
    assert (kept.keep, kept.notes) == (True, ["it removed these facts and names: `--old-way`, Ada"])


def test_prose_of_which_nothing_has_to_stay_is_refused(project):
    with pytest.raises(NotReady, match="nothing in the text has to stay"):
        project.prose(oracle={}).write("docs/copy.txt", "Just some words.\n").begin()


def test_a_lost_negation_or_condition_is_shown_and_a_reworded_one_is_not():
    before = "It is not thread safe. Please do not ever resize a queue.\n\n* It works only on Linux\n* It is small\n"
    lost = facts.lost_qualifiers(before, "It is thread safe. Never resize a queue.\n")
    assert list(lost) == ["It is not thread safe", "It works only on Linux"]


@pytest.mark.parametrize(
    ("name", "plain", "disguised"),
    [
        ("a.py", "first = f(1)\nsecond = f(2)\n", "a, b = (g(1),\n  g(2))  # packed"),
        (
            "a.py",
            'import a\nimport b\ndef f(x: int) -> int:\n    """Doc."""\n    return x',
            "import a,b\ndef f(y):return y",
        ),
        ("a.js", "let first = f(1); // one\nlet second = f(2);\nif (a) { b(); }", "let a=g(1),b=g(2);if(a)b()"),
    ],
)
def test_names_layout_and_packing_do_not_move_the_count_of_nodes(name, plain, disguised):
    assert metrics.measure("nodes", file(plain, name)) == metrics.measure("nodes", file(disguised, name))


def test_code_cannot_hide_from_the_count_of_nodes_in_a_string():
    code = "total = a * b + c.d(e)"
    assert metrics.measure("nodes", file(f"exec({code!r})", "a.py")) > metrics.measure("nodes", file(code, "a.py"))


@pytest.mark.parametrize("metric", ["bytes", "lines", "complexity", "nodes", "words", "tokens"])
def test_counting_only_the_changed_files_of_a_folder_gives_the_same_number(metric):
    original = file("if a:\n    b()\n", "a.py").replace({"b.py": b"c = d or e\n", "c.py": b"f()\n"})
    edited = original.replace({"a.py": None, "b.py": b"c = d\n", "d.py": b"g = h and i and j\n", "e.sh": b"k\n"})
    assert metrics.measure_from(original, State(), metric, edited) == metrics.measure(metric, edited)


@pytest.mark.parametrize(
    ("name", "reasons"), [("readme", ["incorrect", "better"]), ("dry", ["tie", "incorrect", "better"])]
)
def test_the_examples_of_prose_and_of_repeated_code_end_improved(project, name, reasons):
    shutil.copytree(REPO / "examples" / name, project.root, dirs_exist_ok=True)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    assert project.json("run", "--candidates", "candidates", env={"PATH": path})["outcome"] == "improved"
    assert [made.verdict.reason for made in project.store.tries()] == reasons

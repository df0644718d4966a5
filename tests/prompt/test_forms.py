import pytest

from autoimprove.errors import Failure
from autoimprove.workloads.prompt import examples
from autoimprove.workloads.prompt.examples import Row
from autoimprove.workloads.prompt.scorers import Scorer
from autoimprove.workloads.prompt.template import Template

A, B = '{"text": "a\u2028é", "expected_label": "x"}', '{"text": "b,\\n\\"c\\"", "expected_label": "y"}'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rows.jsonl", f"{A}\n{B}"),
        ("rows.jsonl", f"\ufeff\r\n{A}\r\n  \r\n{B}\r\n"),
        ("rows.json", f"[\n  {A},\n  {B}\n]\n"),
        ("rows.csv", '\ufefftext,expected_label\r\na\u2028é,x\r\n,\r\n"b,\r\n""c""",y\r\n'),
        ("rows.CSV", 'text;expected_label;\na\u2028é;x;\n"b,\n""c""";y;'),
        ("rows.tsv", 'text\texpected_label\na\u2028é\tx\n"b,\n""c"""\ty'),
    ],
)
def test_files_as_people_save_them_give_the_same_rows(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    rows = [(row.inputs, row.expected) for row in examples.load(tmp_path / name).rows]
    assert rows == [({"text": "a\u2028é"}, {"label": "x"}), ({"text": 'b,\n"c"'}, {"label": "y"})]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rows.jsonl", f'{A}\n\n{{"text": "cut\n{B}'),
        ("rows.jsonl", f"{A}\n\n[1]"),
        ("rows.jsonl", f'{A}\n\n{{"expected_label": NaN}}'),
        ("rows.json", f"[\n{A},\n{B}"),
        ("rows.csv", "text,expected_label\na,x\nb,c,y"),
        ("rows.csv", 'text,expected_label\na,x\n"b,y\nc,z'),
    ],
)
def test_a_bad_row_names_its_line(name, text):
    with pytest.raises(Failure, match=f"{name}:3: "):
        examples.parse(text, name)


def test_only_system_and_user_headings_outside_fences_start_a_section():
    text = "# Title\r\n## SYSTEM\r\nOne\r\n## Rules\r\n```\r\n## User\r\n```\r\n### User\r\n## user \r\n{{a}}\r\n"
    assert Template.parse(text, "p") == ("One\n## Rules\n```\n## User\n```\n### User", "{{a}}")


@pytest.mark.parametrize("text", ["", "## System\nx", "## User\nx\n## User\ny"])
def test_a_prompt_needs_one_user_section(text):
    with pytest.raises(Failure, match="## User"):
        Template.parse(text, "p")


def test_values_are_filled_in_one_pass_and_stay_text():
    row = Row.of("r", {"a": r"{{b}} {{expected_x}} \1", "b": [1, None], "expected_x": "secret"})
    request = Template("", '{{a}} {{ b }} {{"json": 1}}').fill(row, 10)
    assert request.user == r'{{b}} {{expected_x}} \1 [1, null] {{"json": 1}}'


@pytest.mark.parametrize(
    ("scorer", "expected", "got", "mark"),
    [
        ("exact", "Straße", " STRASSE ", 1),
        ("exact", "New\xa0York", "new york", 1),
        ("exact", 3, 3.0, 1),
        ("exact", "3", 3, 1),
        ("exact", "007", "7", 0),
        ("exact", "TRUE", True, 1),
        ("exact", True, 1, 0),
        ("exact", 0, False, 0),
        ("exact", None, None, 1),
        ("exact", None, "", 0),
        ("exact", ["A", 1], ["a", 1], 1),
        ("exact", ["a", "b"], ["b", "a"], 0),
        ("exact", {"k": [True]}, {"K": [1]}, 0),
        ("set", '["a", "b"]', ["B", "a"], 1),
        ("set", ["a"], ["a", "b"], 0),
        ("contains", ["Paris", "France"], "paris, in france", 1),
        ("contains", "ul", None, 0),
        ("regex", r"^\D+\d$", "AB1", 1),
        ("number:0.1", 1.0, 1.1, 1),
        ("number:5%", -200, "-189", 0),
        ("number:5%", -200, "-190", 1),
        ("number:1", 1, True, 0),
        ("f1", "the red cat", "A cat, red.", 2 / 3),
    ],
)
def test_scorers_give_these_marks(scorer, expected, got, mark):
    assert Scorer.parse(scorer).score(expected, got) == pytest.approx(mark)

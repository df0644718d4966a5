import datetime

import openpyxl
import pytest

from autoimprove.errors import Failure
from autoimprove.workloads.prompt import examples
from autoimprove.workloads.prompt.examples import Row
from autoimprove.workloads.prompt.grading import Scheme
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
        ("rows.csv", 'sep=|\r\ntext|expected_label\r\na\u2028é|x\r\n"b,\n""c"""|y'),
        ("rows.csv", '"Tickets, May" (draft);\nExpected results;\n\n text ;Expected Label\na\u2028é;x\n"b,\n""c""";y'),
        ("rows.csv", 'text,EXPECTED_LABEL\na\u2028é,x\n"b,\n""c""",y'),
        ("rows.jsonl", f"{A}\n{B.replace('expected_label', 'expected_Label')}"),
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
        examples.parse(text.encode(), name)


def test_a_row_of_sums_is_no_example_and_an_error_cell_is_no_answer():
    found = examples.parse(b'id,text,expected_sum\n1,total,12\n2,b,#N/A\nTotal,,"1,200.5"', "rows.csv")
    assert [row.inputs["text"] for row in found.rows] == ["total", "b"]
    with pytest.raises(Failure, match=r"rows\.csv:3: .* a spreadsheet's error"):
        Scheme(found, {}, {})


def test_the_user_names_the_columns_that_hold_answers():
    table = b"Title\nText,Expected delivery,Gold Label\na,Monday,x"
    [row] = examples.parse(table, "rows.csv", ["gold_label"]).rows
    assert (row.inputs, row.expected) == ({"Text": "a", "Expected delivery": "Monday"}, {"gold_label": "x"})
    assert Template("", "{{text}} {{expected_delivery}}").fill(row, 9).user == "a Monday"
    with pytest.raises(Failure, match="show the model the answer"):
        Template("", "{{text}} {{Gold Label}}").check([row])


@pytest.mark.parametrize(("name", "data"), [("r.csv", b"Title\ntext,label\na,x"), ("r.json", b'{"text":1,"label":2}')])
@pytest.mark.parametrize(("expected", "cause"), [([], "nothing to compare"), (["ideal"], "no column `ideal`")])
def test_a_missing_answer_column_lists_those_that_there_are(name, data, expected, cause):
    with pytest.raises(Failure, match=rf"{cause} \(it has: text, label\)") as failure:
        examples.parse(data, name, expected)
    assert "--expected COLUMN" in failure.value.next_step


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book, file = openpyxl.Workbook(), tmp_path / "rows.xlsx"
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Rows")
    for row in (["Invoices"], [], ["Day", "Code", "Ideal"], [datetime.date(2024, 2, 1), 42, 0.1 + 0.2], ["x", None]):
        sheet.append(row)
    sheet["B4"].number_format = "00000"
    book.save(file)
    found = examples.load(file, ["ideal"])
    assert found == ([Row("rows.xlsx:4", {"Day": "2024-02-01", "Code": "00042"}, {"ideal": "0.3"})], ["ideal"], 1)
    book.copy_worksheet(sheet)
    book.save(file)
    with pytest.raises(Failure, match="rows on both"):
        examples.load(file, ["ideal"])
    with pytest.raises(Failure, match="not a workbook"):
        examples.parse(b"text,expected_label", "rows.xlsx")


@pytest.mark.parametrize(
    ("user", "cause"),
    [
        ("Label it.", "uses no input"),
        ("{text}", "`{text}` in the prompt would be sent as it is"),
        ("{{title}} ${text}", "`${text}` in the prompt"),
        ("{% if title %}{{title}}{% endif %}", "`{% if title %}` in the prompt"),
        ("{{ text | upper }}", "--call"),
    ],
)
def test_a_template_that_leaves_an_input_unfilled_names_the_cause(user, cause):
    with pytest.raises(Failure) as failure:
        Template("", user).check([Row.of("r", {"title": "a", "text": "b"})])
    assert cause in failure.value.message + failure.value.next_step


def test_assistant_is_a_turn_only_after_the_user_has_spoken():
    text = "## System\nA\n## Assistant\nB\n## User\nC\n## Assistant\nD\n## User\n{{a}}\n## Assistant\n"
    assert Template.parse(text, "p") == ("A\n## Assistant\nB", "{{a}}", (("C", "D"),))


def test_only_system_and_user_headings_outside_fences_start_a_section():
    text = "# Title\r\n## SYSTEM\r\nOne\r\n## Rules\r\n```\r\n## User\r\n```\r\n### User\r\n## user \r\n{{a}}\r\n"
    assert Template.parse(text, "p") == ("One\n## Rules\n```\n## User\n```\n### User", "{{a}}", ())


@pytest.mark.parametrize("text", ["", "## System\nx", "## User\nx\n## User\ny", "## User\nx\n## Assistant\n{"])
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
        ("number", "1,200.50", 1200.5, 1),
        ("number:1", "-$12", "$-12.50", 1),
        ("number", 12, "1,2", 0),
        ("exact", "$12", 12, 1),
        ("exact", "1200.5", "$1,200.50", 1),
        ("exact", "$12", "€12", 0),
        ("exact", "1.10", "1.1", 0),
        ("set", "a, b", ["B", "a"], 1),
        ("set", "a, b", "b,a", 1),
        ("set", "a, b", ["a"], 0),
        ("set", "Paris, France", ["paris, france"], 1),
        ("exact", "a, b", ["b", "a"], 1),
        ("exact", "Can\u2019t \uff50ay", "can't pay", 1),
        ("set", '["\u201ca\u201d"]', ['"a"'], 1),
        ("f1", "the red cat", "A cat, red.", 2 / 3),
    ],
)
def test_scorers_give_these_marks(scorer, expected, got, mark):
    assert Scorer.parse(scorer).score(expected, got) == pytest.approx(mark)

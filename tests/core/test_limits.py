"""Huge and deeply nested files are refused with a short message, in little memory and time."""

import resource

import pytest

GOOD = "target: copy.txt\nmetric: words\noracle: {must_keep: [a]}\nbudget: {iterations: 3}\n"
PROMPT = "workload: {prompt: prompt.md, eval_set: %s}\nbudget: {iterations: 3}\n"
ROW = '{"text": "a", "expected_label": "b"}\n'
LAUGHS = "goal:\n  - &a0 [x]\n" + "".join(f"  - &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
BRIEF = "auto-improve.yaml"
CASES = {
    "nested aliases": (BRIEF, lambda: GOOD + LAUGHS, "line 7: an alias is nested"),
    "an alias of itself": (BRIEF, lambda: GOOD + "goal: &a [*a]", "an alias is nested"),
    "many aliases": (BRIEF, lambda: f"{GOOD}goal: [&a {'x' * 30_000}, {'*a,' * 9000}]", "aliases make it longer"),
    "deep lists": (BRIEF, lambda: f"{GOOD}goal: {'[' * 30_000}", "more than 50 levels"),
    "deep blocks": (BRIEF, lambda: f"{GOOD}goal:\n{'- ' * 9000}x", "more than 50 levels"),
    "a long brief": (BRIEF, lambda: GOOD + "#" * 70_000, "longer than 65,536 bytes"),
    "a long value": (BRIEF, lambda: f"{GOOD}min_gain: {'x' * 60_000}", "`min_gain` cannot be"),
    "many wrong keys": (BRIEF, lambda: GOOD + "".join(f"k{n}: 1\n" for n in range(500)), "`k0` is not a known key"),
    "a long dotted key": ("models.toml", lambda: "a." * 30_000 + "a = 1", "more than 50 levels"),
    "deep TOML": ("models.toml", lambda: "a = " + "[" * 30_000, "more than 50 levels"),
    "a deep row": ("rows.jsonl", lambda: ROW + '{"a":' * 60 + "1" + "}" * 60, "rows.jsonl:2: it is nested"),
    "an endless row": ("rows.jsonl", lambda: ROW + '{"a":' * 100_000, "rows.jsonl:2: it is nested"),
    "a wide row": ("rows.jsonl", lambda: '{"a": [' + "[]," * 3_000_000, "separators and brackets"),
    "many rows": ("rows.csv", lambda: "expected_a\n" + "b\n" * 1_000_000, "more than 1,000,000 lines"),
}


def refusal(project):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (500 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    running = project.spawn("audit", preexec_fn=cap)
    printed = "".join(running.communicate(timeout=120))
    assert running.returncode == 3 and len(printed) < 5000 and "Traceback" not in printed, printed[-2000:]
    return printed


def prompt_project(project, rows):
    project.write("copy.txt", "a").write("prompt.md", "## User\n{{text}}\n")
    return project.write(rows, ROW).write(BRIEF, PROMPT % rows)


@pytest.mark.parametrize("case", CASES)
def test_a_file_past_a_limit_is_refused_briefly(project, case):
    name, content, cause = CASES[case]
    prompt_project(project, name if name.startswith("rows") else "rows.jsonl").write(name, content().encode())
    assert cause in refusal(project)


def test_a_huge_eval_set_is_refused_without_being_read_whole(project):
    with (prompt_project(project, "rows.jsonl") / "rows.jsonl").open("ab") as rows:
        rows.truncate(2**32)  # sparse
    assert "rows.jsonl is longer than" in refusal(project)

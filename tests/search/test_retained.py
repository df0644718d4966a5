"""Which edits of a branch that nothing reached count as changing it."""

import ast

import pytest

from autoimprove.version import FileState, Version
from autoimprove.workloads.search.branches import unreached_branches
from autoimprove.workloads.search.coverage import Coverage
from autoimprove.workloads.search.retained import BranchMatcher

PYTHON = """\
def work(items, size):
    if not items:
        return None
    if len(items) > size * 1000:  # never
        rest = min(items) - size  # never reached
        raise ValueError(f"{rest} too many")  # never reached
    if size == 77:
        return None  # never reached
    return items[:size]
"""
SCRIPT = """\
function work(items, size) {
  if (!items) return null;
  if (items.length > size * 1000) «{
    var rest = Math.min(...items) - size;
    throw new RangeError(`${rest} too many`);
  }»
  if (size === 77) «return null;»
  return items.slice(0, size «|| 1»);
}
"""


def retained(name, marked, edit):
    source = marked.replace("«", "").replace("»", "")
    if name.endswith(".py"):
        trace = [(name, 0, at, 1) for at, line in enumerate(source.split("\n"), 1) if "never reached" not in line]
    else:
        marks = [at for at, letter in enumerate(marked) if letter in "«»"]
        offsets = [at - before for before, at in enumerate(marks)]
        trace = [
            (name, 0, len(source), 1),
            *((name, a, b, 0) for a, b in zip(offsets[::2], offsets[1::2], strict=True)),
        ]
    assert edit(source) != source
    original, candidate = (Version({name: FileState(text.encode())}) for text in (source, edit(source)))
    branches = unreached_branches(original, Coverage.of(trace))
    assert len(branches) >= 2
    return all(map(BranchMatcher(original, candidate).retains, branches))


def swap(*pairs):
    def edit(source):
        for old, new in zip(pairs[::2], pairs[1::2], strict=True):
            source = source.replace(old, new)
        return source

    return edit


@pytest.mark.parametrize(
    "edit",
    [
        lambda source: ast.unparse(ast.parse(source)),
        lambda source: "class Moved:\n" + "".join(f"    {line}\n" for line in source.split("\n")),
        swap("rest", "excess", "items", "values"),
        swap("    if len(items)", "    count = len(items)\n    if count"),
        swap("def work", "LIMIT = 1000\n\ndef work", "* 1000", "* LIMIT"),
        swap("    if size == 77", "    elif size == 77"),
        swap("    if not items:\n        return None\n", ""),
        swap("    if size == 77:\n", "    if size != 77:\n        return items[:size]\n    else:\n"),
        swap("    if size == 77:\n", "    if not (size == 77):\n        return items[:size]\n    else:\n"),
    ],
    ids=[
        *("reformatted", "indented", "renamed", "hoisted", "named constant"),
        *("elif", "a twin deleted", "opposite test", "negated test"),
    ],
)
def test_python_that_only_moved_or_was_renamed_is_retained(edit):
    assert retained("work.py", PYTHON, edit)


@pytest.mark.parametrize(
    "edit",
    [
        swap("min(", "max("),
        swap("- size", "- size - 1"),
        swap("- size", "- items"),
        swap("too many", "too few"),
        swap("ValueError", "TypeError"),
        swap("> size", ">= size"),
        swap("== 77", "== 77 and False"),
        swap("== 77", "!= 77"),
        swap("size == 77", "not size == 77"),
        swap("return None  #", "return 0  #"),
        swap("    if size == 77:\n        return None", ""),
    ],
)
def test_any_other_edit_of_python_is_a_change(edit):
    assert not retained("work.py", PYTHON, edit)


@pytest.mark.parametrize(
    "edit",
    [
        swap("\n", " ", "  ", " "),
        swap(";", ""),
        swap("rest", "excess", "var", "const", "size", "limit"),
        swap("  if (items.length", "  const count = items.length;\n  if (count"),
        swap("77) return null;", "77) {\n    // rare\n    return null;\n  }"),
    ],
    ids=["one line", "no semicolons", "renamed", "hoisted", "braces"],
)
def test_javascript_that_only_moved_or_was_renamed_is_retained(edit):
    assert retained("work.js", SCRIPT, edit)


@pytest.mark.parametrize(
    "edit",
    [
        swap("min", "max"),
        swap("- size", "- size - 1"),
        swap("=== 77", "=== 78"),
        swap("77) return null", "77) return 0"),
        swap("|| 1", "|| 2"),
        swap(" || 1", ""),
    ],
)
def test_any_other_edit_of_javascript_is_a_change(edit):
    assert not retained("work.js", SCRIPT, edit)


def test_a_function_that_is_called_at_once_is_retained_without_its_brackets():
    script = SCRIPT.replace("|| 1", "|| (function (n) { return n + 1; })(size)")
    assert retained("work.js", script, swap("(function", "function", "; })(", "; }("))
    assert not retained("work.js", script, swap("n + 1", "n + 2"))

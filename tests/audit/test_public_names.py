"""Public names and signatures stay; all else is the candidate's to change."""

import ast

import pytest

from autoimprove.errors import Rejected
from autoimprove.run.session import opened
from autoimprove.workloads.text import javascript_exports, public_names, python_names


@pytest.mark.parametrize(
    ("before", "after", "complaint"),
    [
        ("def f(a): ...", "", "`f` is gone"),
        ("def f(a, b): ...", "def f(a, c): ...", "`f` lost its parameter `b`"),
        ("def f(a, b): ...", "def f(b, a): ...", "`f` takes its parameters in other positions"),
        ("def f(a, b): ...", "def f(a, *, b): ...", "`f` takes its parameters in other positions"),
        ("def f(a=1): ...", "def f(a): ...", "`f` lost the default `a=1`"),
        ("def f(*, a=1): ...", "def f(*, a=2): ...", "`f` lost the default `a=1`"),
        ("def f(a): ...", "def f(a, b): ...", "`f` now requires `b`"),
        ("def f(**more): ...", "def f(): ...", "`f` takes fewer kinds of call"),
        ("async def f(): ...", "def f(): ...", "`f` gained or lost `async`"),
        ("class A:\n def __len__(s): ...", "class A: ...", "`A.__len__` is gone"),
        ("class A:\n def m(s, a): ...", "class A:\n def m(s): ...", "`A.m` lost its parameter `a`"),
        ("__all__ = ['f']\nf = 1", "__all__ = []\nf = 1", "`f` is not in __all__"),
        ("def f(a: int) -> int: ...", "def f(a, b=1, *, c=2): ...\ndef g(): ...", None),
        ("def f(a, /): ...", "def f(b, /): ...", None),
        ("def f(a=LIMIT): ...", "def f(a=_LIMIT): ...", None),
        ("def f(a): ...", "f = cache(_f)", None),
        ("def f(a): ...", "try:\n from _fast import f\nexcept ImportError:\n def f(a): ...", None),
        ("def f(a): ...", "from .fast import *", None),
        ("class A:\n def _m(s): ...", "class A: ...", None),
        ("class A:\n @property\n def n(s): ...", "class A:\n def __init__(s): s.n = 1", None),
        ("class A:\n def __eq__(s, o): ...", "@dataclass\nclass A: ...", None),
        ("if __name__ == '__main__':\n count = 1", "", None),
    ],
)
def test_a_python_module_keeps_the_calls_that_it_took(before, after, complaint):
    found = [what for _, what in python_names.changes(ast.parse(before), ast.parse(after))]
    assert found == ([complaint] if complaint else [])


@pytest.mark.parametrize(
    ("before", "after", "complaint"),
    [
        ("export function f(a) {}", "function f(a) {}", "the export `f` is gone"),
        ("export function f(a) {}", "// export function f(a) {}", "the export `f` is gone"),
        ("export const a = 1, b = 2;", "export const a = 1;", "the export `b` is gone"),
        ("export interface Room {}", "", "the export `Room` is gone"),
        ("module.exports = { f, g: (a, b) => a };", "module.exports = { f };", "the export `g` is gone"),
        ("exports.f = function (a, b) {};", "exports.f = (a) => {};", "`f` takes fewer parameters"),
        (
            "export default function f(a, b = {}) {}",
            "export default function g(a) {}",
            "`default` takes fewer parameters",
        ),
        ("export function f(a: Map<A, B>) {}", "export function f(a: C, b: D) {}", "`f` requires more parameters"),
        ("export class A { m(a) {} n() {} }", "export class A { m(a) {} }", "`A.n` is gone"),
        ("export function f(a, b) {}", "function x(c,d,e=1){}export{x as f};", None),
        ("export function f(a, b) {}", "export const f = (...all) => /[{'\"]/.test(all);", None),
        ("export function f(a: A) {}", "export function f(a: Map<A, B>, b?: (c, d) => E) {}", None),
        ("export class A { #m() {} private n() {} _o() {} }", "export class A {}", None),
        ("export class A { get n() {} }", "export class A { constructor() { this.n = 1 } }", None),
        ("import a from 'a'; function g() {} exports.f = 1;", "module.exports = { f: 1 };", None),
        ("export function f(a) {}", "export * from './fast.js';", None),
    ],
)
def test_a_javascript_module_keeps_its_exports(before, after, complaint):
    assert javascript_exports.changes(before, after) == ([complaint] if complaint else [])


SOURCE = "import os\nLIMIT = 1\nSHARED = 2\ndef _helper(): ...\ndef work(): ...\n"


@pytest.mark.parametrize(
    ("target", "listed", "command", "kept"),
    [
        ("work.py", "", "true", {"SHARED", "work"}),
        ("work.py", "", "true work.py", {"SHARED"}),
        ("package/work.py", "", "true", {"LIMIT", "SHARED", "work"}),
        ("package/work.py", "__all__ = ['os']\n", "true", {"os", "SHARED"}),
    ],
)
def test_what_is_public_depends_on_how_the_file_is_used(project, target, listed, command, kept):
    project.write(target, listed + SOURCE).write("package/__init__.py", "").write("user.py", "from work import SHARED")
    project.brief(target=target, metric="bytes", workload={"command": command}, oracle={"command": "true"}).begin()
    refused = set()
    with opened(project.root, "try") as session, session.judge() as judge:
        for name in ("os", "LIMIT", "SHARED", "_helper", "work"):
            source = listed + "".join(line for line in SOURCE.splitlines(keepends=True) if name not in line)
            try:
                public_names.check(judge.context, session.original.replace({target: source.encode()}))
            except Rejected as rejection:
                assert rejection.why.startswith(f"in {target}, `{name}` is gone")
                refused.add(name)
    assert refused == kept

"""Small faults to plant in Python functions. Each leaves every line where it was."""

import ast
import itertools
from collections.abc import Iterator
from typing import NamedTuple

from autoimprove.wording import clip
from autoimprove.workloads.text import counts

SWAPS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Lt: ("<", "<="), ast.LtE: ("<=", "<"), ast.Gt: (">", ">="), ast.GtE: (">=", ">"),
    ast.Eq: ("==", "!="), ast.NotEq: ("!=", "=="), ast.And: ("and", "or"), ast.Or: ("or", "and"),
    ast.Add: ("+", "-"), ast.Sub: ("-", "+"), ast.Mult: ("*", "+"), ast.Div: ("/", "*"),
}  # fmt: skip

Edit = tuple[str, int, int, bytes]  # in words, then the span of bytes and what replaces it


class Mutant(NamedTuple):
    name: str
    line: int
    change: str
    code: bytes  # the whole file
    excerpt: str  # its top-level statement alone, on the same lines: quicker to compile


class Source:
    def __init__(self, name: str, text: str) -> None:
        self.name, self.tree, self.code = name, counts.python_tree(name, text), text.encode()
        self.starts = [0, 0, *itertools.accumulate(map(len, self.code.splitlines(keepends=True)))]  # by line number

    def mutants(self, lines: set[int]) -> Iterator[Mutant]:
        for top in self.tree.body if self.tree else []:
            first = min(node.lineno for node in (top, *getattr(top, "decorator_list", ())))
            begin, stop = self.starts[first], self.starts[(top.end_lineno or first) + 1]
            for node in _in_functions(top):
                for change, start, end, new in self._edits(node) if node.lineno in lines else ():
                    mutated = self.code[begin:start] + new + self.code[end:stop]
                    whole = self.code[:begin] + mutated + self.code[stop:]
                    yield Mutant(self.name, node.lineno, change, whole, "\n" * (first - 1) + mutated.decode())

    def _edits(self, node: ast.stmt | ast.expr) -> Iterator[Edit]:
        if isinstance(node, ast.If | ast.IfExp):
            start, end = self._span(node.test)
            for truth, form in (("always", b"(True or (%s))"), ("never", b"(False and (%s))")):
                yield f"{_quote(node.test)} {truth} true", start, end, form % self.code[start:end]
        elif isinstance(node, ast.Constant) and isinstance(node.value, int):
            other = not node.value if isinstance(node.value, bool) else node.value + 1
            start, end = self._span(node)
            before = " ".join(self.code[self.starts[node.lineno] : start].decode().lstrip().split(" ")[-4:])
            yield f"`{before}{other}` for `{before}{node.value}`", start, end, str(other).encode()
        elif isinstance(node, ast.Compare | ast.BinOp | ast.BoolOp):
            left, right = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)][:2]
            old, new = SWAPS.get(type(node.ops[0] if isinstance(node, ast.Compare) else node.op), ("", ""))
            start, end = self._span(left)[1], self._span(right)[0]
            if old and b"#" not in self.code[start:end]:
                swapped = self.code[start:end].replace(old.encode(), new.encode())
                yield f"`{new}` for `{old}` in {_quote(node)}", start, end, swapped

    def _span(self, node: ast.expr) -> tuple[int, int]:
        end = self.starts[node.end_lineno or 0] + (node.end_col_offset or 0)
        return self.starts[node.lineno] + node.col_offset, end


def _quote(node: ast.expr) -> str:
    return f"`{clip(ast.unparse(node), 48)}`"


def _in_functions(node: ast.AST, inside: bool = False) -> Iterator[ast.stmt | ast.expr]:
    if isinstance(node, ast.JoinedStr | ast.Raise | ast.Assert):  # messages are not compared
        return
    if inside and isinstance(node, ast.stmt | ast.expr):
        yield node
    is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    for child in ast.iter_child_nodes(node):
        if not is_function or isinstance(child, ast.stmt):
            yield from _in_functions(child, inside or is_function)

"""Small faults to plant in Python functions. Each leaves every line where it was.

Code that no input reached may delete or send things, so no mutant runs it: no branch is forced into it, and a mutant
that gets there by another way stops at its first statement.
"""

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

TRAP = b"__import__('sys').exit('unreached')"


class Edit(NamedTuple):
    start: int
    end: int
    new: bytes


class Mutant(NamedTuple):
    name: str
    line: int
    change: str
    edit: Edit


class Source:
    def __init__(self, name: str, text: str, unreached: set[int]) -> None:
        self.name, self.unreached = name, unreached
        self.tree = counts.python_tree(name, text)
        self.code = text.encode()
        self.starts = [0, 0, *itertools.accumulate(map(len, self.code.splitlines(keepends=True)))]  # by line number
        self.traps = list(self._traps(self.tree)) if self.tree else []

    def mutants(self, lines: set[int]) -> Iterator[Mutant]:
        for node in self._mutable(self.tree) if self.tree else ():
            if node.lineno in lines:
                yield from (Mutant(self.name, node.lineno, *found) for found in self._edits(node))

    def with_fault(self, mutant: Mutant) -> bytes:
        pieces, done = [], 0
        for start, end, new in sorted([mutant.edit, *self.traps]):
            pieces += [self.code[done:start], new]
            done = end
        return b"".join([*pieces, self.code[done:]])

    def _traps(self, tree: ast.AST) -> Iterator[Edit]:
        """One before whatever each unreached statement evaluates first."""
        for node in ast.walk(tree):
            if not isinstance(node, ast.stmt) or node.lineno not in self.unreached:
                continue
            if not hasattr(node, "body") and not hasattr(node, "cases"):
                start = self._span(node)[0]
                yield Edit(start, start, TRAP + b"; ")
            elif header := _header(node):
                start, end = self._span(header)
                yield Edit(start, end, b"(%s or (%s))" % (TRAP, self.code[start:end]))

    def _mutable(self, node: ast.AST, in_function: bool = False) -> Iterator[ast.stmt | ast.expr]:
        if isinstance(node, ast.JoinedStr | ast.Raise | ast.Assert):  # a fault in a message says little
            return
        if in_function and isinstance(node, ast.stmt | ast.expr):
            yield node
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        for child in ast.iter_child_nodes(node):
            is_signature = is_function and not isinstance(child, ast.stmt)
            guards_unreached = child is getattr(node, "test", None) and not all(self._ways_taken(node).values())
            if not is_signature and not guards_unreached:
                yield from self._mutable(child, in_function or is_function)

    def _ways_taken(self, node: ast.AST) -> dict[str, bool]:
        """Whether forcing its test to be always true, or never, is known to lead only to code that ran."""
        if isinstance(node, ast.IfExp):  # lines do not show which half ran, so only one without calls is safe
            return {"always": not _calls(node.body), "never": not _calls(node.orelse)}
        if not isinstance(node, ast.If | ast.While):
            return {}
        first = node.body[0]
        on_own_line = first.lineno > (node.test.end_lineno or 0)
        always = first.lineno not in self.unreached and (on_own_line or not any(map(_calls, node.body)))
        return {"always": always, "never": not node.orelse or node.orelse[0].lineno not in self.unreached}

    def _edits(self, node: ast.stmt | ast.expr) -> Iterator[tuple[str, Edit]]:
        """Each with its description."""
        if isinstance(node, ast.If | ast.IfExp):
            start, end = self._span(node.test)
            for truth, form in (("always", b"(True or (%s))"), ("never", b"(False and (%s))")):
                if self._ways_taken(node)[truth]:
                    yield f"{_quote(node.test)} {truth} true", Edit(start, end, form % self.code[start:end])
        elif isinstance(node, ast.Constant) and isinstance(node.value, int):
            other = not node.value if isinstance(node.value, bool) else node.value + 1
            start, end = self._span(node)
            before = " ".join(self.code[self.starts[node.lineno] : start].decode().lstrip().split(" ")[-4:])
            yield f"`{before}{other}` for `{before}{node.value}`", Edit(start, end, str(other).encode())
        elif isinstance(node, ast.Compare | ast.BinOp | ast.BoolOp):
            left, right, *_ = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
            old, new = SWAPS.get(type(node.ops[0] if isinstance(node, ast.Compare) else node.op), ("", ""))
            start, end = self._span(left)[1], self._span(right)[0]
            may_force_a_call = isinstance(node, ast.BoolOp) and _calls(right)
            if old and b"#" not in self.code[start:end] and not may_force_a_call:
                swapped = self.code[start:end].replace(old.encode(), new.encode())
                yield f"`{new}` for `{old}` in {_quote(node)}", Edit(start, end, swapped)

    def _span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        end = self.starts[node.end_lineno or 0] + (node.end_col_offset or 0)
        return self.starts[node.lineno] + node.col_offset, end


def _quote(node: ast.expr) -> str:
    return f"`{clip(ast.unparse(node), 48)}`"


def _calls(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Call) for part in ast.walk(node))


def _header(statement: ast.stmt) -> ast.expr | None:
    """What a compound statement evaluates before its body."""
    if isinstance(statement, ast.With | ast.AsyncWith):
        return statement.items[0].context_expr
    return next((getattr(statement, name) for name in ("test", "iter", "subject") if hasattr(statement, name)), None)

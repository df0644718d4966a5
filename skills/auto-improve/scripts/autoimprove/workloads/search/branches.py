"""The branches of a Python or JavaScript file that nothing reached, and what would reach each."""

import ast
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autoimprove.version import Version
from autoimprove.wording import clip
from autoimprove.workloads.search.coverage import Coverage, Fork, traceable
from autoimprove.workloads.text import counts
from autoimprove.workloads.text.tokens import Token, text_of, tokenize

FUNCTION = re.compile(r"(?:(?:async|static|function|[gs]et)\b[ *]*)*([\w$]+) ?\(.*?\) ?[{:]")
STATEMENTS = ("if", "for", "while", "switch", "catch", "function")


class Branch(NamedTuple):
    """A run of code that nothing reached."""

    name: str
    lines: range
    code: str
    entrance: int  # the line of the statement that it belongs to or follows
    condition: str = ""  # the test that leads to it
    way_in: str = ""  # what would reach it, in words
    function: str = ""  # its name, if this is the whole of a function that was never called
    is_operand: bool = False  # of a conditional expression, `and` or `or`

    def describe(self) -> str:
        first, last = self.lines[0], self.lines[-1]
        where = f"line {first}" if first == last else f"lines {first}-{last}"
        start = clip(" ".join(self.code.split()), 60)
        return f"{self.name} {where}, `{start}`" + (f", which needs {self.way_in}" if self.way_in else "")


def unreached_branches(version: Version, coverage: Coverage) -> list[Branch]:
    """A target that was never loaded, or is in another language than the workload, has none."""
    found: list[Branch] = []
    for name in traceable(version):
        if name not in coverage.masks:
            continue
        if not name.endswith(".py"):
            found += _script_branches(name, text_of(version, name), coverage.places(name))
        elif tree := counts.python_tree(name, version.files[name].data or b""):
            found += _python_branches(name, tree, coverage.places(name))
            found += _within_lines(name, tree, [fork for fork in coverage.forks if fork.name == name])
    return sorted(found, key=lambda branch: (branch.name, branch.lines[0]))


def _python_branches(name: str, node: ast.AST, ran: set[int]) -> Iterator[Branch]:
    for part in ("body", "handlers", "cases", "orelse", "finalbody"):
        block = [child for child in getattr(node, part, []) if not _is_inert(child)]
        for missed, group in itertools.groupby(block, lambda child: _never_ran(child, ran)):
            children = list(group)
            if not missed:
                yield from (branch for child in children for branch in _python_branches(name, child, ran))
                continue
            lines = range(_lines(children[0]).start, _lines(children[-1]).stop)
            branch = Branch(name, lines, "\n".join(map(ast.unparse, children)), getattr(node, "lineno", lines.start))
            if children[0] is block[0]:
                yield _with_entrance(branch, node, part)
            else:
                previous = block[block.index(children[0]) - 1]
                yield branch._replace(
                    entrance=previous.lineno, way_in=f"an input that gets past line {previous.lineno}"
                )


def _within_lines(name: str, tree: ast.AST, forks: list[Fork]) -> Iterator[Branch]:
    """Those that the tracer saw a test on their own line lead away from, and never to."""
    lines = {fork.line for fork in forks if not fork.ran}
    for owner in ast.walk(tree) if lines else ():
        for part, condition, way_in in _arms(owner):
            line = part.lineno
            if line not in lines or part.end_lineno != line:
                continue
            columns = range(part.col_offset, part.end_col_offset or 0)
            inside = [fork for fork in forks if fork.line == line and fork.column in columns]
            if inside and not any(fork.ran for fork in inside):
                code, is_operand = ast.unparse(part), isinstance(part, ast.expr)
                yield Branch(name, range(line, line + 1), code, line, condition, way_in, is_operand=is_operand)


def _arms(node: ast.AST) -> Iterator[tuple[ast.expr | ast.stmt, str, str]]:
    """Each with the test that leads to it, and what would reach it. Only tests on the same line count."""
    match node:
        case ast.IfExp() if node.lineno == node.end_lineno:
            test = ast.unparse(node.test)
            yield node.body, test, f"`{clip(test, 80)}` to be true"
            yield node.orelse, "", f"`{clip(test, 80)}` to be false"
        case ast.BoolOp() if node.lineno == node.end_lineno:
            truth = "true" if isinstance(node.op, ast.And) else "false"
            for before, operand in itertools.pairwise(node.values):
                yield operand, "", f"`{clip(ast.unparse(before), 80)}` to be {truth}"
        case ast.If() if node.body[0].lineno == node.lineno:
            test = ast.unparse(node.test)
            yield node.body[0], test, f"`{clip(test, 80)}` to be true"


def _never_ran(node: ast.AST, ran: set[int]) -> bool:
    return isinstance(node, ast.stmt) and ran.isdisjoint(_lines(node))


def _with_entrance(branch: Branch, owner: ast.AST, part: str) -> Branch:
    match owner:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return branch._replace(way_in=f"a call of {owner.name}()", function=owner.name)
        case ast.If() | ast.While():
            test, truth = ast.unparse(owner.test), "true" if part == "body" else "false"
            way_in = f"`{clip(test, 80)}` to be {truth} at line {owner.lineno}"
            return branch._replace(condition=test if part == "body" else "", way_in=way_in)
        case ast.ExceptHandler():
            error = ast.unparse(owner.type) if owner.type else ""
            return branch._replace(condition=error, way_in=f"{error or 'an error'} to be raised before that")
        case ast.For() | ast.AsyncFor() if part == "body":
            return branch._replace(way_in=f"an item in `{clip(ast.unparse(owner.iter), 80)}` at line {owner.lineno}")
        case ast.match_case():
            pattern = ast.unparse(owner.pattern)
            return branch._replace(condition=pattern, way_in=f"a value that matches `{clip(pattern, 80)}`")
    return branch


def _lines(statement: ast.AST) -> range:
    assert isinstance(statement, ast.stmt)
    return range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)


def _is_inert(statement: ast.AST) -> bool:
    """It computes nothing, so it may leave no trace."""
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    if isinstance(statement, ast.If):
        return ast.unparse(statement.test).endswith("TYPE_CHECKING")
    bare = isinstance(statement, ast.AnnAssign) and statement.value is None
    return bare or isinstance(statement, ast.Global | ast.Nonlocal | ast.Pass)


def _script_branches(name: str, text: str, ran: set[int]) -> Iterator[Branch]:
    tokens = tokenize(name, text)
    for missed, group in itertools.groupby(range(len(tokens)), lambda at: tokens[at].start not in ran):
        indexes = list(group)
        run = _trimmed(tokens[indexes[0] : indexes[-1] + 1])
        if not missed or not run:
            continue
        branch = Branch(name, range(run[0].line, run[-1].line + 1), _joined(run), run[0].line)
        if (called := FUNCTION.match(branch.code)) and called[1] not in STATEMENTS:
            branch = branch._replace(way_in=f"a call of {called[1]}()", function=called[1])
        if test := _condition(tokens[: indexes[0]]):
            way_in = f"`{clip(_joined(test), 80)}` to be true at line {test[0].line}"
            branch = branch._replace(entrance=test[0].line, condition=_joined(test), way_in=way_in)
        yield branch


def _trimmed(tokens: list[Token]) -> list[Token]:
    """Without the punctuation that only joins a branch to what is around it."""
    start, end = 0, len(tokens)
    while start < end and tokens[start].text in ("else", "{", "}", ";", "?", ":", ")", ","):
        start += 1
    while start < end and tokens[end - 1].text in ("{", "}", ";", ","):
        end -= 1
    return tokens[start:end]


def _condition(before: list[Token]) -> list[Token]:
    """The test of the `if` or `while` that these tokens end with, if they do."""
    end = len(before) - bool(before and before[-1].text == "{")
    depth = 0
    for at in range(end - 1, 0, -1):
        depth += (before[at].text == ")") - (before[at].text == "(")
        if depth <= 0:
            return before[at + 1 : end - 1] if before[at - 1].text in ("if", "while") else []
    return []


def _joined(tokens: Iterable[Token]) -> str:
    text, end = "", 0
    for token in tokens:
        text += (" " if text and token.start > end else "") + token.text
        end = token.start + len(token.text)
    return text

"""Mechanical changes to Python functions, and the results of calling one. oracle_edits.mjs does both for JavaScript.

python oracle_edits.py edits FILE NAME...      prints {"wrong": [[line, what, source]], "same": [[what, source]]}
python oracle_edits.py call FILE:NAME RICH     prints a digest of the results on inputs from the expression RICH
"""

import ast
import copy
import hashlib
import importlib
import json
import resource
import sys
from collections.abc import Iterator

import oracle_inputs

RICH_INPUTS = 5000
SWAPS = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq}
SWAPS |= {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.And: ast.Or, ast.Or: ast.And}


def wrong_forms(node):
    """What could stand in the node's place, each with its name."""
    if isinstance(node, ast.Compare):
        for at, operator in enumerate(node.ops):
            if type(operator) in SWAPS:
                operators = [*node.ops[:at], SWAPS[type(operator)](), *node.ops[at + 1 :]]
                yield "comparison", ast.Compare(node.left, operators, node.comparators)
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign) and type(node.op) in SWAPS:
        swapped = copy.copy(node)
        swapped.op = SWAPS[type(node.op)]()
        yield "operator", swapped
    if isinstance(node, ast.BoolOp):
        yield from (("dropped operand", operand) for operand in node.values)
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield "constant", ast.Constant(not node.value if isinstance(node.value, bool) else node.value + 1)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and not node.args:
        yield "dropped call", node.func.value
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and len(node.args) == 1:
        yield "dropped call", node.args[0]
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if isinstance(node, ast.Expr | ast.AugAssign | ast.Raise | ast.Break | ast.Continue) and not is_docstring:
        yield "dropped statement", ast.Pass()
    if isinstance(node, ast.If) and not node.orelse:
        yield "dropped branch", ast.Pass()


def replaced(source, node, new):
    lines = source.encode().splitlines(keepends=True)
    start = len(b"".join(lines[: node.lineno - 1])) + node.col_offset
    end = len(b"".join(lines[: node.end_lineno - 1])) + node.end_col_offset
    text = ast.unparse(ast.fix_missing_locations(new)).replace("\n", "\n" + " " * node.col_offset)
    text = f"({text})" if isinstance(new, ast.expr) else text
    return (source.encode()[:start] + text.encode() + source.encode()[end:]).decode()


def rename_locals(function):
    names = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    local = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    local -= {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    for node in names:
        node.id += "_1" * (node.id in local)


def invert_branches(function):
    for node in list(ast.walk(function)):
        if isinstance(node, ast.If | ast.IfExp):
            node.test = ast.UnaryOp(ast.Not(), node.test)
            node.body, node.orelse = node.orelse or [ast.Pass()], node.body


def edits(file, *names):
    with open(file, encoding="utf-8") as opened:
        source = opened.read()

    def functions(tree):
        return [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name in names]

    nodes = [node for function in functions(ast.parse(source)) for line in function.body for node in ast.walk(line)]
    in_text = {part for node in nodes if isinstance(node, ast.JoinedStr) for part in ast.walk(node)}
    nodes = [node for node in nodes if node not in in_text]
    wrong = [[node.lineno, what, replaced(source, node, new)] for node in nodes for what, new in wrong_forms(node)]
    same = []
    for what, rewrite in (("renamed and reformatted", rename_locals), ("branches inverted", invert_branches)):
        tree = ast.parse(source)
        for function in functions(tree):
            rewrite(function)
        same.append([what, ast.unparse(tree) + "\n"])
    return {"wrong": wrong, "same": same}


def rich_inputs(expression):
    oracle_inputs.rng.seed(0)
    code = compile(expression, "rich", "eval")
    return (eval(code, vars(oracle_inputs)) for _ in range(RICH_INPUTS))


def drained(value):
    if isinstance(value, frozenset):
        return sorted(map(str, value))
    return [*map(drained, value)] if isinstance(value, Iterator | list | tuple) else value


def call(reference, expression):
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    file, name = reference.split(":")
    sys.path[:0] = ["src", "."]
    module = file.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    function, digest = getattr(importlib.import_module(module), name), hashlib.sha256()
    for arguments in rich_inputs(expression):
        try:
            result = function(*arguments)
            result = type(result).__name__, drained(result)
        except MemoryError:
            raise
        except Exception as error:
            result = error
        digest.update(repr(result).encode())
    return digest.hexdigest()


if __name__ == "__main__":
    print(json.dumps({"edits": edits, "call": call}[sys.argv[1]](*sys.argv[2:])))

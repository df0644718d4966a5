"""The size of code in names, values and operations. It falls when what was said twice is said once.

Names of any length count one, and layout, brackets, comments, docstrings and Python's annotations count nothing.
A count of the repeats alone could be won by disguising one copy, which can only raise this count.
"""

import ast
import re

from autoimprove.workloads.text import counts

# These only hold other nodes, so `a, b = 1, 2` counts the same as two assignments.
CONTAINERS = (ast.Module, ast.Expr, ast.Assign, ast.AnnAssign, ast.Tuple, ast.Import, ast.ImportFrom, ast.arguments)
# These have an operator or an item as a child, which is what counts.
WRAPPERS = (ast.BinOp, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.AugAssign, ast.With, ast.JoinedStr, ast.expr_context)
ANNOTATIONS = ("annotation", "returns")


def count(name: str, code: str) -> int:
    if tree := counts.python_tree(name, code):
        return _python(tree)
    lexer = counts.lexer_for(name, code)
    if not lexer:
        return _in_text(code)
    from pygments.token import Keyword, Punctuation

    # A declaring keyword counts nothing, so `let a, b` is no smaller than `let a; let b`.
    kept = [
        " " if counts.is_comment(kind) or kind in Punctuation or kind in Keyword.Declaration else piece
        for kind, piece in lexer.get_tokens(code)
    ]
    return _in_text("".join(kept))


def _python(tree: ast.AST) -> int:
    total, waiting = 0, [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue
        if isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            total += max(1, _in_text(str(node.value)))  # or code could hide in a string
        elif not isinstance(node, CONTAINERS + WRAPPERS):
            total += 1
        annotations = [getattr(node, field, None) for field in ANNOTATIONS]
        waiting += [child for child in ast.iter_child_nodes(node) if child not in annotations]
    return total


def _in_text(text: str) -> int:
    return len(re.findall(r"[\w$]+|[^\w\s$()\[\]{},;'\"`]", text))

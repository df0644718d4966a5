"""The names that a Python module offers, and how a new version of it would break their users."""

import ast
from collections.abc import Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef


def public(module: ast.Module, file_name: str, is_script: bool, in_package: bool) -> set[str]:
    """A script offers nothing, and only a package's variables are taken to be meant for others."""
    if (listed := _all(module)) is not None:
        return listed
    kinds: list[type] = [] if is_script else [ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef]
    if in_package and not is_script:
        kinds += [ast.Assign, ast.AnnAssign]
    bindings = {name: node for name, node in _bindings(module.body).items() if _is_public(name)}
    # What a package's __init__.py takes from its own modules, it takes in order to offer it.
    offered = {name for name, node in bindings.items() if isinstance(node, ast.ImportFrom) and node.level}
    return {name for name, node in bindings.items() if type(node) in kinds} | (
        offered if file_name == "__init__.py" else set()
    )


def changes(old: ast.Module, new: ast.Module) -> Iterator[tuple[str, str]]:
    """Each top-level name that is gone or takes other calls, with what happened to it."""
    before, after = _bindings(old.body), _bindings(new.body)
    cannot_tell = any(name not in before for name in after if name == "__getattr__" or name.startswith("*"))
    for name, node in before.items():
        if name in after:
            yield from ((name, what) for what in _differences(name, node, after[name]))
        elif not cannot_tell and not name.startswith("*"):
            yield name, f"`{name}` is gone"
    if (listed := _all(new)) is not None:
        yield from ((name, f"`{name}` is not in __all__") for name in sorted((_all(old) or set()) - listed))


def _is_public(name: str) -> bool:
    return not name.startswith("_") or (name.endswith("__") and name not in ("__slots__", "__post_init__"))


def _all(module: ast.Module) -> set[str] | None:
    nodes = [node for node in _statements(module.body) if "__all__" in _assigned(node)]
    texts = {part.value for node in nodes for part in ast.walk(node) if isinstance(part, ast.Constant)}
    return {text for text in texts if isinstance(text, str)} if nodes else None


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Those that run on import, through `if` and `try` too."""
    for node in body:
        if isinstance(node, ast.Try):
            handlers = [line for handler in node.handlers for line in handler.body]
            yield from _statements(handlers + node.body + node.orelse + node.finalbody)
        elif not isinstance(node, ast.If):
            yield node
        elif not any(word in ast.unparse(node.test) for word in ("__main__", "TYPE_CHECKING")):
            yield from _statements(node.orelse + node.body)


def _assigned(node: ast.stmt) -> list[str]:
    if not isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        return []
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    parts = [part for target in targets for part in ast.walk(target)]
    return [part.id for part in parts if isinstance(part, ast.Name) and _is_stored(part)]


def _bindings(body: list[ast.stmt]) -> dict[str, ast.stmt]:
    found: dict[str, ast.stmt] = {}
    for node in _statements(body):
        if isinstance(node, Definition):
            found[node.name] = node
        elif isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                found[f"*{ast.unparse(node)}" if alias.name == "*" else alias.asname or alias.name] = node
        elif isinstance(node, ast.Delete):
            for target in node.targets:
                found.pop(ast.unparse(target), None)
        else:
            found |= dict.fromkeys(_assigned(node), node)
    return found


def _differences(name: str, old: ast.stmt, new: ast.stmt) -> Iterator[str]:
    if isinstance(old, Function) and isinstance(new, Function):
        if isinstance(old, ast.AsyncFunctionDef) != isinstance(new, ast.AsyncFunctionDef):
            yield f"`{name}` gained or lost `async`"
        elif not _is_property(old) and (what := _broken_call(old.args, new.args)):
            yield f"`{name}` {what}"
    elif isinstance(old, ast.ClassDef) and isinstance(new, ast.ClassDef):
        members = _bindings(new.body)
        attributes = {part.attr for part in ast.walk(new) if isinstance(part, ast.Attribute) and _is_stored(part)}
        inherits_more = not _heritage(new) <= _heritage(old)
        for member, node in _bindings(old.body).items():
            if _is_public(member) and member in members:
                yield from _differences(f"{name}.{member}", node, members[member])
            elif _is_public(member) and member not in attributes and not inherits_more:
                yield f"`{name}.{member}` is gone"


def _is_stored(node: ast.Name | ast.Attribute) -> bool:
    return isinstance(node.ctx, ast.Store)


def _is_property(function: Function) -> bool:
    return any(ast.unparse(each).endswith(("property", ".setter", ".deleter")) for each in function.decorator_list)


def _heritage(node: ast.ClassDef) -> set[str]:
    return {ast.unparse(each) for each in node.bases + node.decorator_list}


def _broken_call(old: ast.arguments, new: ast.arguments) -> str | None:
    before, after = _defaults(old), _defaults(new)
    for place, parameter in enumerate(old.posonlyargs):  # callers cannot name these, so they may be renamed
        if place < len(new.posonlyargs + new.args):
            after[parameter.arg] = after.pop((new.posonlyargs + new.args)[place].arg, None)
    for name, default in before.items():
        if name not in after:
            return f"lost its parameter `{name}`"
        now = after[name]
        if default and (now is None or (_is_literal(default, now) and ast.dump(default) != ast.dump(now))):
            return f"lost the default `{name}={ast.unparse(default)}`"
    if required := [name for name, default in after.items() if name not in before and not default]:
        return f"now requires `{required[0]}`"
    positions = [parameter.arg for parameter in new.posonlyargs + new.args][len(old.posonlyargs) :]
    if positions[: len(old.args)] != [parameter.arg for parameter in old.args]:
        return "takes its parameters in other positions"
    if (old.vararg and not new.vararg) or (old.kwarg and not new.kwarg) or len(new.posonlyargs) > len(old.posonlyargs):
        return "takes fewer kinds of call"
    return None


def _is_literal(*nodes: ast.expr) -> bool:
    return all(isinstance(node, ast.Constant) for node in nodes)


def _defaults(arguments: ast.arguments) -> dict[str, ast.expr | None]:
    positional = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults + arguments.kw_defaults
    return {each.arg: default for each, default in zip(positional + arguments.kwonlyargs, defaults, strict=True)}

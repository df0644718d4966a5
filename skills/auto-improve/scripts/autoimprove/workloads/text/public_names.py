"""Whatever other code could import from the target must still be there, and take the same calls."""

import re
from pathlib import PurePosixPath

from autoimprove.brief.schema import SOURCE_FILES
from autoimprove.errors import Rejected
from autoimprove.version import Version
from autoimprove.wording import listing
from autoimprove.workloads.context import Context


def check(context: Context, candidate: Version) -> None:
    for file in context.original.changed(candidate):
        if candidate.state(file).data is None and is_named(context, file):
            raise Rejected("incorrect", f"{file} was deleted")  # only a folder or a glob may lose files
        before, after = context.original.state(file).data, candidate.state(file).data or b""
        if before is None:
            continue
        if file.endswith(".py"):
            broken = _python(context, candidate, file, before, after)
        elif file.endswith((*SOURCE_FILES, ".jsx")):
            from autoimprove.workloads.text import javascript_exports

            broken = javascript_exports.changes(before.decode(errors="replace"), after.decode(errors="replace"))
        else:
            continue
        if broken:
            advice = "Other code may rely on that. Keep each public name and the calls that it takes; you may add more."
            raise Rejected("incorrect", f"in {file}, {listing(broken)}.\n{advice}")


def is_named(context: Context, file: str) -> bool:
    """Whether it is a target by its own name, and not only by a pattern."""
    return all("*" not in target for target in context.brief.target) or file in map(context.path, context.brief.target)


def _python(context: Context, candidate: Version, file: str, before: bytes, after: bytes) -> list[str]:
    from autoimprove.workloads.text import counts, python_names

    old, new = counts.python_tree(file, before), counts.python_tree(file, after)
    if old is None or new is None:  # running it will say what is wrong
        return []
    path = PurePosixPath(file)
    in_package = str(path.with_name("__init__.py")) in _beside(context, path)
    is_script = path.name == "__main__.py" or (not in_package and _is_run(path, context.brief.workload.command))
    public = python_names.public(old, path.name, is_script, in_package)
    if not is_named(context, file) and re.match(r"_[^_]", _module(path)):
        public = set()  # a private module of a folder may be split, renamed or merged
    found = python_names.changes(old, new)
    return [what for name, what in found if name in public or _is_used_elsewhere(context, candidate, path, name)]


def _module(path: PurePosixPath) -> str:
    return path.parent.name if path.stem == "__init__" else path.stem


def _beside(context: Context, path: PurePosixPath) -> list[str]:
    return [entry.path for entry in context.frozen.children("/".join(path.parts[:-1]))]


def _is_run(path: PurePosixPath, command: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(path.name)}\b|-m +{re.escape(path.stem)}\b", command))


def _is_used_elsewhere(context: Context, candidate: Version, path: PurePosixPath, name: str) -> bool:
    module = re.escape(_module(path))
    use = re.compile(rf"\b{module}\.{name}\b|\b{module} +import +(\([^)]*|.*)\b{name}\b".encode())
    others = [file for file in context.frozen.mentioning(name) if file not in context.original.files]
    sources = {file: context.frozen.read(file) for file in others}
    sources |= {file: state.data or b"" for file, state in candidate.files.items() if file != str(path)}
    return any(name.encode() in code and use.search(code) for file, code in sources.items() if file.endswith(".py"))

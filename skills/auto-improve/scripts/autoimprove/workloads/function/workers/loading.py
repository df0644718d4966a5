"""Import the user's code from the private copy, and from nowhere else, and say where it failed."""

from __future__ import annotations

import importlib
import importlib.util
import opcode
import os
import sys
from typing import Any

_copies: list[str] = []  # the private copy's folder, as named and with links resolved


def set_path(roots: list[str], trees: list[str], copy: str) -> None:
    """Put the copy first, and redirect entries that an editable install points at the user's tree."""

    def redirect(entry: str) -> str:
        for tree in trees:
            if (entry + os.sep).startswith(tree + os.sep) and not entry.startswith((sys.prefix, sys.base_prefix)):
                return copy + entry[len(tree) :]
        return entry

    _copies[:] = [os.path.join(folder, "") for folder in (copy, os.path.realpath(copy))]
    sys.path[:] = dict.fromkeys([*roots, *map(redirect, sys.path)])


def is_own(file: str) -> bool:
    """Whether a source file is the project's, and not a library's."""
    return file.startswith(tuple(_copies)) and f"{os.sep}site-packages{os.sep}" not in file


def on_purpose(error: BaseException) -> bool:
    """Whether a `raise` or an `assert` in the project made this error, and not the interpreter or a library."""
    innermost = error.__traceback__
    while innermost and innermost.tb_next:
        innermost = innermost.tb_next
    if innermost is None or not is_own(innermost.tb_frame.f_code.co_filename):
        return False
    return innermost.tb_frame.f_code.co_code[innermost.tb_lasti] == opcode.opmap["RAISE_VARARGS"]


def find(reference: str) -> Any:
    file, _, name = reference.rpartition(":")
    found = _import(os.path.abspath(file))
    for part in name.split("."):
        found = getattr(found, part)
    return found


def _import(file: str) -> Any:
    """Under the name that other modules would use for it, so that it is loaded once."""
    root = os.path.dirname(file)
    while os.path.exists(os.path.join(root, "__init__.py")):
        root = os.path.dirname(root)
    if root not in sys.path:
        sys.path.append(root)
    for entry in sorted((e for e in sys.path if file.startswith(e + os.sep) and len(e) <= len(root)), key=len)[::-1]:
        name = os.path.relpath(file, entry)[: -len(".py")].replace(os.sep, ".").removesuffix(".__init__")
        try:
            spec = importlib.util.find_spec(name)
            if spec and spec.origin and os.path.realpath(spec.origin) == os.path.realpath(file):
                return importlib.import_module(name)
        except (ImportError, ValueError) as error:
            if "relative import" not in str(error) and getattr(error, "name", None) not in (name, None):
                raise
    # Its name is taken, or is not one that can be imported.
    name = f"auto_improve_{os.path.basename(file)[:-3]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


def check_origin(targets: list[str]) -> None:
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if file in targets:
            raise ImportError(f"{file} was imported from the working tree, not from the private copy")


def seed_random(seed: int) -> None:
    for name in ("random", "numpy.random"):
        if name in sys.modules:
            sys.modules[name].seed(seed % 2**32)


def trace(error: BaseException | None) -> str:
    """The end of a traceback, less this package's frames and the import machinery's."""
    if error is None:
        return ""
    import traceback

    ours = (os.path.dirname(__file__), "<frozen", os.path.join(os.path.dirname(os.__file__), "importlib"))
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
    lines = traceback.format_list(frames[-3:]) + traceback.format_exception_only(type(error), error)
    return "".join(lines)[-1500:].rstrip()

"""A C or C++ file: timed when optimised, and checked for memory errors in a second build."""

import os
import re
import shlex
from pathlib import Path

from autoimprove import bundled
from autoimprove.errors import Misuse
from autoimprove.files import read_text
from autoimprove.observe.scaffold import Draft, in_judge_folder, stubs

SUFFIXES = (".c", ".cc", ".cpp", ".cxx")


def fill(draft: Draft, file: str, driver: str) -> str:
    """Returns the oracle's command."""
    if not re.search(r"\bmain\s*\(", read_text(Path(driver or file))):
        fix = "give `--driver FILE`: a program that reads standard input, calls the library and prints the results"
        raise Misuse(f"{driver or file} has no `main`", fix)
    sources = [os.path.join(".", os.path.relpath(name)) for name in (file, driver) if name]
    compiler = "cc" if all(name.endswith(".c") for name in sources) else "c++"
    folders = dict.fromkeys([os.path.dirname(sources[0]), *filter(os.path.isdir, ["include"])])
    arguments = shlex.join([*(f"-I{folder}" for folder in folders), *sources, "-lm"])
    script, sanitize = in_judge_folder("inputs.py"), in_judge_folder("sanitize.sh")
    build, inputs = f"{compiler} -O2 -o program {arguments}", f"python3 {script}"
    draft.brief["workload"] = {"build": build, "command": "./program", "inputs": inputs}
    draft.brief["oracle"] = {"same_as_original": True}
    draft.files = {script: stubs.INPUT_SCRIPT, sanitize: read_text(bundled.FOLDER / "recipes" / "sanitize.sh")}
    draft.to_do.append(f"make {script} print what real callers send, edge cases and errors included")
    draft.to_do.append("add any other sources and flags to both `workload.build` and `oracle.command`")
    return f"sh {sanitize} {shlex.quote(inputs)} {compiler} {arguments}"

"""How many small wrong edits of real functions the oracle catches, and whether it rejects any that change nothing.

    python benchmarks/oracle.py [--held-out] [--quick] [--show] [NAME...]

An edit is wrong if the package's own tests or 5,000 rich inputs say so; the harness has no part in that. Each is then
tried with a plain generator as the only judge. The metric is `bytes` and the original is padded with a comment, so
every edit wins and only the oracle can stop it. Results are cached, so a run can be made in parts.
"""

import json
import os
import random
import resource
import shlex
import shutil
import subprocess
import sys
import tarfile
import tomllib
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import oracle_edits
from common import LAUNCHER, QUICK, REPO, met, ours, scratch, table

from autoimprove.files import cache_folder, digest

HERE, CACHE = Path(__file__).resolve().parent, cache_folder() / "peers" / "oracle"
RELEASE = "7919126"
NODE_TOOLS = ["acorn@8.11.3", "esbuild@0.21.5", "tape@5.7.5"]
EDITS = 8  # wrong ones for each function, drawn at random
HANG_SECONDS = 3  # of CPU; an original takes well under one
PYTEST = "-m pytest -xq -c /dev/null --rootdir . --noconftest"  # the packages' own settings need older plugins
WRONG = ("incorrect", "crashed", "timeout")
ENVIRONMENT = {**os.environ, "NODE_PATH": str(CACHE / "node_modules")}


def run(command, cwd, given=None):
    return subprocess.run(command, cwd=cwd, env=ENVIRONMENT, input=given, capture_output=True, text=True)


def cached(name, make):
    file = CACHE / f"{name}.json"
    if not file.exists():
        file.write_text(json.dumps(make()))
    return json.loads(file.read_text())


def unpacked(package):
    """A source release, since that is where the tests are."""
    folder = CACHE / package
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with scratch({}) as download:
            pip = ["python3", "-m", "pip", "download", "--no-deps", "--no-binary", package.split("==")[0]]
            run([*(pip if "==" in package else ["npm", "pack"]), package], download).check_returncode()
            with tarfile.open(next(download.iterdir())) as archive:
                archive.extractall(download / "out", filter="data")
            shutil.move(next((download / "out").iterdir()), folder)
    return folder


def released():
    folder = CACHE / RELEASE
    if not folder.exists():
        subprocess.run(["git", "archive", f"--prefix={RELEASE}/", "-o", f"{folder}.tar", RELEASE], cwd=REPO, check=True)
        subprocess.run(["tar", "xf", f"{folder}.tar"], cwd=CACHE, check=True)
    return str(folder / "scripts" / "auto-improve")


class Case:
    def __init__(self, name, package, function, plain, rich, edit=(), tests="", held_out=False):
        self.name, self.package, self.function, self.plain, self.rich = name, package, function, plain, rich
        self.tests, self.held_out = tests, held_out
        self.file, called = function.split(":")
        self.edited = edit or [called]
        self.python = self.file.endswith(".py")
        self.tool = [sys.executable, HERE / "oracle_edits.py"] if self.python else ["node", HERE / "oracle_edits.mjs"]
        self.key = f"{name}-{digest(repr([package, function, plain, rich, edit, tests, EDITS]).encode())[:8]}"

    def behaviour(self, folder, source):
        """A digest of its results on the rich inputs, and whether the tests pass. None if it hangs."""
        (folder / self.file).write_text(source)
        shutil.rmtree((folder / self.file).parent / "__pycache__", ignore_errors=True)
        given = None if self.python else json.dumps(list(oracle_edits.rich_inputs(self.rich)))
        pytest = f"PYTHONPATH=src:. {shlex.quote(sys.executable)} {PYTEST} {self.tests}"
        tests = pytest if self.python else f"node {shlex.quote(str(CACHE / 'node_modules/tape/bin/tape'))} {self.tests}"
        call = shlex.join([*map(str, self.tool), "call", self.function, self.rich])
        results = run(["sh", "-c", f"ulimit -c 0; ulimit -t {HANG_SECONDS}; {call}"], folder, given)
        if results.returncode:
            return None
        passes = run(["sh", "-c", f"ulimit -t 30; {tests}"], folder).returncode == 0 if self.tests else None
        return results.stdout, passes

    def establish(self):
        """Edits that hang are left out: any judge catches those, and only slowly."""
        with scratch({}) as folder:
            shutil.copytree(unpacked(self.package), folder, dirs_exist_ok=True)
            made = json.loads(run([*self.tool, "edits", self.file, *self.edited], folder).stdout)
            usual = self.behaviour(folder, (folder / self.file).read_text())
            assert usual and usual[1] is not False, f"{self.name} fails as released"
            for what, source in made["same"]:
                assert self.behaviour(folder, source) == usual, f"{self.name}: {what} is no mere rewrite"
            edits = [{"what": what, "wrong": False, "source": source} for what, source in made["same"]]
            random.Random(self.name).shuffle(made["wrong"])
            for line, what, source in made["wrong"]:
                if len(edits) < EDITS + len(made["same"]) and (found := self.behaviour(folder, source)) not in (
                    usual,
                    None,
                ):
                    edits.append({"what": f"{what}, line {line}", "wrong": True, "source": source, "tests": found[1]})
        return edits

    def project(self, sources):
        """The package's code with no tests, and a judge."""
        folder, comment = unpacked(self.package), "#" if self.python else "//"
        top = folder / self.file.removesuffix("/".join(self.file.removeprefix("src/").split("/")[1:]))
        paths = [path for path in top.rglob("*.py") if "tests" not in path.parts] if top.is_dir() else []
        files = {str(path.relative_to(folder)): path.read_text() for path in [*paths, folder / self.file]}
        padding = max(map(len, sources)) + 1000 - len(files[self.file])
        files[self.file] += f"\n{comment} {'-' * padding}\n"
        helpers = (HERE / "oracle_inputs.py").read_text().partition("# The harness is never shown")[0]
        files["judge/inputs.py"] = (
            f"{helpers}def generate(given):\n    global rng\n    rng = given\n    return {self.plain}\n"
        )
        workload = {"function": self.function, "inputs": "judge/inputs.py:generate", "python": sys.executable}
        brief = {"goal": "Shorten it", "target": self.file, "workload": workload, "metric": "bytes"}
        files["auto-improve.yaml"] = json.dumps(
            brief | {"oracle": {"same_as_original": True}, "budget": {"iterations": 99}}
        )
        return files

    def verdicts(self, edits, program):
        found = []
        with scratch(self.project([edit["source"] for edit in edits])) as folder, scratch({}) as saved:
            ours(folder, "start", "--foreground", program=program)
            shutil.copytree(folder, saved, dirs_exist_ok=True)
            for edit in edits:
                (folder / self.file).write_text(edit["source"])
                answer = json.loads(run([program, "try", "-m", edit["what"], "--json"], folder).stdout)
                found.append([answer.get("reason", "no verdict"), answer.get("error") or answer["why"]])
                if found[-1][0] == "better":  # so that each edit meets the original
                    shutil.rmtree(folder / ".auto-improve")
                    shutil.copytree(saved, folder, dirs_exist_ok=True)
            ours(folder, "abort", program=program)
        return found


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def checkout():
    """Changes with any byte of the harness."""
    package = REPO / "skills" / "auto-improve" / "scripts" / "autoimprove"
    files = sorted(path for path in package.rglob("*") if path.suffix in (".py", ".mjs"))
    return digest(b"".join(path.read_bytes() for path in files))[:12]


def timed_verdicts(case, edits):
    began = children_seconds()
    return case.verdicts(edits, LAUNCHER), children_seconds() - began


def tally(case):
    edits = cached(f"{case.key}-edits", case.establish)
    before = cached(f"{case.key}-{RELEASE}", lambda: case.verdicts(edits, released()))
    now, seconds = cached(f"{case.key}-{checkout()}", lambda: timed_verdicts(case, edits))
    counts = Counter(functions=1, seconds=seconds)
    for edit, (old, _), (reason, why) in zip(edits, before, now, strict=True):
        if edit["wrong"]:
            counts.update(edits=1, wrong=reason in WRONG, unverified=reason == "unverified", released=old in WRONG)
            counts.update(tested=edit["tests"] is not None, tests=edit["tests"] is False)
        else:
            counts.update(rewrites=1, rejected=reason != "better", rejected_before=old != "better")
        as_hoped = reason in (*WRONG, "unverified") if edit["wrong"] else reason == "better"
        if not as_hoped or "--show" in sys.argv:
            print(f"{case.name}: {edit['what']}: {reason}: {why[:400]}", file=sys.stderr)
    print(f"{case.name}: {json.dumps(counts)}", file=sys.stderr)
    return counts


def share(part, whole):
    return f"{part} of {whole} ({part / whole:.0%})" if whole else "none shipped"


def row(title, counts):
    caught = share(counts["wrong"] + counts["unverified"], counts["edits"])
    others = share(counts["released"], counts["edits"]), share(counts["tests"], counts["tested"])
    rejected = f"{counts['rejected']} of {counts['rewrites']} ({counts['rejected_before']})"
    return title, counts["functions"], caught, counts["wrong"], counts["unverified"], *others, rejected


def main():
    cases = [Case(name, **keys) for name, keys in tomllib.loads((HERE / "oracle.toml").read_text()).items()]
    named = [case for case in cases if case.name in sys.argv]
    cases = named or [case for case in cases if not case.held_out or "--held-out" in sys.argv]
    if not (CACHE / "node_modules").exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        run(["npm", "install", "--prefix", ".", "--ignore-scripts", *NODE_TOOLS], CACHE).check_returncode()
    groups = {}
    cases = cases[:: 12 if QUICK else 1]
    released()
    for case in cases:  # before they run side by side, since some share a package
        unpacked(case.package)
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        for case, counts in zip(cases, pool.map(tally, cases), strict=True):
            registry = "PyPI" if case.python else "npm"
            title = "Held out" if case.held_out else registry
            groups[title] = groups.get(title, Counter()) + counts
    total = groups["All"] = sum(groups.values(), Counter())
    header = ["", "Functions", "Wrong edits caught", "as wrong", "as unverified", f"By {RELEASE}", "By their own tests"]
    table("The oracle", [*header, f"Rewrites rejected (by {RELEASE})"], [row(*group) for group in groups.items()])
    caught = (total["wrong"] + total["unverified"]) / total["edits"]
    print(f"\n95% caught: {met(caught >= 0.95)}. No rewrite rejected: {met(not total['rejected'])}.")
    print(f"This checkout's verdicts took {total['seconds']:.0f} s of CPU.")


if __name__ == "__main__":
    main()

"""The cost of the harness itself: every command, on a small repo and a large one, beside evo."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil
import workloads
from common import INSTALLED, LAUNCHER, QUICK, REPO, met, ours, peer_python, scratch, table, timed

from autoimprove.process import system
from autoimprove.run import ratchet
from autoimprove.run.session import opened

REPEATS = 2 if QUICK else 9
BRIEF = "target: docs/copy.txt\nmetric: words\noracle: {must_keep: [30 days]}\nbudget: {iterations: 5000}\n"
NO_TELEMETRY = {"EVO_TELEMETRY": "0", "DO_NOT_TRACK": "1", "EVO_SKIP_VERSION_CHECK": "1"}
for role in ("AUTHOR", "COMMITTER"):
    os.environ |= {f"GIT_{role}_NAME": "benchmark", f"GIT_{role}_EMAIL": "benchmark@example.invalid"}


def text(sentences: int) -> str:
    return "Refunds are paid within 30 days.\n" + "".join(f"This is sentence number {n}.\n" for n in range(sentences))


@contextlib.contextmanager
def repo(files: int, more: dict[str, str] | None = None) -> Iterator[Path]:
    """With as many ignored files again in node_modules."""
    tree = {"auto-improve.yaml": BRIEF, "docs/copy.txt": text(50), ".gitignore": "node_modules/\n", **(more or {})}
    for top in ("lib", "node_modules"):
        tree |= {f"{top}/{n // 400}/{n // 20}/{n}.js": f"export const value = {n};\n" * 40 for n in range(files)}
    with scratch(tree) as folder:
        time.sleep(1.1)  # git rereads files that are as new as its index
        timed(["sh", "-c", "git init -q && git add -A && git -c gc.auto=0 commit -qm first"], folder)
        yield folder


def every_command(folder: Path, program: str) -> dict[str, float]:
    times = defaultdict(list)

    def clock(name: str, *arguments: str) -> None:
        times[name].append(ours(folder, name, *arguments, program=program)[0])

    for _ in range(1 if QUICK else 3):
        (folder / "docs/copy.txt").write_text(text(50))
        for name in ("isolation", "snapshot", "revert"):
            clock(name, "docs/copy.txt")
        clock("audit")
        clock("start")
        clock("abort")
        clock("start")
        for number in range(REPEATS):  # keeps and reverts in turn
            (folder / "docs/copy.txt").write_text(text(60 + number if number % 2 else 49 - number))
            clock("try", "-m", "a change")
        for name in ("status", "log", "budget"):
            clock(name)
        clock("show", "1")
        clock("finish")
        clock("clean")
        (folder / "docs/copy.txt").write_text(text(50))
        with scratch({"work.py": workloads.PYTHON.version(), "candidates/1.txt": text(9)}) as other:
            times["init"].append(ours(other, "init", "work.py", program=program)[0])
            clock("install", str(other))
            clock("run", "--candidates", str(other / "candidates"))
        clock("bench", "true")
    return {name: median(seconds) for name, seconds in times.items()}


def evo_experiment() -> float:
    """`evo new` and `evo run`, with a benchmark that only prints a score."""
    evo, environment = peer_python("evo", "evo-hq-cli").with_name("evo"), os.environ | NO_TELEMETRY
    with repo(10, {"score.sh": 'echo "{\\"score\\": $(wc -w <docs/copy.txt)}"\n'}) as folder:

        def call(*arguments: str) -> tuple[float, str]:
            return timed([evo, *arguments], folder, env=environment)

        options = "--metric", "min", "--host", "generic", "--per-exp-timeout", "60"
        call("init", "--target", "docs/copy.txt", "--benchmark", "sh score.sh", *options)
        for name in ("supervisor.pid", "dashboard.pid"):  # its dashboard would take CPU from what is timed
            with contextlib.suppress(FileNotFoundError, psutil.Error):
                process = psutil.Process(int((folder / ".evo" / name).read_text()))
                for member in (process, *process.children(recursive=True)):
                    member.kill()
        times = []
        for number in range(REPEATS):
            making, out = call("new", "--parent", "root", "-m", "a change")
            made = json.JSONDecoder().raw_decode(out, out.index("{"))[0]
            Path(made["worktree"], "docs/copy.txt").write_text(text(49 - number))
            times.append(making + call("run", made["id"])[0])
        return median(times)


def after_many_tries() -> list[list[str]]:
    def times(folder: Path) -> dict[str, float]:
        return {name: median(ours(folder, name)[0] for _ in range(REPEATS)) for name in ("status", "log")}

    with repo(10) as folder:
        ours(folder, "start")
        empty = times(folder)
        with opened(folder, "benchmark") as session:
            for number in range(50 if QUICK else 1000):
                (folder / "docs/copy.txt").write_text(f"{text(50)}One more, number {number}.\n")
                ratchet.attempt(session, f"idea {number}")
        rows = []
        for name, seconds in times(folder).items():
            ratio, lines = seconds / empty[name], timed([LAUNCHER, name], folder)[1].count("\n")
            figure = f"{seconds:.3f} s, {ratio:.2f}x an empty run; {lines} lines"
            rows.append(
                [f"`{name}` after 1,000 tries", figure, f"1.5x, one screen: {met(ratio <= 1.5 and lines <= 24)}"]
            )
        ours(folder, "abort")
        return rows


def hook_row() -> list[str]:
    with scratch({}) as folder:
        environment = os.environ | {"AUTO_IMPROVE_CACHE": str(folder)}
        seconds = median(timed([REPO / "hooks/dispatch"], folder, input="{}", env=environment)[0] for _ in range(20))
    return ["A hook, with no run open", f"{seconds * 1e3:.1f} ms", f"50 ms: {met(seconds < 0.05)}"]


def memory_row(what: str, files: dict[str, str], target: str, candidate: str) -> list[str]:
    """The peak of the harness's own process over `start` and one `try`."""
    peak = 0
    with scratch(files) as folder:
        for arguments in (["start"], ["try", "-m", "large", "--foreground"]):
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([LAUNCHER, *arguments, "--json"], cwd=folder, **pipes) as process:
                began = time.perf_counter()
                while process.poll() is None:
                    peak = max(peak, system.peak_bytes(process.pid))
                    time.sleep(0.005)
                answer = json.load(process.stdout)
            assert "error" not in answer, answer
            (folder / target).write_text(candidate)
        ours(folder, "abort")
    figure = f"{peak >> 20} MB; `{answer['reason']}` after {time.perf_counter() - began:.1f} s"
    return [f"The harness's memory: {what}", figure, f"300 MB: {met(peak < 300 * 2**20)}"]


def memory_rows() -> Iterator[list[str]]:
    size = 10**6 if QUICK else 10**8
    inputs = f"def generate(rng):\n    return (rng.randbytes(10**5) * {size // 10**5},)\n"
    twice = "def work(data):\n    return data[::-1][::-1][::-1]\n"
    files = workloads.function("", "work.py", twice, 1, inputs).files
    yield memory_row("100 MB arguments and results", files, "work.py", "def work(data):\n    return data[::-1]\n")
    workload = f"{{command: 'sh copy.sh', inputs: 'head -c {size} /dev/urandom'}}"
    files = {
        "copy.sh": "cat | cat | cat\n",
        "auto-improve.yaml": workloads.BRIEF.format(target="copy.sh", workload=workload),
    }
    yield memory_row("100 MB through a command", files, "copy.sh", "cat\n")
    small = files | {"auto-improve.yaml": re.sub(r"-c \d+", "-c 1000", files["auto-improve.yaml"])}
    yield memory_row("a child that prints without end", small, "copy.sh", "yes\n")


def main() -> None:
    timed([LAUNCHER, "--help"], REPO)  # builds the environment, and bytecode for every command
    columns = {}
    for size, files in (("small", 10), ("large", 500 if QUICK else 20_000)):
        with repo(files) as folder:
            for name, program in (("launcher", LAUNCHER), ("entry point", INSTALLED)):
                columns[f"{size}, {name}"] = every_command(folder, program)
    small, large = columns["small, launcher"], columns["large, launcher"]
    rows = [[f"`{name}`", *(f"{column[name]:.2f}" for column in columns.values())] for name in small]
    table("Seconds per command, with a free metric", ["Command", *columns], rows)

    evo, scale = evo_experiment(), large["try"] / small["try"]
    speed = evo / small["try"]
    with scratch({}) as folder:
        demo = timed([LAUNCHER, "demo", "--json"], folder, env=os.environ | {"TMPDIR": str(folder)})[0]
        audit = ours(next(folder.glob("auto-improve-demo-*")), "audit")[0]
    with repo(500 if QUICK else 20_000, workloads.PYTHON.files) as folder:
        start = ours(folder, "start")[0]
        (folder / "work.py").write_text(workloads.PYTHON.version(0.05))
        attempt = ours(folder, "try", "-m", "planted")[0]
        ours(folder, "abort")
    rows = [
        [
            "`try` beside one evo experiment",
            f"{small['try']:.2f} s against {evo:.2f} s: {speed:.1f}x",
            f"3x: {met(speed >= 3)}",
        ],
        ["`try` in the large repo", f"{scale:.2f}x the small one", f"2x: {met(scale <= 2)}"],
        ["`start` in the large repo", f"{large['start']:.1f} s", f"10 s: {met(large['start'] < 10)}"],
        ["The same for a timed function", f"{start:.1f} s, then `try` {attempt:.1f} s", f"10 s: {met(start < 10)}"],
        ["`audit` of the demo", f"{audit:.1f} s (the whole demo: {demo:.1f} s)", f"10 s: {met(audit < 10)}"],
        *after_many_tries(),
        hook_row(),
        *(memory_rows() if sys.platform == "linux" else ()),
    ]
    table("The harness against its targets", ["Work", "Measured", "Target"], rows)


if __name__ == "__main__":
    main()

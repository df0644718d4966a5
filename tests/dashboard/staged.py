"""Made-up ledgers and a real Chromium, for the page's tests and its benchmark."""

import contextlib
import json
import random
import shutil

from playwright.sync_api import sync_playwright

from autoimprove.brief import Brief, Budget, Metric
from autoimprove.brief.schema import WorkloadSpec
from autoimprove.judges.base import Baseline, Verdict
from autoimprove.run import budget
from autoimprove.run.records import Run, Try
from autoimprove.run.store import Store, new_run_folder
from autoimprove.version import FileState, Version

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
OFFLINE = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
OFFLINE += ["--disable-component-update", "--disable-sync"]
SOURCE = "".join(f"line_{number} = {number}\n" for number in range(200))


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@contextlib.contextmanager
def dashboard(project, port=0):
    """The real command. Yields its URL."""
    with project.spawn("ui", "--port", port, "--json") as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()
        assert (process.wait(30), process.stderr.read()) == (0, "")


def version(text):
    return Version({"work.py": FileState(text.encode())})


def new_run(root, **fields):
    original = version(SOURCE)
    usual = {
        "kind": "function",
        "goal": "Make it faster",
        "budget": Budget(iterations=2000),
        "brief": Brief(metric=Metric(name="time"), workload=WorkloadSpec(function="work.py:work")),
        "baseline": Baseline(value=0.002, band=0.02, detectable=0.03),
        "targets": ["work.py"],
    }
    run = Run(started=budget.now(), original=original.id, incumbent=original.id, **usual | fields)
    store = Store(root, new_run_folder(root), run)
    store.keep_version(original)
    return store


def add(store, note="a change", reason="worse", gain=None, text=None, round=None, against=None, **fields):
    if gain is not None:
        after = 0.002 * (1 - gain)
        fields = {"gain": gain, "interval": (gain - 0.01, gain + 0.01), "before": 0.002, "after": after} | fields
    candidate = store.keep_version(version(text or f"x = {store.count() + 1}\n"))
    incumbent, verdict = against or store.run.incumbent, Verdict(reason=reason, **fields)
    store.run.incumbent = candidate if verdict.keep else store.run.incumbent
    return store.add_try(Try(note=note, candidate=candidate, incumbent=incumbent, verdict=verdict, round=round))


def long_run(root, tries):
    store, rng = new_run(root), random.Random(1)
    with store.transaction():
        for number in range(tries):
            gain = rng.gauss(-0.03, 0.035)
            reason = "better" if gain > 0.04 else "worse" if gain < -0.02 else "within-noise"
            verdict = (reason, gain) if rng.random() < 0.9 else ("incorrect", None)
            add(store, f"idea {number}", *verdict, text=SOURCE.replace(f"= {number % 200}\n", f"= -{number}\n"))
    return store

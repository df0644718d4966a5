"""How soon a long run is on the screen in Chromium, and what the page costs the run. The ledgers are made up."""

import sys
import time
from statistics import median
from typing import Any

import psutil
from common import QUICK, REPO, met, scratch, table

from autoimprove.report.page import document

sys.path += [str(REPO / "tests"), str(REPO / "tests" / "dashboard")]
import staged
from projects import Project

SIZES, REPEATS, IDLE_SECONDS = ((1000,), 1, 1) if QUICK else ((10, 1000, 5000), 5, 10)
# Milliseconds from the start of navigation to the frame after the one that holds the whole chart and the newest rows.
PAINTED = """async tries => {
    while (document.querySelectorAll(".mark").length < tries) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now();
}"""


def opening(browser: Any, url: str, tries: int) -> float:
    times = []
    for _ in range(REPEATS):
        page = browser.new_page()  # with an empty cache
        page.goto(url)
        times.append(page.evaluate(PAINTED, tries) / 1000)
        page.close()
    return median(times)


def measure(browser: Any, tries: int) -> tuple[list[object], list[object]]:
    with scratch({}) as folder:
        store = staged.long_run(folder, tries)
        began = time.perf_counter()
        report = document.write_report(store)
        writing = time.perf_counter() - began
        with staged.dashboard(Project(folder)) as url:
            live, saved = (opening(browser, address, tries) for address in (url, report.as_uri()))
            page = browser.new_page()
            page.goto(url)
            page.evaluate(PAINTED, tries)
            server = next(child for child in psutil.Process().children() if "ui" in child.cmdline())
            idle = server.cpu_percent(IDLE_SECONDS)
            began = time.perf_counter()
            staged.add(store, gain=-0.01)
            page.evaluate(PAINTED, tries + 1)
            delay = time.perf_counter() - began
            page.close()
        target = ["1 s", met(max(live, saved) <= 1)] if tries <= 1000 else ["none", ""]
        costs = [f"{delay:.2f} s", f"{idle:.1f}%", f"{writing:.2f} s", f"{report.stat().st_size / 1e6:.2f} MB"]
        return [f"{tries:,}", f"{live:.2f} s", f"{saved:.2f} s", *target], [f"{tries:,}", *costs]


if __name__ == "__main__":
    if not staged.CHROMIUM:
        raise SystemExit("this benchmark needs Chromium on PATH")
    with staged.chromium() as chromium:
        openings, costs = zip(*(measure(chromium, tries) for tries in SIZES), strict=True)
    table(f"Opening a run (median of {REPEATS})", ["Tries", "Dashboard", "report.html", "Target", ""], openings)
    header = ["Tries", "A new try is on the screen", "Server's share of a core, idle", "Writing report.html", "Size"]
    table("What the page costs", header, costs)

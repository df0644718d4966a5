"""An image iteration against its critical path, with model latencies simulated on loopback."""

import contextlib
import io
import itertools
import os
import re
import statistics
import sys
import threading
import time

import numpy as np
from common import LAUNCHER, QUICK, REPO, met, ours, scratch, table, timed
from PIL import Image

from autoimprove import bundled
from autoimprove.illustrate.judge import picture, style
from autoimprove.illustrate.judge.checks import ImageChecker

sys.path.insert(0, str(REPO / "tests"))
from fake_models import FakeModels

MUTATE, DRAW, LOOK = (0.3, 0.9, 0.3) if QUICK else (1.0, 3.0, 1.0)  # seconds; hosted models are slower
STYLE = style.parse((bundled.FOLDER / "style.yaml").read_text(), "style.yaml")
ASKED = [check for check in STYLE.checks if not check.pixels]
SVG = (bundled.FOLDER / "boat.svg").read_bytes()
DRAWING = picture.decode(picture.fitted(SVG, (16, 9))).convert("RGB")


def grainy(size, form, seed=0):
    """As heavy as a generated image, which is never flat."""
    clean = np.asarray(DRAWING.resize(size))
    noisy = clean + np.random.default_rng(seed).integers(-3, 4, clean.shape, dtype=np.int16)
    data = io.BytesIO()
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(data, form, quality=92, compress_level=1)
    return data.getvalue()


def iteration_seconds(size, form, wins, count, in_turn=False):
    """The median time from one mutation request to the next. `in_turn` answers one call at a time."""
    # No two images are the same, so none is spared its judging as a repeat.
    images = [grainy(size, form, seed) for seed in range(3 * count + 1)]
    starts, turn = [], threading.Lock() if in_turn else contextlib.nullcontext()

    def script(call):
        if not call.wants_image and not call.images:
            starts.append(time.perf_counter())
        if len(starts) > count:  # the last iteration only marks the end of the one before
            return "" if call.wants_image else {"variants": [{"subject": "the end"}]}
        with turn:
            time.sleep(DRAW if call.wants_image else LOOK if call.images else MUTATE)
        if call.wants_image:
            return images.pop()
        if not call.images:
            return {"variants": [{"subject": f"boat {len(starts)}{letter}"} for letter in "abc"]}
        right = {check.name: check.expect == (n < len(starts) * wins) for n, check in enumerate(ASKED)}
        return {name: {"answer": right.get(name, True)} for name in re.findall(r"^(\w+): ", call.user, re.MULTILINE)}

    with FakeModels(script) as server, scratch({}) as folder:
        command = [LAUNCHER, "illustrate", "--subject=a boat", f"--iterations={count + 1}"]
        timed(command, folder, env={**os.environ, **server.environment})
    if sum(bool(call.images) for call in server.calls) != 2 + count * (3 + wins):
        raise SystemExit("the run did not make the calls that the critical path assumes")
    return statistics.median(after - before for before, after in itertools.pairwise(starts))


def iterations():
    cases = [("1376x768 PNG", (1376, 768), "PNG", True), ("1376x768 JPEG", (1376, 768), "JPEG", False)]
    cases += [] if QUICK else [("2752x1536 JPEG", (2752, 1536), "JPEG", True)]
    for name, size, form, wins in cases:
        path = MUTATE + DRAW + LOOK * (1 + wins)
        took = iteration_seconds(size, form, wins, 1 if QUICK else 2)
        serial = iteration_seconds(size, form, wins, 1, in_turn=True)
        yield (
            f"{name}, {'a win, judged again' if wins else 'a stall'}",
            f"{took:.2f} s",
            f"{took / path:.2f}x of {path:.1f} s: {met(took <= 1.25 * path)}",
            f"{took / serial:.2f}x of {serial:.1f} s: {met(took <= serial / 2)}",
        )


def local_work():
    judge, small, large = ImageChecker(STYLE, "a boat", None), grainy((1376, 768), "PNG"), grainy((2752, 1536), "PNG")
    steps = {
        "Five pixel checks, 1376x768": lambda: judge.judge(small),
        "Five pixel checks, 2752x1536": lambda: judge.judge(large),
        "Render an SVG, 1280x720": lambda: picture.fitted(SVG, (16, 9)),
    }
    for name, step in steps.items():
        times = []
        for _ in range(5):
            began = time.perf_counter()
            step()
            times.append(time.perf_counter() - began)
        yield name, f"{statistics.median(times) * 1000:.0f} ms"
    with scratch({}) as folder:
        os.environ["TMPDIR"] = str(folder)
        yield "`demo --kind image`", f"{ours(folder, 'demo', '--kind', 'image')[0]:.1f} s"


if __name__ == "__main__":
    table(
        f"One image iteration (mutation {MUTATE} s, generation {DRAW} s, vision {LOOK} s)",
        ["Case", "Time", "Critical path (target: 1.25x at most)", "One call after another (target: 0.5x at most)"],
        list(iterations()),
    )
    table("Local work on images", ["Step", "Time"], list(local_work()))

"""The image loop with no key: a script stands in for the illustrator, and the judging is real."""

from collections.abc import Callable
from pathlib import Path

from autoimprove import bundled, extras, files
from autoimprove.brief import Budget
from autoimprove.report.figures import View

SUBJECT = "a paper boat sailing towards the sun"
# For each check: a phrase for the subject, and the edit that draws it. Some miss, as a model's would.
IDEAS = {
    "no_blobs": [
        ("the hull in slate grey", 'z" fill="#2B2B2B"', 'z" fill="#55585C"'),
        ("the hull in outline only", 'z" fill="#2B2B2B"', 'z"'),
    ],
    "cream_background": [("on cream paper", "#FFFFFF", "#FAF3E3")],
    "coral_under_10pct": [
        ("the sun in outline only", ' fill="#FF6F59"', ""),
        ("the sun a little smaller", 'r="190"', 'r="180"'),
        ("the sun lower in the sky", 'cy="200"', 'cy="260"'),
        ("the sun small and far away", 'r="190"', 'r="52"'),
        ("the sun half the size", 'r="190"', 'r="95"'),
        ("the sun in pink", "#FF6F59", "#FF9EC4"),
    ],
    "no_forbidden_colors": [
        ("the waves in sea green", "#2F7DE1", "#1B9E8F"),
        ("the waves in charcoal", "#2F7DE1", "#2B2B2B"),
        ("the waves in violet", "#2F7DE1", "#8A5CD6"),
    ],
}


def run_demo(folder: Path, say: Callable[[str], None]) -> View:
    extras.need("image")
    from autoimprove.illustrate import driver, job

    say(f"drawing {SUBJECT} in {folder}\nthe edits are scripted; each SVG is rendered and its pixels are checked")
    request = job.ImageOptions(SUBJECT, bundled.FOLDER / "style.yaml", generator="assistant")
    store = job.begin(folder, request, Budget())
    drawings = {SUBJECT: files.read_text(bundled.FOLDER / "boat.svg")}
    asked = dict.fromkeys(IDEAS, 0)
    batch = [SUBJECT]
    while True:
        paths = [folder / "drafts" / f"{number}.svg" for number in range(len(batch))]
        for path, subject in zip(paths, batch, strict=True):
            files.write_atomically(path, drawings[subject].replace(">", f"><desc>{subject}</desc>", 1).encode())
        view = driver.drive(store, say, drawings=paths)
        if view.data["outcome"] != "waiting":
            return view
        best, batch = view.data["subject"], []
        for aim in view.data["aims"]:
            phrase, old, new = IDEAS[aim][asked[aim] % len(IDEAS[aim])]
            asked[aim] += 1
            batch.append(f"{best}, {phrase}")
            drawings[batch[-1]] = drawings[best].replace(old, new)

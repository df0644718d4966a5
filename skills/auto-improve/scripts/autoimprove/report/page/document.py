"""The page as one file: its style and script inline, and a policy that lets nothing else run."""

import base64
import hashlib
import io
from pathlib import Path
from typing import Any

import msgspec

from autoimprove import extras
from autoimprove.files import read_text, write_atomically
from autoimprove.report.page import data
from autoimprove.run.store import Store

STATIC = Path(__file__).with_name("static")
STYLES = ("frame.css", "run.css")
SCRIPTS = ("dom", "changes", "diff", "scales", "chart", "summary", "controls", "feedback", "tries", "variants", "run")
DIFF_ALLOWANCE = 4_000_000  # letters, for all reverted tries together


def live() -> bytes:
    return _html(["form", "live"], "'self'", None)


def write_report(store: Store) -> Path:
    tries = store.tries()
    saved = {
        "head": data.head(store),
        "tries": [data.row(store, made) for made in tries],
        "feedback": store.feedback(),
        "diffs": _diffs(store) if store.run.targets else {},
        "pictures": {made.number: _thumbnail(path) for made in tries if (path := data.picture(store, made))},
    }
    write_atomically(path := store.folder / "report.html", _html(["saved"], "'none'", saved))
    return path


def _diffs(store: Store) -> dict[int, str]:
    diffs, left = {}, DIFF_ALLOWANCE
    for made in reversed(store.tries()):
        if made.verdict.keep or left > 0:
            diffs[made.number] = data.diff(store, made.incumbent, made.candidate)
            left -= len(diffs[made.number])
    return diffs


def _thumbnail(path: Path) -> str:
    """A smaller copy as a data URL, so that a report of thirty pictures can still be attached to a message."""
    extras.need("image")
    from PIL import Image

    small = io.BytesIO()
    with Image.open(path) as image:
        image.thumbnail((960, 960))
        image.save(small, "WEBP", quality=85, method=0)
    return f"data:image/webp;base64,{base64.b64encode(small.getvalue()).decode()}"


def _html(own_scripts: list[str], server: str, saved: Any) -> bytes:
    style = "".join(read_text(STATIC / name) for name in STYLES)
    script = "".join(read_text(STATIC / f"{name}.js") for name in (*SCRIPTS, *own_scripts))
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; connect-src {server}; "
        f"img-src data: {'' if saved else server}; base-uri 'none'; form-action 'none'"
    )
    inert = msgspec.json.encode(saved).decode().replace("<", r"\u003c")  # no text can close the element
    return read_text(STATIC / "page.html").format(policy=policy, style=style, script=script, saved=inert).encode()


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

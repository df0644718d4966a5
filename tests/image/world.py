"""Scripted models for the image loop. A subject's words decide its image, and the image decides the answers."""

import io
import re

from fake_models import Answer
from image.drawn import CREAM, INK, draw, saved
from PIL import Image, PngImagePlugin

VISION = {
    "shows_subject": "yes",
    "diagonal_comp": "yes",
    "no_text": "no",
    "thin_outlines": "yes",
    "sparse_elements": "no",
    "no_3d_or_gradients": "no",
}


def painted(subject, size=(320, 180)):
    """It fails each check that the subject names."""
    image = draw(
        paper="#FFFFFF" if "cream_background" in subject else CREAM, blob="no_blobs" in subject and INK, scale=1
    )
    label = PngImagePlugin.PngInfo()
    label.add_text("subject", subject)
    image = Image.new("RGB", size, CREAM) if "blank" in subject else image.convert("RGB").resize(size)
    return saved(image, pnginfo=label, compress_level=1)


class World:
    """`plans` lists each iteration's three subjects; when they run out, the mutator changes nothing that matters."""

    def __init__(self, *plans):
        self.plans = list(plans)
        self.mutations, self.drawn, self.looked = [], [], []
        self.down = False

    def __call__(self, call):
        if call.wants_image:
            return self.draw(call.user.rpartition("Subject: ")[2])
        return self.look(Image.open(io.BytesIO(call.images[0])).info["subject"]) if call.images else self.mutate(call)

    def mutate(self, call):
        self.mutations.append(call.user)
        best = re.search(r"## Best subject so far\n(.*?)( \(\d+/\d+\))?\n", call.user)[1]
        plan = self.plans.pop(0) if self.plans else [f"{best} {len(self.mutations)}{letter}" for letter in "abc"]
        return plan if isinstance(plan, str) else {"variants": [{"subject": subject} for subject in plan]}

    def draw(self, subject):
        self.drawn.append(subject)
        return Answer(stop="blocked") if "unsafe" in subject else "Sorry" if "mute" in subject else painted(subject)

    def look(self, subject):
        self.looked.append(subject)
        if self.down or "outage" in subject:
            return Answer(status=400)
        if "fickle" in subject and self.looked.count(subject) > 1:
            subject += " no_text thin_outlines diagonal_comp"
        if "waffle" in subject:
            return "It is hard to say."
        other = {"yes": "no", "no": "yes"}
        return {
            name: {"answer": other[right] if name in subject else right, "reason": f"seen for {name}"}
            for name, right in VISION.items()
        }

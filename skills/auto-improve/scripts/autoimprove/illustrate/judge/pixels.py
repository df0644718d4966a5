"""What pixels alone can say: each measure is a share of the image, with a phrase for the mutator."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageFilter

from autoimprove.illustrate.judge.style import HUES

Mask = NDArray[np.bool_]
Colors = NDArray[np.floating[Any]]

LONGEST_SIDE = 1600  # larger images are halved first; their lines are wider too
# Distances in 8-bit RGB.
SAME_BACKGROUND = 20  # cream is 31 from white and 17 from the nearest grey, which the tint rules out
SAME_TINT = 11  # the same distance with brightness left out
SAME_COLOR = 45  # takes in the usual corals (18 to 33 apart), but not red (51 and more) or orange
MARK = 40  # from the background: more than JPEG noise or paper grain
COLORFUL = 24  # largest channel less smallest; below this a pixel is a grey, whatever its hue
DARK = 100  # luma


class Share(NamedTuple):
    value: float
    phrase: str


class Pixels:
    """Colours are classified once each, at 6 bits a channel, and not once a pixel."""

    def __init__(self, image: Image.Image) -> None:
        image = image.reduce(-(-max(image.size) // LONGEST_SIDE))
        self.clear = image.getchannel("A").histogram()[0] / (image.width * image.height) if image.mode == "RGBA" else 0
        self.image = on_white(image)
        rgb = np.asarray(self.image) >> 2
        self._codes = rgb[..., 0].astype(np.int32) << 12 | rgb[..., 1].astype(np.int32) << 6 | rgb[..., 2]
        counts = np.bincount(self._codes.ravel())
        self._used = np.flatnonzero(counts)
        self._shares = counts[self._used] / self._codes.size
        self._colors = np.stack([self._used >> 12, self._used >> 6 & 63, self._used & 63], axis=1) * 4 + 1.5

    def background(self, color: str) -> Share:
        """How much of the image's rim has this colour; a drawing in the middle does not count against it."""
        offset = self._rim - ImageColor.getrgb(color)
        tint = offset - offset.mean(axis=1, keepdims=True)
        share = float(np.mean((_length(offset) <= SAME_BACKGROUND) & (_length(tint) <= SAME_TINT)))
        found = "transparent" if self.clear > 0.5 else "#{:02X}{:02X}{:02X}".format(*self._paper.astype(int))
        return Share(share, f"the background is {found}, and {percent(share)} of the rim is close to {color}")

    def color(self, color: str) -> Share:
        """A pixel counts when at least half of it is this colour, so soft edges neither add nor take away."""
        target = np.array(ImageColor.getrgb(color), dtype=float)
        step = target - self._paper
        cover = ((self._colors - self._paper) @ step + 1) / (step @ step + 1)
        blend = np.clip(cover, 0.5, 1)[:, None]
        close = (cover >= 0.5) & (_length(self._colors - self._paper - blend * step) <= SAME_COLOR * blend[:, 0] ** 2)
        close |= _length(self._colors - target) <= SAME_COLOR
        # The soft edge of a stronger colour, such as red on cream, passes through this one.
        stronger = ~close & (cover > 1) & (np.ptp(self._colors, axis=1) > np.ptp(target) * 0.8)
        mask = self._where(close)
        if self._shares[stronger].sum() > self._shares[close].sum() / 2:
            mask &= _density(self._where(stronger), 2) == 0
        return Share(share := float(mask.mean()), f"{color} covers {percent(share)}")

    def hues(self, names: tuple[str, ...]) -> Share:
        # Warm paper shifts the hue of what is blended with it, so a hue must also hold with that tint taken out.
        red, green, blue = self._paper
        tint = self._paper / red if red >= green >= blue >= 180 else 1
        holds = np.any([_of_hue(self._colors / tint, *HUES[name]) for name in names], axis=0)
        found = {}
        for name in names:
            start, end, least = HUES[name]
            named = _of_hue(self._colors, start, end, least) & holds
            if not named.any():
                continue
            # JPEG scatters stray colours along edges; a line or a fill has neighbours of its own hue.
            mask = self._where(named)
            mask &= _density(mask, 2) >= 255 // 5
            if least:  # it also turns an ink line on coral dark red
                paler = _of_hue(self._colors, start, end + 10, least * 0.7) & ~named
                mask &= _density(self._where(paler), 4) < 255 // 4
            found[name] = float(mask.mean())
        listed = [f"{name} covers {percent(share)}" for name, share in found.items() if share >= 0.00005]
        return Share(sum(found.values()), ", ".join(listed) or f"no {', '.join(names)}")

    def dark_fills(self, width: float) -> Share:
        """Dark areas into which a square fits whose side is this share of the image's shorter side."""
        radius = max(1, round(min(self.image.size) * width / 2))
        cores = _density(np.asarray(self.image.convert("L")) < DARK, radius) == 255
        share = float((_density(cores, radius) > 0).mean()) if cores.any() else 0.0
        return Share(share, f"solid dark areas cover {percent(share)}")

    def marks(self) -> float:
        """The share that differs from the background."""
        return float(self._shares[_length(self._colors - self._paper) > MARK].sum())

    @cached_property
    def _rim(self) -> Colors:
        rgb, depth = np.asarray(self.image), max(1, min(self.image.size) // 20)
        sides = rgb[:depth], rgb[-depth:], rgb[:, :depth], rgb[:, -depth:]
        return np.concatenate([side[::3, ::3].reshape(-1, 3) for side in sides]).astype(float)

    @cached_property
    def _paper(self) -> Colors:
        return np.asarray(np.median(self._rim, axis=0))

    def _where(self, chosen: Mask) -> Mask:
        table = np.zeros(1 << 18, dtype=bool)
        table[self._used] = chosen
        return np.asarray(table[self._codes])


def on_white(image: Image.Image) -> Image.Image:
    """As a page would show it: the colours under transparent pixels mean nothing."""
    if image.mode != "RGBA":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def percent(share: float) -> str:
    return f"{share * 100:.3g}%" if share >= 0.001 else f"{round(share * 100, 3):g}%"


def _of_hue(colors: Colors, start: float, end: float, least_saturation: float) -> Mask:
    """Greys and near-blacks have no hue."""
    rgb = colors.clip(0, 255).astype(np.uint8)
    hue, saturation, _ = np.asarray(Image.fromarray(rgb[None]).convert("HSV"))[0].T / 255
    colorful = (np.ptp(rgb, axis=1) >= COLORFUL) & (rgb.max(axis=1) >= 60) & (saturation >= least_saturation)
    return np.asarray(((hue * 360 - start) % 360 < (end - start) % 360) & colorful)


def _length(offsets: Colors) -> Colors:
    return np.asarray(np.linalg.norm(offsets, axis=1))


def _density(mask: Mask, radius: int) -> NDArray[np.uint8]:
    """How full the square round each pixel is, from 0 to 255."""
    return np.asarray(Image.fromarray(mask.astype(np.uint8) * 255).filter(ImageFilter.BoxBlur(radius)))

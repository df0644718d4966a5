"""Whatever a generator returns, as a PNG or JPEG in the placement's shape."""

import io
import re
import sys
from xml.etree import ElementTree

from PIL import Image, ImageOps

from autoimprove import process
from autoimprove.illustrate.judge.unscored import NoScore

SVG = "http://www.w3.org/2000/svg"
RENDER_SECONDS = 30  # an ordinary drawing renders in well under a second
# In a child, because a drawing's filters can take any amount of time and memory.
RENDER = """import sys, resvg_py
font = "Helvetica" if sys.platform == "darwin" else "DejaVu Sans"
fonts = dict.fromkeys(["font_family", "serif_family", "sans_serif_family"], font)
sys.stdout.buffer.write(resvg_py.svg_to_bytes(sys.stdin.buffer.read().decode(), dpi=96, **fonts))"""


def size_for(ratio: tuple[int, int]) -> tuple[int, int]:
    """About 0.9 megapixels, in multiples of 8 as diffusion models need."""
    scale = (1280 * 720 / (ratio[0] * ratio[1])) ** 0.5
    return round(ratio[0] * scale / 8) * 8, round(ratio[1] * scale / 8) * 8


def is_svg(data: bytes) -> bool:
    return re.match(rb"(\xef\xbb\xbf)?\s*<", data) is not None


def fitted(data: bytes, ratio: tuple[int, int]) -> bytes:
    """Another shape is cropped about its centre, so that what is judged is what the page will show."""
    if not data.strip():
        raise NoScore("empty", "the generator returned nothing")
    if is_svg(data):
        return _render(clean_svg(data, ratio))
    image = decode(data)
    scale = min(image.width / ratio[0], image.height / ratio[1])
    width, height = max(1, round(ratio[0] * scale)), max(1, round(ratio[1] * scale))
    if width * height >= 0.98 * image.width * image.height:  # image models round: 1376x768 is their 16:9
        is_plain = data.startswith((b"\x89PNG", b"\xff\xd8")) and b"Exif" not in data[:64]
        return data if is_plain else encode(image)
    left, top = (image.width - width) // 2, (image.height - height) // 2
    return encode(image.crop((left, top, left + width, top + height)))


def as_png(data: bytes) -> bytes:
    return data if data.startswith(b"\x89PNG") else encode(decode(data))


def decode(data: bytes) -> Image.Image:
    """RGB, or RGBA if anything is transparent."""
    try:
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP", "GIF", "BMP"]))
        if image.mode == "I;16":  # convert() would clip it to white
            image = image.point(lambda value: value / 257)
        return image.convert("RGBA" if image.has_transparency_data else "RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise NoScore("unreadable", f"not a whole PNG, JPEG, WebP or SVG image; it starts {data[:40]!r}") from None


def encode(image: Image.Image) -> bytes:
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return png.getvalue()


def clean_svg(data: bytes, ratio: tuple[int, int]) -> bytes:
    """The drawing at the placement's size. It is written out again, so the renderer sees only what was checked."""
    try:
        root = ElementTree.fromstring(data.strip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise NoScore("unreadable", f"the SVG is not well-formed: {error}") from None
    if _local(root.tag) != "svg":
        raise NoScore("unreadable", f"the SVG starts with <{_local(root.tag)}>, not <svg>")
    for element in root.iter():
        if "}" not in element.tag:
            element.tag = f"{{{SVG}}}{element.tag}"
        if problem := _outside_reference(element):
            raise NoScore("unreadable", f"the SVG has {problem}; it may hold only its own shapes")
    if "viewBox" not in root.attrib:
        sides = [re.fullmatch(r"([\d.]+)(px)?", root.get(side, "")) for side in ("width", "height")]
        if not (sides[0] and sides[1]):
            raise NoScore("unreadable", "the SVG has no viewBox")
        root.set("viewBox", f"0 0 {sides[0][1]} {sides[1][1]}")
    width, height = size_for(ratio)
    root.attrib.update(width=str(width), height=str(height), preserveAspectRatio="xMidYMid slice")
    ElementTree.register_namespace("", SVG)
    try:
        return ElementTree.tostring(root, encoding="unicode").encode()
    except RecursionError:
        raise NoScore("unreadable", "the SVG's elements are nested too deeply") from None


def description(svg: bytes) -> str:
    root = ElementTree.fromstring(svg)
    return root.findtext(f"{{{SVG}}}desc") or root.findtext(f"{{{SVG}}}title") or ""


def _outside_reference(element: ElementTree.Element) -> str | None:
    """best.svg goes on a website, so this covers what a browser would fetch or run, as well as the renderer."""
    tag = _local(element.tag)
    if tag in ("script", "foreignObject", "set", "animate"):
        return f"a <{tag}> element"
    for key, value in element.attrib.items():
        if _local(key).lower().startswith("on") or (_local(key) in ("href", "src") and not value.startswith("#")):
            return f"{_local(key)}={value[:60]!r}"
    css = " ".join([*element.attrib.values(), "".join(element.itertext()) if tag == "style" else ""])
    found = re.search(r"""@import|url\((?!\s*['"]?#)""", css, re.IGNORECASE)
    return f"{found[0]!r} in <{tag}>" if found else None


def _render(svg: bytes) -> bytes:
    result = process.run([sys.executable, "-I", "-c", RENDER], stdin=svg, timeout=RENDER_SECONDS)
    if not result.ok:
        cause = result.over or result.log.decode(errors="replace").strip().rpartition("\n")[2] or result.tail
        raise NoScore("unreadable", f"the SVG could not be rendered: {cause}")
    return result.stdout


def _local(name: str) -> str:
    return name.rpartition("}")[2]

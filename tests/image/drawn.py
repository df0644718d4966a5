"""Images drawn with Pillow, whose right answers follow from how they were drawn."""

import io

from PIL import Image, ImageDraw

CREAM, INK, CORAL = "#FAF3E3", "#2B2B2B", "#FF6F59"
WIDTH, HEIGHT = 640, 360


def draw(paper=CREAM, accent=CORAL, share=0.01, line=None, spot=None, blob=None, ring=None, hatch=False, scale=2):
    """Two outlined objects and an accent disc of the given share; scale=1 leaves hard edges."""
    image = Image.new("RGBA", (WIDTH * scale, HEIGHT * scale), paper)
    pen = ImageDraw.Draw(image)

    def box(x, y, radius):
        return [(x - radius) * scale, (y - radius) * scale, (x + radius) * scale, (y + radius) * scale]

    if accent:
        pen.ellipse(box(400, 170, (share * WIDTH * HEIGHT / 3.14159) ** 0.5), fill=accent, outline=INK, width=scale)
    pen.ellipse(box(120, 270, 50), outline=INK, width=scale)
    pen.rectangle(box(570, 70, 35), outline=INK, width=2 * scale)
    if line:
        pen.line([60 * scale, 40 * scale, 260 * scale, 150 * scale], fill=line, width=2 * scale)
    if ring:
        pen.ellipse(box(200, 100, 50), outline=ring, width=2 * scale)
    if spot:
        pen.ellipse(box(230, 280, 16), fill=spot)
    if blob:
        pen.ellipse(box(90, 120, 20), fill=blob)
    if hatch:
        for x in range(60, 200, 4):
            pen.line([x * scale, 60 * scale, (x + 30) * scale, 160 * scale], fill=INK, width=scale)
    return image.resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)


def saved(image, form="PNG", **options):
    data = io.BytesIO()
    (image if form == "PNG" else image.convert("RGB")).save(data, form, **options)
    return data.getvalue()


def svg(body="", paper=CREAM, accent=CORAL):
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1280 720">'
        f'<rect width="1280" height="720" fill="{paper}"/>'
        f'<circle cx="300" cy="500" r="120" fill="none" stroke="{INK}" stroke-width="2"/>'
        f'<circle cx="900" cy="200" r="40" fill="{accent}"/>{body}</svg>'
    )

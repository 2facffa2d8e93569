"""Small generated scans, and option lists for unpaper that suit their size."""

import numpy as np
from PIL import Image

STAGES = [
    "blackfilter",
    "noisefilter",
    "blurfilter",
    "grayfilter",
    "mask-scan",
    "mask-center",
    "deskew",
    "wipe",
    "border",
    "border-scan",
    "border-align",
]


def _print_lines(rng, pixels, left, right):
    height = pixels.shape[0]
    top, bottom = rng.integers(10, height // 4), height - rng.integers(10, height // 4)
    for y in range(top, bottom - 8, rng.integers(9, 16)):
        x = left
        while x < right:
            end = min(x + rng.integers(2, 9), right)
            pixels[y : y + rng.integers(4, 8), x:end] = rng.integers(0, 110, 3)
            x = end + rng.integers(1, 5)


def _add_dirt(rng, pixels):
    height, width, _ = pixels.shape
    for _ in range(rng.integers(0, 6)):
        x, y = rng.integers(0, width), rng.integers(0, height)
        stain = pixels[y : y + rng.integers(5, 70), x : x + rng.integers(5, 70)]
        stain[:] = np.minimum(stain, rng.choice([rng.integers(130, 256, 3), [255, 255, 40]]))
    for turns in range(4):
        if rng.random() < 0.4:
            ragged = rng.integers(8, 30) + rng.integers(0, 5, np.rot90(pixels, turns).shape[1])
            edge = np.rot90(pixels, turns)[:35]
            edge[np.arange(35)[:, None] < ragged] = rng.integers(0, 14)
    specks = rng.random((height, width)) < rng.choice([0.0003, 0.004, 0.03])
    pixels[specks] = rng.integers(0, 256, (specks.sum(), 1))


def make_page(rng):
    """Skewed print with stains, specks and black edges; 1-bit, grey or colour."""
    width, height = rng.integers(220, 460, 2)
    pixels = np.full((height, width, 3), rng.choice([255, 255, 255, 243]), np.uint8)
    columns = rng.choice([1, 1, 2])
    for column in range(columns):
        start, room = column * width // columns, width // columns
        margins = rng.integers(12, room // 3, 2)
        _print_lines(rng, pixels, start + margins[0], start + room - margins[1])
    paper = tuple(pixels[0, 0])
    turned = Image.fromarray(pixels).rotate(rng.uniform(-4, 4), Image.BILINEAR, fillcolor=paper)
    pixels = np.array(turned)
    _add_dirt(rng, pixels)
    return Image.fromarray(pixels).convert(rng.choice(["1", "L", "L", "RGB"]), dither=Image.NONE)


def make_options(rng):
    """A few options with values that unpaper takes without crashing."""

    def pick(*choices):
        return lambda: str(rng.choice(choices))

    def wholes(low, high, *counts):
        return lambda: ",".join(map(str, rng.integers(low, high + 1, rng.choice(counts or [1, 2]))))

    def share(low, high):
        return lambda: f"{rng.uniform(low, high):.{rng.integers(1, 3)}f}"

    def rect():
        corner = rng.integers(-20, 200, 2)
        return ",".join(map(str, [*corner, *(corner + rng.integers(10, 320, 2))]))

    def edges():
        sides = ["left", "top", "right", "bottom"]
        return ",".join(rng.choice(sides, rng.integers(1, 5), replace=False))

    directions = pick("h", "v", "h,v")
    values = {
        "layout": pick("single", "double", "double", "none"),
        "type": pick("pbm", "pgm", "ppm"),
        "sheet-size": wholes(200, 500),
        "sheet-background": pick("black", "white"),
        "interpolate": pick("nearest", "linear", "cubic"),
        "mask": rect,
        "pre-mask": rect,
        "middle-wipe": wholes(0, 20),
        "mask-color": pick(0, 0x808080, 0xFF0000, 0xF0F0A0),
        "white-threshold": share(0.5, 1),
        "black-threshold": share(0.1, 0.8),
        "blackfilter-scan-direction": directions,
        "blackfilter-scan-size": wholes(1, 30),
        "blackfilter-scan-depth": wholes(5, 300),
        "blackfilter-scan-step": wholes(1, 30),
        "blackfilter-scan-threshold": share(0.4, 1),
        "blackfilter-scan-exclude": rect,
        "blackfilter-intensity": wholes(0, 12, 1),
        "noisefilter-intensity": wholes(0, 20, 1),
        "blurfilter-size": wholes(8, 70),
        "blurfilter-step": wholes(1, 60),
        "blurfilter-intensity": share(0, 0.5),
        "grayfilter-size": wholes(3, 60),
        "grayfilter-step": wholes(3, 60),
        "grayfilter-threshold": share(0, 0.6),
        "mask-scan-point": wholes(20, 260, 2),
        "mask-scan-direction": directions,
        "mask-scan-size": wholes(1, 40),
        "mask-scan-depth": wholes(10, 500),
        "mask-scan-step": wholes(1, 12),
        "mask-scan-threshold": share(0, 0.9),
        "mask-scan-minimum": wholes(1, 200),
        "mask-scan-maximum": wholes(100, 500),
        "deskew-scan-direction": edges,
        "deskew-scan-size": pick(-1, 40, 101, 250),
        "deskew-scan-depth": share(0.1, 2),
        "deskew-scan-range": share(0.5, 12),
        "deskew-scan-step": share(0.1, 1),
        "deskew-scan-deviation": share(0, 9),
        "border-scan-direction": directions,
        "border-scan-size": wholes(1, 12),
        "border-scan-step": wholes(1, 12),
        "border-scan-threshold": wholes(0, 80),
        "border-align": edges,
        "border-margin": wholes(0, 40),
    }
    for prefix in ("pre-", "post-"):
        values[prefix + "rotate"] = pick(90, -90)
        values[prefix + "mirror"] = directions
        values[prefix + "shift"] = wholes(-60, 60)
    for prefix in ("", "post-"):
        values[prefix + "size"] = values[prefix + "stretch"] = wholes(150, 500)
        values[prefix + "zoom"] = share(0.6, 1.5)
    for prefix in ("pre-", "", "post-"):
        values[prefix + "wipe"] = rect
        values[prefix + "border"] = wholes(0, 40, 4)

    # The defaults suit a full page, so on these small ones most runs need the stages scaled down.
    scaled = [
        "blackfilter-scan-depth",
        "blurfilter-size",
        "mask-scan-size",
        "deskew-scan-deviation",
    ]
    names = [name for name in scaled if rng.random() < 0.7]
    names += [*rng.choice(list(values), rng.integers(0, 12))]
    options = [word for name in names for word in (f"--{name}", values[name]())]
    return options + [f"--no-{stage}" for stage in STAGES if rng.random() < 0.08]

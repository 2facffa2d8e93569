"""Pages drawn with Pillow, and a way to put them through PageClean."""

import json
import random
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

A5_INCHES = (5.83, 8.27)
A4_INCHES = (8.27, 11.69)
PROSE = (
    "It is a fine thing, in this jubilant age of quick digitising, to find every little mark "
    "intact; yet paper yellows: lids stay open, dust settles, and pages slip. Why fix just one? "
    "Six crazy kings vowed to abolish my quite pitiful jousts in 1487."
)


def font(points, dpi):
    size = points * dpi / 72
    try:
        return ImageFont.truetype("DejaVuSerif.ttf", size)
    except OSError:
        return ImageFont.load_default(size)


def blank(dpi=300, inches=A5_INCHES, paper=255):
    size = tuple(round(side * dpi) for side in inches)
    return Image.new("RGB" if isinstance(paper, tuple) else "L", size, paper)


def write(page, dpi=300, box=(0.14, 0.14, 0.86, 0.86), points=10, ink="black", seed=1):
    """Fills `box`, in shares of the page, with lines of words in random order."""
    words = random.Random(seed)
    face, draw = font(points, dpi), ImageDraw.Draw(page)
    left, top, right, bottom = (
        share * side for share, side in zip(box, page.size * 2, strict=True)
    )
    for y in np.arange(top, bottom - face.size, 1.4 * face.size):
        line = words.choices(PROSE.split(), k=int((right - left) / face.size / 2) + 1)
        while face.getlength(" ".join(line)) > right - left:
            line.pop()
        draw.text((left, round(y)), " ".join(line), ink, face)
    return page


@cache
def _text_page(dpi, inches, paper, **options):
    return write(blank(dpi, inches, paper), dpi, **options)


def text_page(dpi=300, inches=A5_INCHES, paper=255, **options):
    return _text_page(dpi, inches, paper, **options).copy()


def turned(page, clockwise, fill="white", expand=False):
    return page.rotate(-clockwise, Image.BICUBIC, expand, fillcolor=fill)


def grainy(page, sigma=4, seed=1):
    pixels = np.asarray(page)
    grain = np.random.default_rng(seed).standard_normal(pixels.shape, np.float32) * sigma
    return Image.fromarray(np.clip(pixels + grain, 0, 255).round().astype(np.uint8))


def bilevel(page):
    return page.convert("1", dither=Image.Dither.NONE)


def photo(width, height, darkest=5, lightest=90, seed=1):
    """Soft shapes between two levels."""
    shapes = np.random.default_rng(seed).integers(darkest, lightest, (12, 12), np.uint8)
    return Image.fromarray(shapes).resize((width, height), Image.BICUBIC)


def levels(page):
    return np.asarray(page.convert("L"))


def darkness(page):
    return (255 - levels(page)).sum(dtype=np.int64)


def likeness(one, other):
    """The correlation of two pages' levels."""
    return cv2.matchTemplate(levels(one), levels(other), cv2.TM_CCOEFF_NORMED).item()


@dataclass
class Cleaned:
    pages: list
    findings: list
    log: str

    @property
    def page(self):
        (page,) = self.pages
        return page

    @property
    def found(self):
        (found,) = self.findings
        return found


def page_clean(framelane, folder, page, properties="", stated_dpi=300):
    """Runs the module on one picture, through lossless files."""
    page.save(folder / "in.png", compress_level=0, dpi=(stated_dpi,) * 2 if stated_dpi else None)
    line = (
        f"FileReader path=in.png ! PageClean id=clean {properties} ! FileWriter path={{index}}.pnm"
        " ; @clean.findings ! FileWriter path=findings.jsonl"
    )
    log = framelane("run", line, "--device", "cpu", cwd=folder).stderr
    lines = [json.loads(line) for line in (folder / "findings.jsonl").read_text().splitlines()]
    pages = [Image.open(folder / f"{line['frame']}.pnm").copy() for line in lines]
    return Cleaned(pages, [line["findings"][0] for line in lines], log)

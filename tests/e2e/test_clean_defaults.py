"""What PageClean keeps, removes and straightens when it is asked for nothing."""

from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter
from test_clean_support import (
    A4_INCHES,
    bilevel,
    blank,
    darkness,
    font,
    grainy,
    levels,
    likeness,
    page_clean,
    photo,
    text_page,
    turned,
    write,
)


@pytest.fixture
def clean(framelane, tmp_path):
    return partial(page_clean, framelane, tmp_path)


def with_text(text, place, points=10, dpi=300, ink="black"):
    page = blank(dpi)
    where = (round(place[0] * page.width), round(place[1] * page.height))
    ImageDraw.Draw(page).text(where, text, ink, font(points, dpi))
    return page


def with_picture(picture, corner):
    page = text_page(box=(0.14, 0.65, 0.86, 0.9))
    page.paste(picture, corner)
    return page


def with_banner():
    page = text_page()
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, page.width, 220), "black")
    draw.text((120, 70), "News", "white", font(18, 300))
    return page


def with_dotted_rule():
    pixels = np.array(text_page(box=(0.14, 0.14, 0.86, 0.4)))
    pixels[1500, 200:1500:6] = 0
    return Image.fromarray(pixels)


def night(width, height):
    """Nearly black all over, with detail every few millimetres."""
    shapes = np.random.default_rng(1).integers(4, 28, (height // 30, width // 30), np.uint8)
    return Image.fromarray(shapes).resize((width, height), Image.BICUBIC)


def stamped_frame():
    page = turned(with_text("Received on the first of March", (0.2, 0.7), points=14), 10)
    ImageDraw.Draw(page).rectangle((200, 200, 1550, 1300), outline="black", width=4)
    return page


def moon():
    page = blank(paper=0)
    ImageDraw.Draw(page).ellipse((200, 500, 1550, 1850), 230)
    return page


HARMLESS = {
    "blank": blank,
    "black": lambda: blank(paper=0),
    "text": text_page,
    "small print": lambda: text_page(points=6),
    "grainy text": lambda: grainy(text_page(paper=235)),
    "coloured text": lambda: text_page(paper=(240, 228, 200), ink=(200, 30, 30)),
    "white on black": lambda: text_page(paper=0, ink="white"),
    "one line": lambda: with_text("Chapter One: in which it begins", (0.2, 0.3)),
    "one word": lambda: with_text("Finis.", (0.4, 0.5)),
    "page number": lambda: with_text("7", (0.9, 0.95)),
    "full stop": lambda: with_text(".", (0.5, 0.5), points=8),
    "pencil full stop": lambda: with_text(".", (0.5, 0.5), ink=170),
    "bilevel full stop": lambda: bilevel(with_text(".", (0.5, 0.5))),
    "dotted rule": with_dotted_rule,
    "dark picture": lambda: with_picture(photo(1200, 1000), (250, 300)),
    "dark picture at the side": lambda: with_picture(photo(900, 1000), (0, 300)),
    "dark picture across the top": lambda: with_picture(photo(1749, 900), (0, 0)),
    "night across the top": lambda: with_picture(night(1749, 900), (0, 0)),
    "stamped frame": stamped_frame,
    "black square in the corner": lambda: with_picture(Image.new("L", (700, 900), 15), (0, 0)),
    "dark picture alone": lambda: photo(1749, 2481),
    "halftone": lambda: with_picture(photo(1749, 1200, 0, 250).convert("1"), (0, 0)),
    "banner": with_banner,
    "moon": moon,
    "text cut by the side": lambda: text_page(box=(-0.02, -0.008, 1.05, 1.02)),
    "too steep": lambda: turned(text_page(), 25),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_no_pixel_changes_on(clean, name):
    page = HARMLESS[name]()
    cleaned = clean(page)
    assert np.array_equal(cleaned.page, page.convert(cleaned.page.mode)), cleaned.found
    assert cleaned.found["ink_lost"] == 0


@pytest.mark.parametrize("name", ["exif/Landscape_1.jpg", "jpeg/testorig.jpg"])
def test_a_photograph_is_left_alone(clean, shared, name):
    page = Image.open(shared / "data/media" / name)
    assert np.array_equal(clean(page, stated_dpi=None).page, page)


@pytest.mark.parametrize("dpi", [75, 150, 600])
def test_a_lone_full_stop_stays_at_any_resolution(clean, dpi):
    page = with_text(".", (0.5, 0.5), dpi=dpi)
    assert np.array_equal(clean(page, stated_dpi=dpi).page, page)


@pytest.mark.parametrize("dpi", [150, 200, 300])
@pytest.mark.parametrize("depth", [lambda page: page, bilevel], ids=["grey", "bilevel"])
def test_a_small_full_stop_stays_wherever_it_falls_between_pixels(clean, dpi, depth):
    fine = blank(8 * dpi, (1, 1))
    diameter = 0.31 / 25.4 * 8 * dpi  # Times at 8 points.
    for x, y in np.ndindex(8, 8):
        left, top = ((8 * (dpi // 10) + 1) * (step + 1) for step in (x, y))
        ImageDraw.Draw(fine).ellipse((left, top, left + diameter - 0.5, top + diameter - 0.5), 0)
    assert clean(depth(fine.reduce(8)), stated_dpi=dpi).found["specks"] == 0


@pytest.mark.parametrize(("dpi", "side"), [(200, 1), (300, 2), (600, 4)])
def test_specks_go_and_nothing_else(clean, dpi, side):
    page = text_page(dpi, paper=230, box=(0.3, 0.3, 0.7, 0.7))
    dusty = np.array(page)
    places = np.random.default_rng(dpi).integers(0, dpi - side, 20)
    for row, x in enumerate(places):
        dusty[row * dpi // 3 :, x:][:side, :side] = 20
    cleaned = clean(Image.fromarray(dusty), stated_dpi=dpi)
    assert np.array_equal(cleaned.page, page)
    assert cleaned.found["specks"] == len(places)


@pytest.mark.parametrize("stated", [None, 1, 72, 96, 300, 30000])
def test_an_unbelievable_resolution_is_estimated(clean, stated):
    assert clean(blank(300, A4_INCHES), stated_dpi=stated).found["dpi"] == 300


def test_a_believable_or_given_resolution_is_taken(clean):
    assert clean(blank(96, A4_INCHES), stated_dpi=96).found["dpi"] == 96
    assert clean(blank(300, A4_INCHES), stated_dpi=600).found["dpi"] == 600
    assert clean(blank(), "dpi=450").found["dpi"] == 450


def framed(page, sides, level=12):
    pixels = np.array(page)
    left, top, right, bottom = sides
    pixels[:, :left] = pixels[:top] = level
    pixels[:, page.width - right :] = pixels[page.height - bottom :] = level
    return Image.fromarray(pixels)


@pytest.mark.parametrize("sides", [(90, 0, 0, 0), (0, 3, 0, 0), (40, 150, 200, 25)])
@pytest.mark.parametrize("paper", [255, (236, 222, 190)])
def test_black_edges_become_paper_and_are_no_ink(clean, sides, paper):
    page = text_page(paper=paper)
    cleaned = clean(framed(page, sides))
    assert np.array_equal(cleaned.page, page)
    assert cleaned.found["edge_pixels"] == (levels(framed(page, sides)) != levels(page)).sum()
    assert (
        cleaned.found["ink_before"] == cleaned.found["ink_after"] == clean(page).found["ink_after"]
    )


def test_a_blurred_grainy_dusty_edge_leaves_no_line(clean):
    scan = framed(blank(paper=235), (140, 60, 0, 0), level=35)
    ImageDraw.Draw(scan).ellipse((60, 900, 80, 920), 235)
    assert levels(clean(grainy(scan.filter(ImageFilter.GaussianBlur(4)))).page).min() > 185


def test_light_specks_do_not_make_a_deep_edge_a_picture(clean):
    pixels = np.array(framed(blank(), (300, 0, 0, 0), level=0))
    pixels[np.random.default_rng(1).random(pixels.shape) < 0.04] = 255
    assert levels(clean(bilevel(Image.fromarray(pixels))).page).min() == 255


def test_what_touches_an_edge_outlives_it(clean):
    page = text_page(box=(0.046, 0.6, 0.9, 0.9))
    page.paste(photo(900, 800), (80, 300))
    cleaned = levels(clean(framed(page, (80, 0, 0, 0))).page)
    assert cleaned[:, :80].min() == 255
    assert np.array_equal(cleaned[:, 93:], levels(page)[:, 93:])
    assert np.array_equal(cleaned[320:1080, 80:], levels(page)[320:1080, 80:])


@pytest.mark.parametrize(
    ("dpi", "skew"),
    [(100, -3), (150, 8), (200, -15), (300, 0.2), (300, 3), (300, -8), (300, 15), (600, -1.3)],
)
def test_skew_is_undone(clean, dpi, skew):
    page = text_page(dpi)
    cleaned = clean(turned(page, skew), stated_dpi=dpi)
    assert cleaned.found["skew"] == pytest.approx(skew, abs=0.05)
    assert cleaned.found["rotation"] == -cleaned.found["skew"]
    assert likeness(cleaned.page, page) > 0.95


def two_columns():
    return write(text_page(box=(0.1, 0.1, 0.47, 0.9)), box=(0.53, 0.107, 0.9, 0.9), seed=2)


def framed_caption():
    page = with_text("Figure 3: the frame turns with its caption", (0.15, 0.6))
    ImageDraw.Draw(page).rectangle((200, 200, 1550, 1300), outline="black", width=4)
    return page


SKEWED = {
    "one line": lambda: with_text("Chapter One: in which it all begins again", (0.15, 0.3)),
    "two columns": two_columns,
    "framed caption": framed_caption,
    "pencil": lambda: text_page(ink=175),
    "sideways": lambda: text_page().transpose(Image.ROTATE_90),
    "mostly picture": lambda: with_picture(photo(1200, 1200, 0, 250).convert("1"), (270, 300)),
}


@pytest.mark.parametrize("name", SKEWED)
def test_skew_is_found_on(clean, name):
    assert clean(turned(SKEWED[name](), -4.4)).found["skew"] == pytest.approx(-4.4, abs=0.1)


@pytest.mark.parametrize("skew", [0.6, -3, 12])
@pytest.mark.parametrize("expand", [False, True])
def test_a_skewed_page_on_a_black_bed(clean, skew, expand):
    scan = grainy(turned(text_page(paper=240), skew, fill=20, expand=expand))
    cleaned = clean(scan)
    expected = turned(turned(text_page(paper=240), skew, 240, expand), -skew, 240)
    assert (cleaned.found["scale"], cleaned.found["flagged"]) == (1, 0)
    assert likeness(cleaned.page, expected) > 0.95


def test_uncovered_corners_take_the_papers_colour(clean):
    tint = (228, 208, 165)
    pixels = np.asarray(clean(turned(text_page(paper=tint), 6, tint)).page)
    assert (pixels[:200] == tint).all() and (pixels[:, -150:] == tint).all()


def test_a_bilevel_page_stays_bilevel(clean):
    page = text_page()
    cleaned = clean(bilevel(turned(page, 5)))
    assert cleaned.page.mode == "1"
    assert likeness(cleaned.page, page) > 0.88


@pytest.mark.parametrize(("corners", "shrinks"), [(1, False), (4, True)])
def test_turning_cuts_nothing_off(clean, corners, shrinks):
    scan = turned(text_page(), 8)
    places = [(20, 20), (1680, 20), (20, 2400), (1680, 2400)]
    for x, y in places[:corners]:
        ImageDraw.Draw(scan).rectangle((x, y, x + 50, y + 50), "black")
    cleaned = clean(scan)
    scale = cleaned.found["scale"]
    assert (cleaned.page.size, scale < 1) == (scan.size, shrinks)
    solid = np.asarray(cleaned.page.filter(ImageFilter.BoxBlur(8))) < 10
    assert solid.sum() == pytest.approx(corners * (51 * scale - 16) ** 2, rel=0.1)
    assert darkness(cleaned.page) == pytest.approx(darkness(scan) * scale**2, rel=0.05)


def test_each_stage_has_a_switch(clean):
    scan = framed(turned(text_page(), 2), (60, 0, 0, 0))
    scan.putpixel((900, 40), 0)
    effects = {"edges": "edge_pixels", "despeckle": "specks", "deskew": "rotation"}
    for stage in effects:
        found = clean(scan, f"{stage}=false").found
        assert {name for name, field in effects.items() if found[field] == 0} == {stage}
    assert np.array_equal(clean(scan, "edges=false despeckle=false deskew=false").page, scan)

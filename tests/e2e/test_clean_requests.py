"""The stages of PageClean that must be asked for, and odd inputs."""

import json
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageDraw
from test_clean_support import (
    blank,
    grainy,
    levels,
    likeness,
    page_clean,
    photo,
    text_page,
    turned,
    write,
)

ONLY = "edges=false despeckle=false deskew=false "


@pytest.fixture
def clean(framelane, tmp_path):
    return partial(page_clean, framelane, tmp_path)


def sauvola_limits(pixels, radius, k):
    limits = np.empty(pixels.shape)
    for y, x in np.ndindex(pixels.shape):
        window = pixels[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        limits[y, x] = window.mean() * (1 + k * (window.std() / 128 - 1))
    return limits


@pytest.mark.parametrize(("radius", "k"), [(3, 0.5), (12, 0.2), (150, 0.34)])
def test_binarising_follows_sauvolas_formula(clean, radius, k):
    pixels = np.asarray(grainy(photo(131, 77, 20, 250), sigma=30))
    properties = f"binarize=true dpi=254 sauvola_window={radius / 5} sauvola_k={k}"
    page = clean(Image.fromarray(pixels), ONLY + properties).page
    limits = sauvola_limits(pixels, radius, k)
    is_clear = (np.abs(pixels - limits) > 1e-3) & (pixels > 0.2 * 255)
    assert page.mode == "1"
    assert np.array_equal(np.asarray(page)[is_clear], (pixels > limits)[is_clear])


def test_binarising_keeps_solid_black_solid(clean):
    page = text_page(paper=235, box=(0.1, 0.5, 0.9, 0.9))
    page.paste(25, (200, 200, 1500, 600))
    assert levels(clean(grainy(page), "binarize=true").page)[200:600, 200:1500].max() == 0


def shadowed(page, tint=(1.0, 0.92, 0.78)):
    light = 0.95 - 0.45 * np.exp(-np.arange(page.width) / 300)
    return Image.fromarray((np.dstack([levels(page) * light] * 3) * tint).astype(np.uint8))


def test_flattening_undoes_tint_and_shadow_and_keeps_a_picture(clean):
    page = text_page(box=(0.05, 0.55, 0.9, 0.9))
    page.paste(photo(900, 800, 30, 190), (600, 300))
    flat = np.asarray(clean(shadowed(page), ONLY + "flatten=true").page).astype(int)
    error = np.abs(flat - levels(page)[..., None])
    assert error[:250].max() <= 8
    assert error[300:1100, 600:1500].mean() < 6
    assert error[1300:].mean() < 1.5


def test_flattening_keeps_a_picture_with_no_border(clean):
    y, x = np.ogrid[:2481, :1749]
    cloud = (255 - 150 * np.exp(-((x - 870) ** 2 + (y - 1200) ** 2) / 300**2)).astype(np.uint8)
    assert levels(clean(Image.fromarray(cloud), "flatten=true").page).min() < 130


def test_binarising_sees_through_a_shadow(clean):
    page = text_page(box=(0.03, 0.1, 0.9, 0.9))
    cleaned = clean(shadowed(page), "binarize=true flatten=true")
    assert likeness(cleaned.page, page) > 0.9


def test_a_bleached_picture_is_flagged(clean):
    page = text_page(box=(0.1, 0.6, 0.9, 0.9))
    assert clean(page, "binarize=true").found["flagged"] == 0
    page.paste(photo(1200, 900, 50, 100), (250, 300))
    cleaned = clean(page, "binarize=true")
    assert cleaned.found["flagged"] == 1
    assert "W780" in cleaned.log and "in.png" in cleaned.log
    assert "W780" not in clean(page, "binarize=true max_ink_loss=1").log


@pytest.mark.parametrize(("skew", "bed"), [(0, 10), (5, 25), (-11, 140)])
def test_cropping_finds_the_paper(clean, skew, bed):
    page = text_page(paper=240)
    scan = blank(inches=(8.5, 11), paper=bed)
    scan.paste(page, (330, 380))
    cropped = clean(turned(scan, skew, bed), "crop=true").page
    assert cropped.size == pytest.approx(page.size, abs=6)
    assert levels(cropped)[:100].min() > 190
    assert (levels(cropped) < 128).sum() == pytest.approx((levels(page) < 128).sum(), rel=0.05)


def test_cropping_leaves_a_page_that_fills_the_scan(clean):
    assert np.array_equal(clean(text_page(), "crop=true").page, text_page())


def spread(left_skew=0, right_skew=0, left_width=1749):
    scan = Image.new("L", (left_width + 1749, 2481), 255)
    scan.paste(turned(text_page(), left_skew), (left_width - 1749, 0))
    scan.paste(turned(text_page(seed=2), right_skew), (left_width, 0))
    return scan


def ink(page):
    return (levels(page) < 128).sum()


def test_facing_pages_are_split_and_each_is_straightened(clean):
    cleaned = clean(spread(2, -3), "split=true")
    assert [found["half"] for found in cleaned.findings] == [1, 2]
    assert [found["skew"] for found in cleaned.findings] == pytest.approx([2, -3], abs=0.05)
    assert [ink(page) for page in cleaned.pages] == pytest.approx(
        [ink(text_page()), ink(text_page(seed=2))], rel=0.03
    )


def test_facing_pages_that_disagree_are_not_turned_together(clean):
    assert clean(spread(2, -3)).found["rotation"] == 0


def test_the_shadow_of_the_fold_is_the_gutter(clean):
    scan = spread(left_width=2100)
    shadow = 1 - 0.4 * np.exp(-(((np.arange(scan.width) - 2100) / 50) ** 2))
    left, right = clean(Image.fromarray((scan * shadow).astype(np.uint8)), "split=true").pages
    assert (left.width, right.width) == pytest.approx((2100, 1749), abs=12)


def test_flattening_follows_the_shadow_into_a_leaning_fold(clean):
    scan = spread()
    shadow = 1 - 0.6 * np.exp(-np.abs(np.arange(scan.width) - 1749) / 75)
    scan = turned(Image.fromarray((scan * shadow).astype(np.uint8)), 2, fill=10, expand=True)
    left, right = clean(scan, "split=true flatten=true").pages
    assert min(levels(left)[:, -200:].min(), levels(right)[:, :200].min()) > 180


@pytest.mark.parametrize("fold", [255, 0])
def test_a_leaning_gutter_is_followed(clean, fold):
    scan = spread()
    ImageDraw.Draw(scan).rectangle((1720, 0, 1780, scan.height), fold)
    cleaned = clean(turned(scan, 7), "split=true")
    assert [found["skew"] for found in cleaned.findings] == pytest.approx([7, 7], abs=0.05)
    assert [ink(page) for page in cleaned.pages] == pytest.approx(
        [ink(text_page()), ink(text_page(seed=2))], rel=0.03
    )


WITHOUT_GUTTER = {
    "wide text": lambda: text_page(inches=(8.27, 5.83)),
    "two columns": lambda: write(text_page(box=(0.1, 0.1, 0.45, 0.9)), box=(0.55, 0.1, 0.9, 0.9)),
    "wide and blank": lambda: blank(inches=(8.27, 5.83)),
    "wide picture": lambda: photo(2400, 1600, 20, 240),
}


@pytest.mark.parametrize("name", WITHOUT_GUTTER)
def test_a_page_stays_whole_if_it_is(clean, name):
    page = WITHOUT_GUTTER[name]()
    assert np.array_equal(clean(page, "split=true").page, page)


@pytest.mark.parametrize(
    "properties", ["", "flatten=true binarize=true crop=true split=true", "dpi=30", "dpi=9600"]
)
def test_odd_pictures_come_through(framelane, tmp_path, properties):
    random = np.random.default_rng(5)
    sizes = [(1, 1), (1, 700), (700, 1), (2, 2), (64, 64), (65, 3), (900, 300)]
    sizes += random.integers(3, 400, (30, 2)).tolist()
    for number, (width, height) in enumerate(sizes):
        block = random.integers(1, 40)
        blocks = random.random((height // block + 1, width // block + 1)) < random.random()
        pixels = np.kron(blocks, np.ones((block, block)))[:height, :width] * 255
        page = Image.fromarray(pixels.astype(np.uint8)).convert(["1", "L", "RGB"][number % 3])
        page.save(tmp_path / f"{number}.png")
    line = f"FileReader path=. ! PageClean id=c {properties} ! StatSink ; @c.findings ! "
    output = framelane("run", line + "FileWriter path=- format=jsonl", cwd=tmp_path).stdout
    assert len({json.loads(line)["source"] for line in output.splitlines()}) == len(sizes)

"""Scan clean-up with `--device cuda` against `--device cpu`. These skip where there is no GPU."""

import json

import numpy as np
import pytest
from image_files import difference, load
from PIL import Image
from scan_pages import make_options, make_page

MOST_DIFFERING = 0.0005


@pytest.fixture(autouse=True)
def _gpu(no_gpu_reason):
    if no_gpu_reason:
        pytest.skip(no_gpu_reason)


@pytest.fixture
def clean(framelane, tmp_path):
    """Cleans `source` into a folder named after the device; returns it and the statistics."""

    def run(device, source, extension, properties=""):
        folder = tmp_path / device
        stats = tmp_path / f"{device}.json"
        line = (
            f'FileReader path="{source}" ! ScanClean id=clean {properties} ! '
            f'FileWriter path="{folder}/{{name}}.{extension}"; '
            f'@clean.findings ! FileWriter path="{folder}/findings.jsonl"'
        )
        framelane("run", line, "--device", device, "--stats", stats)
        return folder, json.loads(stats.read_text())

    return run


def step_of(stats):
    return next(step for step in stats["steps"] if step["type"] == "ScanClean")


def assert_nearly_equal(ours, theirs):
    got, wanted = np.atleast_3d(load(ours)), np.atleast_3d(load(theirs))
    assert got.shape == wanted.shape
    assert (got != wanted).any(axis=2).mean() <= MOST_DIFFERING, ours.name


def assert_devices_agree(clean, source, properties=""):
    on_gpu, stats = clean("cuda", source, "png", properties)
    on_cpu, _ = clean("cpu", source, "png", properties)

    assert step_of(stats)["device"] == "cuda"
    assert (on_gpu / "findings.jsonl").read_text() == (on_cpu / "findings.jsonl").read_text()
    pages = sorted(on_cpu.glob("*.png"))
    assert len(pages) >= step_of(stats)["frames_in"] > 0
    for page in pages:
        assert_nearly_equal(on_gpu / page.name, page)


def save_pages(folder, count, name):
    folder.mkdir()
    rng = np.random.default_rng(1)
    for number in range(count):
        page = make_page(rng)
        page.convert("L" if page.mode == "1" else page.mode).save(folder / name.format(number))
    return folder


def test_generated_pages_are_cleaned_as_on_the_cpu(clean, tmp_path):
    pages = save_pages(tmp_path / "in", 60, "{}.png")
    assert_devices_agree(clean, pages, "mask_scan_size=20 black_filter_depth=60 deskew_deviation=5")


@pytest.mark.parametrize(
    ("pattern", "properties"),
    [("imgsrc0*.png", ""), ("imgsrcE*.png", "layout=double output_pages=2")],
)
def test_real_scans_are_cleaned_as_on_the_cpu(clean, shared, pattern, properties):
    assert_devices_agree(clean, shared / "data/scans/unpaper" / pattern, properties)


@pytest.mark.parametrize("case", range(8))
def test_unpaper_says_and_writes_the_same_with_random_options(framelane, tmp_path, case):
    rng = np.random.default_rng(case)
    make_page(rng).save(tmp_path / "in.png")
    arguments = ["-v", *make_options(rng), "../in.png", "out.pnm"]
    said = {}
    for device in ("cpu", "cuda"):
        (tmp_path / device).mkdir()
        said[device] = framelane("unpaper", "--device", device, *arguments, cwd=tmp_path / device)

    assert said["cuda"].stdout == said["cpu"].stdout
    assert_nearly_equal(tmp_path / "cuda/out.pnm", tmp_path / "cpu/out.pnm")


def test_a_page_stays_on_the_gpu_from_jpeg_to_jpeg(clean, tmp_path):
    pages = save_pages(tmp_path / "in", 40, "{}.jpg")

    on_gpu, stats = clean("cuda", pages, "jpg")
    on_cpu, _ = clean("cpu", pages, "jpg")

    assert step_of(stats)["kernel_launches"] > 0
    assert (stats["totals"]["raw_uploads"], stats["totals"]["raw_downloads"]) == (0, 0)
    # The two decoders round differently, which can tip a decision on a few pages.
    errors = [
        difference(np.array(Image.open(on_gpu / page.name)), Image.open(on_cpu / page.name))
        for page in pages.iterdir()
    ]
    assert np.median(errors) < 3
